package analyze

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func hpaWith(metrics ...string) string {
	return list("autoscaling/v2", "HorizontalPodAutoscaler",
		"{metadata: {name: other}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: web}, maxReplicas: 1}}",
		fmt.Sprintf("{metadata: {name: stock}, spec: {%s, minReplicas: 2, maxReplicas: 30, behavior: {scaleDown: {stabilizationWindowSeconds: 600}}, metrics: [%s]}}",
			webTarget, strings.Join(metrics, ", ")))
}

func ihpa(name, mode, config string, metrics ...string) string {
	return fmt.Sprintf(`{metadata: {name: %s}, spec: {%s, scaleMode: %s, minReplicas: 3, maxReplicas: 50, portraitProviders: [{type: Dynamic,
  dynamic: {portraitType: Predictive, algorithm: {type: Forecast, config: {%s}}, metrics: [%s]}}]}}`, name, webTarget, mode, config, strings.Join(metrics, ", "))
}

func reactiveIHPA(mode string, metrics ...string) string {
	return strings.NewReplacer("Predictive", "Reactive", "Forecast, config: {}", "KubeHPA",
		"name: quick", "name: quick, annotations: {bellows.dev/scale-down-window: 2h}").Replace(ihpa("quick", mode, "", metrics...))
}

func ihpas(items ...string) string {
	return list("autoscaling.kapacitystack.io/v1alpha1", "IntelligentHorizontalPodAutoscaler", items...)
}

func cpuAt(percent int) string {
	return fmt.Sprintf("{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: %d}}}", percent)
}

func external(name, target string) string {
	return fmt.Sprintf("{type: External, external: {metric: {name: %s}, target: {%s}}}", name, target)
}

// unwrapped lets a test look for a sentence wherever its lines break.
func unwrapped(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestAWorkloadGivesItsOwnSettings(t *testing.T) {
	for name, c := range map[string]struct {
		cluster objects
		args    string
		want    []string
	}{
		"with no autoscaler, CPU against requests": {nil, "web", []string{
			"deployment/web in namespace shop, by its total cpu", "Pod capacity 0.5 Start-up time 40s (measured from the pods); scored as 1m, and ordered 2m ahead",
			"Service monitoring/prometheus:9090", "so demand is CPU", "HPA at 70%", "name: web namespace: shop", "config: risk: 0.01 type: Forecast", "averageUtilization: 100",
		}},
		"an HPA is the present one": {objects{hpasPath: hpaWith(cpuAt(60))}, "deploy web", []string{
			"Pod capacity 0.5 ", "Replicas 2 to 30 pods", "target 60% of the pod capacity, 2 to 30 pods, scale-down window 10m", "those of HPA stock", "Present HPA",
		}},
		"an HPA that aims above the requests leaves headroom too": {objects{hpasPath: hpaWith(cpuAt(140))}, "deployments.apps/web", []string{
			"Pod capacity 1 (chosen: the HPA's target is taken to be 70% of it)", "averageUtilization: 200",
		}},
		"one of several metrics": {objects{hpasPath: hpaWith(cpuAt(60), external("lag", "value: 5"), external("queue", "averageValue: 7"))}, "Deployment/web --metric 2", []string{
			"by its total queue", "Pod capacity 10 ", "Left out 1 of the 3 metrics", "several metrics: cpu (1), queue (2). This covers only queue", `averageValue: "10"`,
		}},
		"the IHPA that scales beats previews and the HPA, and is not replaced": {objects{
			hpasPath:  hpaWith(cpuAt(60)),
			ihpasPath: ihpas(ihpa("web", "Preview", "", cpuAt(10)), ihpa("web-2", "Auto", "risk: 0.05, startup: 3m", cpuAt(80))),
		}, "web", []string{
			"Pod capacity 0.4 Start-up time 3m; scored as 3m, and ordered 4m ahead", "Risk budget 5%", "Replicas 3 to 50 pods", "those of IHPA web-2",
			"target 75% of the pod capacity, 2 to 30 pods", "name: web-3 namespace", "startup: 3m0s", "averageUtilization: 80",
		}},
		"an HPA on another metric is not compared": {objects{hpasPath: hpaWith(cpuAt(60)), ihpasPath: ihpas(ihpa("a", "Preview", "", external("queue", "averageValue: 1")))}, "web", []string{
			"HPA stock has no target for each pod's queue", "HPA at 70%",
		}},
		"a Reactive IHPA is the present scaler": {objects{ihpasPath: ihpas(reactiveIHPA("Auto", external("queue", "averageValue: 7")))}, "web", []string{
			"by its total queue", "those of IHPA quick", "IHPA target 70% of the pod capacity, 3 to 50 pods, scale-down window 2h", "Present IHPA", "maxReplicas: 50",
		}},
		"an HPA beats a Reactive preview, whose maximum stands": {objects{hpasPath: hpaWith(cpuAt(60)), ihpasPath: ihpas(reactiveIHPA("Preview", cpuAt(40)))}, "web", []string{
			"The present HPA is stock", "Replicas 2 to 50 pods", "maxReplicas: 50",
		}},
		"the maximum is not below the running count": {objects{scalePath: strings.Replace(webScale, "replicas: 1", "replicas: 40", 1)}, "web", []string{"maxReplicas: 40"}},
		"nor does a flag lower it":                   {objects{ihpasPath: ihpas(reactiveIHPA("Auto", cpuAt(40)))}, "web --max-replicas 9", []string{"The figures use 9", "maxReplicas: 50"}},
		"flags beat the cluster": {objects{hpasPath: hpaWith(cpuAt(60))}, "web --pod-capacity 0.4 --startup 10s --max-replicas 9", []string{
			"Pod capacity 0.4 Start-up time 10s;", "Replicas 2 to 9 pods", "target 75% of the pod capacity, 2 to 30 pods", "startup: 10s",
		}},
		"with no pods and few rights": {objects{podsPath: list("v1", "Pod"), ihpasPath: forbidden, hpasPath: forbidden, servicesPath: forbidden},
			"web --pod-capacity 1 --context other -n shop --prometheus monitoring/prometheus:9090", []string{
				"may not list the IHPAs", "may not list the HPAs", "Start-up time 2m (chosen)", "No pod shows how long",
			}},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, c.cluster)
			stdout, _ := succeed(t, "backtest replicas --history 5h "+c.args)
			wantAll(t, unwrapped(stdout), c.want...)
		})
	}
}

