package replicacontroller

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestTheWebhookIsOffUnlessItIsConfiguredInFull(t *testing.T) {
	if listener, err := (WebhookOptions{}).listen(); listener != nil || err != nil {
		t.Errorf("without flags, got %v and %v", listener, err)
	}
	absent := filepath.Join(t.TempDir(), "absent.pem")
	for want, options := range map[string]WebhookOptions{
		"needs all of":        {Listen: "127.0.0.1:0"},
		"--webhook-listen: ":  {Listen: "no port", CertFile: absent, KeyFile: absent},
		"read --webhook-cert": {Listen: "127.0.0.1:0", CertFile: absent, KeyFile: absent},
	} {
		if _, err := options.listen(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
}
