// Package e2e tests the services, each in its own process, on a real control plane and Prometheus.
package e2e
