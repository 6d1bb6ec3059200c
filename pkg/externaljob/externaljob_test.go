package externaljob_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/externaljob"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
)

var policy = externaljob.Policy{
	Enabled: true, ServiceAccounts: externaljob.Grants{"bank/teller", "planner", "shop/reader"},
	Secrets: externaljob.Grants{"shop/registry", "bank/keys"}, VolumeClaims: externaljob.Grants{"models"},
	Image: "stock", MetricsAddress: "metrics.example:9090",
}

func build(t *testing.T, p externaljob.Policy, template string) (*batchv1.CronJob, error) {
	t.Helper()
	hp := &kapacity.HorizontalPortrait{}
	if err := yaml.UnmarshalStrict([]byte(`{metadata: {namespace: shop, name: feed, uid: one}, spec: {portraitType: Predictive, algorithm: {type: ExternalJob,
		externalJob: {resultSource: {type: ConfigMap}, job: {type: CronJob, cronJob: {template: {`+template+`}}}}}}}`), hp); err != nil {
		t.Fatal(err)
	}
	recipe, err := portrait.Parse(field.NewPath("spec"), hp.Spec.PortraitSpec)
	if err != nil {
		t.Fatal(err)
	}
	before := hp.DeepCopy()
	cronJob, err := p.CronJob(hp, recipe.Job)
	if diff := cmp.Diff(before, hp); diff != "" {
		t.Errorf("the portrait was changed: %s", diff)
	}
	return cronJob, err
}

func job(fields string) string       { return "spec: {jobTemplate: {spec: {" + fields + "}}}" }
func pod(fields string) string       { return job("template: {spec: {" + fields + "}}") }
func container(fields string) string { return pod("containers: [{name: c, image: i, " + fields + "}]") }
func volume(source string) string    { return pod("volumes: [{name: v, " + source + "}]") }

func TestOnlyTheAlgorithmContainerGetsDefaults(t *testing.T) {
	cronJob, err := build(t, policy, pod("containers: [{name: helper, image: own}, {name: algorithm, env: [{name: HP_NAME, value: other}, {name: A}]}]"))
	if err != nil {
		t.Fatal(err)
	}
	want := corev1.PodSpec{ServiceAccountName: "planner", Containers: []corev1.Container{{Name: "helper", Image: "own"}, {Name: "algorithm", Image: "stock", Env: []corev1.EnvVar{
		{Name: "HP_NAMESPACE", Value: "shop"}, {Name: "HP_NAME", Value: "feed"}, {Name: "METRICS_SERVER_ADDR", Value: "metrics.example:9090"}, {Name: "A"},
	}}}}
	if diff := cmp.Diff(want, cronJob.Spec.JobTemplate.Spec.Template.Spec); diff != "" || cronJob.Namespace != "shop" || externaljob.Owner(cronJob).UID != "one" {
		t.Errorf("%+v: %s", cronJob.ObjectMeta, diff)
	}

	cronJob, err = build(t, policy, pod("containers: [{name: algorithm, image: own, env: [{name: METRICS_SERVER_ADDR, value: own}]}]"))
	if err != nil {
		t.Fatal(err)
	}
	if c := cronJob.Spec.JobTemplate.Spec.Template.Spec.Containers[0]; c.Image != "own" || len(c.Env) != 3 || c.Env[2].Value != "own" {
		t.Errorf("got %+v", c)
	}
	if _, err := build(t, policy, pod("containers: [{name: helper}]")); err == nil || !strings.Contains(err.Error(), "containers[0].image") {
		t.Errorf("without an image: %v", err)
	}
}

