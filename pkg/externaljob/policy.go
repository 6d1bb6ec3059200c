// Package externaljob turns a portrait's job template into the CronJob that may run.
//
// Bellows creates that CronJob with its own rights, for someone who may have no
// right to run a pod at all. So a template gets only what the Policy grants.
package externaljob

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
)

// The flags, which conditions name.
const (
	flagEnabled         = "external-jobs"
	flagServiceAccounts = "external-job-service-accounts"
	flagSecrets         = "external-job-secrets"
	flagVolumeClaims    = "external-job-volume-claims"
	flagPrivileged      = "external-job-privileged-namespaces"
	flagImage           = "external-job-image"
)

// A Policy is what the administrator allows jobs. The zero value allows none.
type Policy struct {
	Enabled bool
	// The first of ServiceAccounts that a namespace may use is its default.
	ServiceAccounts, Secrets, VolumeClaims Grants
	// PrivilegedNamespaces may reach the host, and use any field that is not known to be harmless.
	PrivilegedNamespaces []string
	// Image is for Predictive jobs that name none.
	Image string
	// MetricsAddress is where a job's pod finds the metric service.
	MetricsAddress string
}

// AddFlags adds the policy as flags.
func (p *Policy) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&p.Enabled, flagEnabled, false, "run the CronJobs of ExternalJob portraits")
	flags.StringSliceVar((*[]string)(&p.ServiceAccounts), flagServiceAccounts, nil, "the service accounts that jobs may run as, each `[NAMESPACE/]NAME`; the first is the default")
	flags.StringSliceVar((*[]string)(&p.Secrets), flagSecrets, nil, "the Secrets that jobs may name, each `[NAMESPACE/]NAME`")
	flags.StringSliceVar((*[]string)(&p.VolumeClaims), flagVolumeClaims, nil, "the PersistentVolumeClaims that jobs may mount, each `[NAMESPACE/]NAME`")
	flags.StringSliceVar(&p.PrivilegedNamespaces, flagPrivileged, nil, "`namespaces` whose jobs may have host access and privileges")
	flags.StringVar(&p.Image, flagImage, "", "`image` of Predictive jobs that name none (default: the built-in forecaster serves them)")
	flags.StringVar(&p.MetricsAddress, "external-job-metrics-address", "", "`address` of the metric service, as a job's pod reaches it")
}

// Validate names the first flag that cannot be obeyed.
func (p Policy) Validate() error {
	switch {
	case p.Enabled && len(p.ServiceAccounts) == 0:
		return fmt.Errorf("--%s needs --%s", flagEnabled, flagServiceAccounts)
	case !p.Enabled && p.Image != "":
		return fmt.Errorf("--%s needs --%s", flagImage, flagEnabled)
	}
	return errors.Join(p.ServiceAccounts.validate(flagServiceAccounts), p.Secrets.validate(flagSecrets), p.VolumeClaims.validate(flagVolumeClaims))
}

// Grants name objects as NAMESPACE/NAME, or as NAME for that name in every namespace.
type Grants []string

func (g Grants) validate(flag string) error {
	for _, grant := range g {
		for _, part := range strings.SplitN(grant, "/", 2) {
			if len(validation.IsDNS1123Subdomain(part)) > 0 {
				return fmt.Errorf("--%s has %q: it must be NAME or NAMESPACE/NAME", flag, grant)
			}
		}
	}
	return nil
}

// in returns the names that a namespace may use, in order.
func (g Grants) in(namespace string) (names []string) {
	for _, grant := range g {
		if name := strings.TrimPrefix(grant, namespace+"/"); !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	return names
}

func (g Grants) allow(namespace, name string) bool {
	return slices.Contains(g.in(namespace), name)
}
