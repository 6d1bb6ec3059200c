package localcluster

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/bellows-autoscaler/bellows/pkg/gate"
)

// WebhookAddr returns the host:port of a replica-controller's webhook.
func (s Service) WebhookAddr() string { return s.Addr(2) }

// RouteWebhook applies the webhook's configuration from deploy/, sends its calls
// to one replica of replica-controller, and waits until a new pod gets its gate.
func (c *Cluster) RouteWebhook(ctx context.Context, to Service) error {
	root, err := Root()
	if err != nil {
		return err
	}
	manifest, err := os.ReadFile(filepath.Join(root, "deploy", "webhooks", "readiness-gate.yaml"))
	if err != nil {
		return err
	}
	var configuration admissionv1.MutatingWebhookConfiguration
	if err := yaml.UnmarshalStrict(manifest, &configuration); err != nil {
		return err
	}
	// A Service's address leads nowhere here.
	for i, webhook := range configuration.Webhooks {
		url := "https://" + to.WebhookAddr() + *webhook.ClientConfig.Service.Path
		configuration.Webhooks[i].ClientConfig = admissionv1.WebhookClientConfig{URL: &url, CABundle: c.credentials.certPEM}
		// On a busy machine a call that timed out would leave a pod without its gate. One to a dead process still fails at once.
		configuration.Webhooks[i].TimeoutSeconds = new(int32(30))
	}
	if manifest, err = yaml.Marshal(configuration); err != nil {
		return err
	}
	if err := c.Apply(ctx, "", string(manifest)); err != nil {
		return err
	}
	return waitFor(ctx, "the webhook", c.tryWebhook)
}

// tryWebhook looks for the webhook's effect, since one that fails open fails silently.
func (c *Cluster) tryWebhook(ctx context.Context) error {
	pod, err := c.Client.CoreV1().Pods(SystemNamespace).Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "trial", Labels: map[string]string{gate.InjectLabel: "true"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err == nil && !gate.Has(pod) {
		return errors.New("a new pod gets no readiness gate")
	}
	return err
}

// webhookFlags are for a service whose process has a third address.
func (c *Cluster) webhookFlags(service string, addrs []string) []string {
	if service != ReplicaController {
		return nil
	}
	return []string{"--webhook-listen", addrs[2], "--webhook-cert", c.credentials.certFile, "--webhook-key", c.credentials.keyFile}
}
