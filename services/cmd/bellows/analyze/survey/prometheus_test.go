package survey

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func service(namespace, name, portName string, port int32) corev1.Service {
	return corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "grpc", Port: 10901}, {Name: portName, Port: port}}},
	}
}

func TestServersAreToldFromTheirCompanions(t *testing.T) {
	labelled := func(s corev1.Service) corev1.Service {
		s.Labels = map[string]string{"app.kubernetes.io/name": "prometheus"}
		return s
	}
	external := service("m", "prometheus", "web", 9090)
	external.Spec.Type = corev1.ServiceTypeExternalName
	for want, services := range map[string][]corev1.Service{
		"[m/kps-kube-prometheus-prometheus:9090]": {
			service("m", "prometheus-operated", "web", 9090),
			service("m", "kps-kube-prometheus-prometheus", "http-web", 9090),
			service("m", "kps-kube-prometheus-alertmanager", "http-web", 9093),
			service("m", "kps-kube-prometheus-operator", "http", 8080),
			service("m", "kps-prometheus-node-exporter", "http", 9100),
		},
		"[m/prometheus-server:80]": {service("m", "prometheus-server", "http", 80), labelled(service("m", "prometheus-pushgateway", "http", 9091))},
		"[m/metrics:9090]":         {labelled(service("m", "metrics", "", 9090)), service("shop", "web", "metrics", 9090)},
		"[a/thanos-query:10902 b/prometheus-operated:9090]": {
			service("a", "thanos-query", "http", 10902), service("b", "prometheus-operated", "web", 9090),
		},
		"[]": {external, service("shop", "web-prometheus", "metrics", 9100)},
	} {
		if got := fmt.Sprint(servers(services)); got != want {
			t.Errorf("found %s, want %s", got, want)
		}
	}
}

func TestParseService(t *testing.T) {
	for text, valid := range map[string]bool{
		"m/prometheus": true, "m/prometheus:9090": true, "m/https:prometheus:web/select/0/prometheus": true,
		"": false, "localhost:9090": false, "localhost:9090/prometheus": false, "m/prometheus/../..": false, "m/prometheus?a=b": false,
	} {
		if s, ok := ParseService(text); ok != valid || ok && s.String() != text {
			t.Errorf("%q gives %v, %t", text, s, ok)
		}
	}
}
