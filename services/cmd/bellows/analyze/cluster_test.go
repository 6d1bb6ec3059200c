package analyze

import (
	"cmp"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"
)

const (
	scalePath    = "/apis/apps/v1/namespaces/shop/deployments/web/scale"
	podsPath     = "/api/v1/namespaces/shop/pods"
	hpasPath     = "/apis/autoscaling/v2/namespaces/shop/horizontalpodautoscalers"
	ihpasPath    = "/apis/autoscaling.kapacitystack.io/v1alpha1/namespaces/shop/intelligenthorizontalpodautoscalers"
	servicesPath = "/api/v1/services"
	proxyPath    = "/api/v1/namespaces/monitoring/services/prometheus:9090/proxy/api/v1/query_range"

	forbidden = "forbidden"
	webScale  = "{apiVersion: autoscaling/v1, kind: Scale, spec: {replicas: 1}, status: {selector: app=web}}"
	webTarget = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}"
)

// objects are a mock API server's answers, as YAML by path. The rest is not found.
type objects map[string]string

func list(apiVersion, kind string, items ...string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %sList, items: [%s]}", apiVersion, kind, strings.Join(items, ", "))
}

// podOf took 40 seconds to start.
func podOf(deployment, requests string) string {
	return fmt.Sprintf(`{metadata: {name: %[1]s-bcdfb-xxxxx, namespace: shop, creationTimestamp: "2026-03-02T00:00:00Z", labels: {pod-template-hash: bcdfb},
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[1]s-bcdfb, controller: true}]},
  spec: {containers: [{name: app, resources: {requests: {%s}}}]},
  status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-02T00:00:40Z"}]}}`, deployment, requests)
}

func prometheusIn(namespace string) string {
	return fmt.Sprintf("{metadata: {namespace: %s, name: prometheus}, spec: {ports: [{port: 9090}]}}", namespace)
}

// inCluster makes the current context a mock cluster that has Deployment web in namespace shop, and a Prometheus.
func inCluster(t *testing.T, changes objects) {
	t.Helper()
	usual := objects{
		"/api":  "{kind: APIVersions, versions: []}",
		"/apis": "{kind: APIGroupList, groups: [{name: apps, versions: [{groupVersion: apps/v1, version: v1}]}]}",
		"/apis/apps/v1": `{kind: APIResourceList, groupVersion: apps/v1, resources: [{name: daemonsets, kind: DaemonSet, namespaced: true},
  {name: deployments, kind: Deployment, namespaced: true, shortNames: [deploy]}, {name: deployments/scale, kind: Scale, namespaced: true}]}`,
		scalePath:    webScale,
		podsPath:     list("v1", "Pod", podOf("web", "cpu: 500m"), podOf("lookalike", "cpu: 100m")),
		hpasPath:     list("autoscaling/v2", "HorizontalPodAutoscaler"),
		servicesPath: list("v1", "Service", prometheusIn("monitoring")),
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.Header.Get("Authorization") != "Bearer viewer" {
			t.Errorf("%s %s is not a read with the user's token", r.Method, r.URL)
		}
		w.Header().Set("Content-Type", "application/json")
		switch object := cmp.Or(changes[r.URL.Path], usual[r.URL.Path]); {
		case object == forbidden:
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Path == proxyPath:
			answerQuery(w, r)
		case object == "":
			w.WriteHeader(http.StatusNotFound)
		default:
			body, err := yaml.YAMLToJSON([]byte(object))
			if err != nil {
				t.Error(err)
			}
			_, _ = w.Write(body)
		}
	}))
	t.Cleanup(server.Close)

	path := filepath.Join(t.TempDir(), "kubeconfig")
	t.Setenv("KUBECONFIG", path)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"mock": {Server: server.URL, CertificateAuthorityData: authority}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"viewer": {Token: "viewer"}},
		Contexts: map[string]*clientcmdapi.Context{
			"shop":  {Cluster: "mock", AuthInfo: "viewer", Namespace: "shop"},
			"other": {Cluster: "mock", AuthInfo: "viewer", Namespace: "other"},
		},
		CurrentContext: "shop",
	}, path); err != nil {
		t.Fatal(err)
	}
}

// answerQuery is a Prometheus in which all but throttling, and the metric absent, has been 3 for three days.
// The counter requests_total rises.
func answerQuery(w http.ResponseWriter, r *http.Request) {
	number := func(name string) float64 {
		value, _ := strconv.ParseFloat(r.FormValue(name), 64)
		return value
	}
	var values [][]any
	if query := r.FormValue("query"); !strings.Contains(query, "throttled") && !strings.Contains(query, "absent") {
		for at, first := number("start"), float64(time.Now().Add(-3*day).Unix()); at <= number("end"); at += number("step") {
			switch {
			case at < first:
			case query == "requests_total":
				values = append(values, []any{at, fmt.Sprint(at)})
			default:
				values = append(values, []any{at, "3"})
			}
		}
	}
	result := []any{}
	if len(values) > 0 {
		result = append(result, map[string]any{"values": values})
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"status": "success", "data": map[string]any{"resultType": "matrix", "result": result}})
}

// protectedPrometheus returns the address of a server that wants credentials, and a file that gives them.
func protectedPrometheus(t *testing.T) (address, configFile string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/prometheus/api/v1/query_range" || r.Header.Get("Authorization") != "Bearer secret" || r.Header.Get("X-Scope-OrgID") != "shop" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		answerQuery(w, r)
	}))
	t.Cleanup(server.Close)
	configFile = filepath.Join(t.TempDir(), "http.yaml")
	if err := os.WriteFile(configFile, []byte("{authorization: {credentials: secret}, http_headers: {X-Scope-OrgID: {values: [shop]}}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	return server.URL + "/prometheus", configFile
}
