package localcluster

import (
	"context"
	"fmt"

	"github.com/bellows-autoscaler/bellows/tools/localcluster/standin"
)

// An ExternalName Service is the only kind that can lead to loopback.
const apiServiceManifest = `
apiVersion: v1
kind: Service
metadata: {name: standin-metrics}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: %[1]s.%[2]s}
spec:
  version: %[1]s
  group: %[2]s
  service: {namespace: kube-system, name: standin-metrics, port: %[3]d}
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 100
  versionPriority: 100
`

// startNodes starts the stand-in nodes and puts their metrics APIs behind the API server.
func (c *Cluster) startNodes(ctx context.Context) (err error) {
	c.Nodes, err = standin.Start(ctx, standin.Options{Client: c.Client, Certificate: c.credentials.pair, LogPath: c.logPath("nodes")})
	if err != nil {
		return fmt.Errorf("start the stand-in nodes: %w", err)
	}
	for _, api := range standin.APIs {
		if err := c.Apply(ctx, "kube-system", fmt.Sprintf(apiServiceManifest, api.Version, api.Group, c.Nodes.APIPort())); err != nil {
			return err
		}
	}
	return waitFor(ctx, "the metrics APIs", func(context.Context) error {
		mapper, err := c.discover()
		if err != nil {
			return err
		}
		if _, err := mapper.KindFor(standin.APIs[0].WithResource("pods")); err != nil {
			return err
		}
		_, _, err = c.Client.Discovery().ServerGroupsAndResources() // It fails while any group does.
		return err
	})
}
