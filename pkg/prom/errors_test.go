package prom

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"strings"
	"testing"
)

func TestNameAndCertificateFailuresKeepTheHostToThemselves(t *testing.T) {
	const host = "metrics.example"
	for _, cause := range []error{
		&net.OpError{Op: "dial", Err: &net.DNSError{Err: "no such host", Name: host}},
		&tls.CertificateVerificationError{Err: x509.HostnameError{Certificate: &x509.Certificate{}, Host: host}},
	} {
		if text := explain(&url.Error{Op: "Post", URL: "https://" + host, Err: cause}).Error(); strings.Contains(text, host) || !strings.Contains(text, "name") {
			t.Errorf("got %s", text)
		}
	}
}
