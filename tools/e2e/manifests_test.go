package e2e

import (
	"fmt"
	"strings"
	"time"
)

// app returns a workload whose pods request one core. Its kind is Deployment, StatefulSet or ReplicaSet.
func app(kind, name string, replicas int) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %[1]s
metadata: {name: %[2]s}
spec:
  replicas: %[3]d
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec:
      containers: [{name: app, image: app, resources: {requests: {cpu: 1}}}]
`, kind, name, replicas)
}

func deployment(name string, replicas int) string { return app("Deployment", name, replicas) }

// An ihpa is a manifest that states only what matters to a test.
type ihpa struct {
	name, target string
	min, max     int
	annotations  string
	providers    []string
	extra        []string
}

// scaler returns an IHPA for the Deployment of the same name, with no scale-down window to hide a fall.
func scaler(name string, providers ...string) ihpa {
	return ihpa{name: name, min: 1, max: 40, annotations: "bellows.dev/scale-down-window: 0s", providers: providers}.of("Deployment", name)
}

func (i ihpa) of(kind, name string) ihpa {
	i.target = fmt.Sprintf("{apiVersion: apps/v1, kind: %s, name: %s}", kind, name)
	return i
}

func (i ihpa) within(least, most int) ihpa {
	i.min, i.max = least, most
	return i
}

// with adds a line to the spec.
func (i ihpa) with(line string) ihpa {
	i.extra = append([]string{line}, i.extra...)
	return i
}

func (i ihpa) annotated(annotations string) ihpa {
	i.annotations = annotations
	return i
}

func (i ihpa) String() string {
	return fmt.Sprintf(`
apiVersion: autoscaling.kapacitystack.io/v1alpha1
kind: IntelligentHorizontalPodAutoscaler
metadata: {name: %s, annotations: {%s}}
spec:
  scaleTargetRef: %s
  minReplicas: %d
  maxReplicas: %d
  portraitProviders: [%s]
  %s
`, i.name, i.annotations, i.target, i.min, i.max, strings.Join(i.providers, ", "), strings.Join(i.extra, "\n  "))
}

func profile(name, target, fields string) string {
	return fmt.Sprintf(`
apiVersion: autoscaling.kapacitystack.io/v1alpha1
kind: ReplicaProfile
metadata: {name: %s}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %s}, %s}
`, name, target, fields)
}

func static(priority, replicas int) string {
	return fmt.Sprintf("{type: Static, priority: %d, static: {replicas: %d}}", priority, replicas)
}

func cron(priority int, rules ...string) string {
	return fmt.Sprintf("{type: Cron, priority: %d, cron: {crons: [%s]}}", priority, strings.Join(rules, ", "))
}

// window returns a rule that is open between two whole minutes of each day.
func window(from, to time.Time, replicas int) string {
	from, to = from.UTC(), to.UTC()
	return rule(fmt.Sprintf("%d %d * * *", from.Minute(), from.Hour()), fmt.Sprintf("%d %d * * *", to.Minute(), to.Hour()), replicas)
}

func rule(start, end string, replicas int) string {
	return fmt.Sprintf("{name: for-%d, start: %q, end: %q, replicas: %[1]d}", replicas, start, end)
}

func openNow(replicas int) string {
	return window(time.Now().Add(-time.Hour), time.Now().Add(time.Hour), replicas)
}

func closedNow(replicas int) string {
	return window(time.Now().Add(time.Hour), time.Now().Add(2*time.Hour), replicas)
}

func reactive(metrics ...string) string {
	return fmt.Sprintf(`{type: Dynamic, priority: 1, dynamic: {portraitType: Reactive,
    algorithm: {type: KubeHPA, kubeHPA: {syncPeriod: 1s, cpuInitializationPeriod: 0s}}, metrics: [%s]}}`, strings.Join(metrics, ", "))
}

func predictive(config string, metrics ...string) string {
	return fmt.Sprintf("{type: Dynamic, priority: 1, dynamic: {portraitType: Predictive, algorithm: {type: Forecast, config: {%s}}, metrics: [%s]}}",
		config, strings.Join(metrics, ", "))
}

func cpu(percent int) string {
	return fmt.Sprintf("{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: %d}}}", percent)
}

func external(name, perPod string) string {
	return fmt.Sprintf("{type: External, external: {metric: {name: %s}, target: {type: AverageValue, averageValue: %q}}}", name, perPod)
}
