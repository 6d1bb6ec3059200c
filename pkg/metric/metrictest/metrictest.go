// Package metrictest builds metrics for tests, as a manifest would give them.
package metrictest

import (
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/bellows-autoscaler/bellows/pkg/metric"
)

// Metrics of each kind.
var (
	// CPU aims at half of the pod's requests.
	CPU = Must(`{type: Resource, resource: {name: cpu, target: {averageUtilization: 50}}}`)
	// AppCPU aims at half of the requests of the container app.
	AppCPU = Must(`{type: ContainerResource, containerResource: {name: cpu, container: app, target: {averageUtilization: 50}}}`)
	// Memory aims at 512Mi a pod.
	Memory = Must(`{type: Resource, resource: {name: memory, target: {averageValue: 512Mi}}}`)
)

// Pods returns a Pods metric that aims at 10 a pod.
func Pods(name string) metric.Metric {
	return Must(`{type: Pods, pods: {metric: {name: %q}, target: {averageValue: 10}}}`, name)
}

// Object returns an Object metric that aims at a value of 10.
func Object(name, apiVersion, kind, object string) metric.Metric {
	return Must(`{type: Object, object: {metric: {name: %q}, describedObject: {apiVersion: %q, kind: %q, name: %q}, target: {type: Value, value: 10}}}`,
		name, apiVersion, kind, object)
}

// External returns an External metric that aims at 10 a pod. The selector is YAML, or empty.
func External(name, selector string) metric.Metric {
	return Must(`{type: External, external: {metric: {name: %q, selector: {%s}}, target: {averageValue: 10}}}`, name, selector)
}

// Parse reads a metric's spec from YAML, as the field "metric".
func Parse(text string) (metric.Metric, error) {
	var spec autoscalingv2.MetricSpec
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		return metric.Metric{}, err
	}
	return metric.Parse(field.NewPath("metric"), spec)
}

// Must is Parse for formatted text that is known to be sound.
func Must(format string, args ...any) metric.Metric {
	m, err := Parse(fmt.Sprintf(format, args...))
	if err != nil {
		panic(err)
	}
	return m
}