func TestATemplateGetsOnlyWhatIsGranted(t *testing.T) {
	const accounts, secrets, claims, privileged = "service-accounts", "secrets", "volume-claims", "privileged-namespaces"
	for _, c := range [][2]string{
		{pod("serviceAccountName: admin"), accounts},
		{pod("serviceAccount: admin"), accounts},
		{pod("serviceAccountName: teller"), accounts},
		{pod("imagePullSecrets: [{name: keys}]"), secrets},
		{volume("secret: {secretName: keys}"), secrets},
		{volume("projected: {sources: [{secret: {name: keys}}]}"), secrets},
		{container("env: [{name: A, valueFrom: {secretKeyRef: {name: keys, key: a}}}]"), secrets},
		{pod("initContainers: [{name: c, envFrom: [{secretRef: {name: keys}}]}]"), secrets},
		{volume("persistentVolumeClaim: {claimName: database}"), claims},
		{volume("hostPath: {path: /data}"), privileged},
		{volume("csi: {driver: secrets}"), privileged},
		{pod("hostNetwork: true"), privileged},
		{pod("hostPID: true"), privileged},
		{pod("nodeName: first"), privileged},
		{pod("priorityClassName: system-node-critical"), privileged},
		{pod("securityContext: {sysctls: [{name: a, value: b}]}"), privileged},
		{pod("securityContext: {seccompProfile: {type: Unconfined}}"), privileged},
		{container("securityContext: {privileged: true}"), privileged},
		{container("securityContext: {capabilities: {add: [SYS_ADMIN]}}"), privileged},
		{container("ports: [{containerPort: 80, hostPort: 80}]"), privileged},
		{container("livenessProbe: {httpGet: {host: other.example, port: 80}}"), privileged},
		{job("manualSelector: true"), privileged},
		{job("template: {metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/c: unconfined}}}"), privileged},
	} {
		if _, err := build(t, policy, c[0]); flaw.Reason(err, "") != kapacity.ReasonNotAllowed || !strings.HasSuffix(err.Error(), "--external-job-"+c[1]) {
			t.Errorf("%s: got %v", c[0], err)
		}
		trusting := policy
		trusting.PrivilegedNamespaces = []string{"shop"}
		if _, err := build(t, trusting, c[0]); (err == nil) != (c[1] == privileged) {
			t.Errorf("%s, in a privileged namespace: got %v", c[0], err)
		}
	}
	for _, template := range []string{
		pod("serviceAccountName: reader, imagePullSecrets: [{name: registry}], restartPolicy: Never, nodeSelector: {pool: batch}"),
		volume("configMap: {name: model}"),
		volume("persistentVolumeClaim: {claimName: models}"),
		container("securityContext: {privileged: false, runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}"),
	} {
		if _, err := build(t, policy, template); err != nil {
			t.Errorf("%s: %v", template, err)
		}
	}
}

func TestWhatIsTurnedOffNamesItsFlag(t *testing.T) {
	for want, p := range map[string]externaljob.Policy{
		"--external-jobs":                 {},
		"--external-job-service-accounts": {Enabled: true, ServiceAccounts: externaljob.Grants{"bank/teller"}},
	} {
		if _, err := build(t, p, pod("")); flaw.Reason(err, "") != kapacity.ReasonNotAllowed || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFlagsThatCannotBeObeyedAreRefused(t *testing.T) {
	for want, p := range map[string]externaljob.Policy{
		"needs --external-job-service-accounts": {Enabled: true},
		"--external-job-image needs":            {Image: "stock"},
		`--external-job-secrets has "a/b/c"`:    {Secrets: externaljob.Grants{"a/b/c"}},
	} {
		if err := p.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if err := policy.Validate(); err != nil {
		t.Error(err)
	}
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	long := strings.Repeat("a", 40)
	taken := map[string]bool{}
	for _, key := range [][2]string{{"a-b", "c"}, {"a", "b-c"}, {"a", "b.c"}, {"a", long + ".b"}, {"a", long + long + "1"}, {"a", long + long + "2"}} {
		name := externaljob.Name(&metav1.ObjectMeta{Namespace: key[0], Name: key[1]})
		if taken[name] || len(name) > 52 || len(validation.IsDNS1123Label(name)) > 0 {
			t.Errorf("%v gets %s", key, name)
		}
		taken[name] = true
	}
}

func TestRestoringFollowsTheTemplateAndKeepsWhatOthersAdded(t *testing.T) {
	version := func(entries string) *batchv1.CronJob {
		cronJob, err := build(t, policy, fmt.Sprintf("metadata: {labels: {%s}, annotations: {%[1]s}}", entries))
		if err != nil {
			t.Fatal(err)
		}
		return cronJob
	}
	stored, want := version("team: a, dropped: b"), version("team: c")
	stored.Spec.Suspend = new(true)
	stored.Labels["theirs"], stored.Annotations["theirs"] = "d", "d"
	got := externaljob.Restored(stored, want)
	want.Labels["theirs"], want.Annotations["theirs"] = "d", "d"
	if diff := cmp.Diff(want, got); diff != "" || got.Labels["team"] != "c" || got.Annotations["team"] != "c" {
		t.Errorf("%v: %s", got.Labels, diff)
	}
}
