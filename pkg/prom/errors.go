package prom

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
)

// An Error is a failed query. Its text is fit for a tenant's condition: it has
// no credentials, and nothing that differs between two tries, such as a port.
type Error struct {
	problem string
}

func (e *Error) Error() string { return "Prometheus " + e.problem }

func explain(err error) error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return &Error{"did not answer in time"}
	}
	if refusal, ok := errors.AsType[*promv1.Error](err); ok {
		if refusal.Type == promv1.ErrBadResponse {
			return &Error{"did not answer as Prometheus does; check its URL"}
		}
		return &Error{"refused the query: " + refusal.Msg}
	}
	// These two name hosts and ports, however far they are unwrapped.
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return &Error{"cannot be reached: its name does not resolve"}
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return &Error{"cannot be reached: its certificate is for another name"}
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return &Error{fmt.Sprintf("cannot be reached: %v", err)}
}

// A statusChecker tells denied access from a failing server, which the client
// library words alike. It lets through the statuses on which the library tries a POST again as a GET.
type statusChecker struct {
	next http.RoundTripper
}

func (s statusChecker) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	var problem string
	switch code := response.StatusCode; {
	case code == http.StatusUnauthorized, code == http.StatusForbidden && request.Method == http.MethodGet:
		problem = fmt.Sprintf("denied access (HTTP %d); check the credentials that Bellows has for it", code)
	case code == http.StatusNotFound:
		problem = "has no query API at its URL (HTTP 404)"
	case code >= http.StatusInternalServerError && code != http.StatusNotImplemented:
		problem = fmt.Sprintf("is failing (HTTP %d)", code)
	default:
		return response, nil
	}
	_ = response.Body.Close()
	return nil, &Error{problem}
}