func TestAWorkloadsForecastNeedsNoRequests(t *testing.T) {
	inCluster(t, objects{podsPath: list("v1", "Pod", podOf("web", ""))})
	kubeconfig := os.Getenv("KUBECONFIG")
	t.Setenv("KUBECONFIG", kubeconfig+".missing")
	stdout, _ := succeed(t, "forecast web --horizon 1h --kubeconfig "+kubeconfig)
	wantAll(t, unwrapped(stdout), "Forecast of deployment/web", "the last 28d", "begins with its first value", "in steps of 1m")
}

func TestWhatAClusterLacksIsNamedWithItsCure(t *testing.T) {
	for _, c := range []struct {
		cluster    objects
		args, want string
	}{
		{nil, "cart", `namespace shop has no Deployment or StatefulSet named "cart"`},
		{nil, "web --context other", "namespace other has no"},
		{nil, "web --context missing", `"missing" does not exist`},
		{nil, "daemonset/web", `no kind "daemonset" that can be scaled`},
		{nil, "web --metric memory", "has only these: cpu (1)"},
		{nil, "web --prometheus localhost:9090", "must be a URL"},
		{nil, "web --history 2m", "too little history to judge"},
		{nil, "web --step 5m", "--step goes with --query"},
		{nil, "web --query up", "give one"},
		{nil, "web --prometheus-config file", "goes with --prometheus URL"},
		{objects{strings.Replace(scalePath, "deployments", "statefulsets", 1): webScale}, "web", "give deployment/web or statefulset/web"},
		{objects{scalePath: forbidden}, "web", "read the scale of deployment/web"},
		{objects{podsPath: list("v1", "Pod", podOf("web", ""))}, "web", "give --pod-capacity: container app of pod web-bcdfb-xxxxx has no cpu request"},
		{objects{ihpasPath: ihpas(ihpa("web", "Auto", "risk: 5", cpuAt(80)))}, "web", "IHPA web: spec.portraitProviders[0].dynamic.algorithm.config.risk"},
		{objects{hpasPath: hpaWith(external("absent", "averageValue: 1"))}, "web", "give --shared-metrics absent"},
		{objects{servicesPath: list("v1", "Service")}, "web", "looks like Prometheus: give --prometheus URL"},
		{objects{servicesPath: forbidden}, "web", "cannot look for Prometheus, so give --prometheus URL"},
		{objects{servicesPath: list("v1", "Service", prometheusIn("a"), prometheusIn("b"))}, "web", "--prometheus a/prometheus:9090 --prometheus b/prometheus:9090"},
		{objects{proxyPath: forbidden}, "web", "get services/proxy"},
	} {
		t.Run(c.want, func(t *testing.T) {
			inCluster(t, c.cluster)
			if _, _, err := bellows(t, "backtest replicas --history 5h "+c.args); err == nil || !strings.Contains(unwrapped(err.Error()), c.want) {
				t.Errorf("%s gives %v", c.args, err)
			}
		})
	}
}

func TestAQueryCarriesCredentialsAndPrintsNone(t *testing.T) {
	address, configFile := protectedPrometheus(t)
	line := fmt.Sprintf("backtest replicas --prometheus %s?key=secret --query sum(requests) ", address)
	stdout, _ := succeed(t, line+"--prometheus-config "+configFile)
	wantAll(t, unwrapped(stdout), "Backtest of sum(requests)", address+" for the last 28d", "in steps of 1m", "as it is live")
	if strings.Contains(stdout, "secret") {
		t.Errorf("a credential is in:\n%s", stdout)
	}

	for args, want := range map[string]string{
		"": "denied access (HTTP 401)",
		"--prometheus-config " + configFile + " --query absent": "has no values for absent",
		"--history 100y":         "from 2 to 2000000",
		"--history 1h --step 1h": "from 2 to 2000000",
		"--step 100ms":           "from 1s to 1d",
		"-n shop":                "--namespace goes with a workload",
		"--prometheus=":          "--query needs --prometheus",
		"--query= --trace a.csv": "--prometheus goes with --query or a workload",
	} {
		if _, _, err := bellows(t, line+args); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("with %q: got %v, want %q", args, err, want)
		}
	}
}
