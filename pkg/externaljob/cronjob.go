package externaljob

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
)

const (
	// Label is on every CronJob that Bellows has made, so that it need watch no others.
	Label = "bellows.dev/portrait-job"
	// ResultSuffix follows a portrait's name in that of its result ConfigMap.
	ResultSuffix = "-result"

	// These list the keys that came from the template, so that one that leaves it can be told from someone else's.
	labelKeys      = "bellows.dev/template-labels"
	annotationKeys = "bellows.dev/template-annotations"

	// A CronJob's name may have 52 characters, of which a hyphen and the hash take 11.
	longestStem = 41
)

// Name returns the name of a portrait's CronJob. The hash keeps apart names that
// are cut to the same stem, and keeps clear of the tenant's own CronJobs.
func Name(hp metav1.Object) string {
	stem := strings.ReplaceAll(hp.GetName(), ".", "-")
	hash := sha256.Sum256([]byte(hp.GetNamespace() + "/" + hp.GetName()))
	return fmt.Sprintf("%.*s-%x", longestStem, stem, hash[:5])
}

// CronJob returns what is to run for a portrait. An error is a flaw.
func (p Policy) CronJob(hp *kapacity.HorizontalPortrait, job *portrait.Job) (*batchv1.CronJob, error) {
	if !p.Enabled {
		return nil, flaw.NotAllowed(field.NewPath("spec", "algorithm", "type"), flagEnabled, "is ExternalJob, which is turned off")
	}
	template := job.Template.DeepCopy()
	if err := p.fillIn(&template.Spec.JobTemplate.Spec.Template.Spec, hp, job); err != nil {
		return nil, err
	}
	r := review{Policy: p, namespace: hp.Namespace}
	if r.job(job.Path.Child("spec", "jobTemplate", "spec"), &template.Spec.JobTemplate.Spec); r.refusal != nil {
		return nil, r.refusal
	}
	return &batchv1.CronJob{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: hp.Namespace, Name: Name(hp),
			Labels: overlay(template.Metadata.Labels, map[string]string{Label: "true"}),
			Annotations: overlay(template.Metadata.Annotations,
				map[string]string{labelKeys: keysOf(template.Metadata.Labels), annotationKeys: keysOf(template.Metadata.Annotations)}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(hp, kapacity.GroupVersion.WithKind(kapacity.KindHorizontalPortrait))},
		},
		Spec: template.Spec,
	}, nil
}

func (p Policy) fillIn(pod *corev1.PodSpec, hp *kapacity.HorizontalPortrait, job *portrait.Job) error {
	pod.ServiceAccountName, pod.DeprecatedServiceAccount = cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount), ""
	if pod.ServiceAccountName == "" {
		allowed := p.ServiceAccounts.in(hp.Namespace)
		if len(allowed) == 0 {
			return flaw.NotAllowed(job.PodPath(), flagServiceAccounts, "needs a service account in namespace %s", hp.Namespace)
		}
		pod.ServiceAccountName = allowed[0]
	}
	for i := range pod.Containers {
		c := &pod.Containers[i]
		if c.Name == portrait.AlgorithmContainer {
			if c.Env = p.env(c.Env, hp); job.IsStock() {
				c.Image = p.Image
			}
		}
		if c.Image == "" {
			return flaw.Invalid(job.PodPath().Child("containers").Index(i).Child("image"), "must be set")
		}
	}
	return nil
}

// env puts the defaults first, so that the template's own variables can refer to them.
func (p Policy) env(own []corev1.EnvVar, hp *kapacity.HorizontalPortrait) []corev1.EnvVar {
	const namespace, name, address = "HP_NAMESPACE", "HP_NAME", "METRICS_SERVER_ADDR"
	env := []corev1.EnvVar{{Name: namespace, Value: hp.Namespace}, {Name: name, Value: hp.Name}}
	if p.MetricsAddress != "" && !slices.ContainsFunc(own, func(v corev1.EnvVar) bool { return v.Name == address }) {
		env = append(env, corev1.EnvVar{Name: address, Value: p.MetricsAddress})
	}
	return append(env, slices.DeleteFunc(own, func(v corev1.EnvVar) bool { return v.Name == namespace || v.Name == name })...)
}

// Restored returns a stored CronJob with the wanted spec, labels and annotations. It keeps those that others have added.
func Restored(stored, wanted *batchv1.CronJob) *batchv1.CronJob {
	restored := stored.DeepCopy()
	for key := range strings.FieldsSeq(stored.Annotations[labelKeys]) {
		delete(restored.Labels, key)
	}
	for key := range strings.FieldsSeq(stored.Annotations[annotationKeys]) {
		delete(restored.Annotations, key)
	}
	restored.Labels, restored.Annotations = overlay(restored.Labels, wanted.Labels), overlay(restored.Annotations, wanted.Annotations)
	wanted.Spec.DeepCopyInto(&restored.Spec)
	return restored
}

// Owner returns the HorizontalPortrait that controls a CronJob, or nil.
func Owner(cronJob metav1.Object) *metav1.OwnerReference {
	owner := metav1.GetControllerOf(cronJob)
	if owner == nil || owner.Kind != kapacity.KindHorizontalPortrait || owner.APIVersion != kapacity.GroupVersion.String() {
		return nil
	}
	return owner
}

func overlay(under, over map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, under)
	maps.Copy(merged, over)
	return merged
}

func keysOf(entries map[string]string) string {
	return strings.Join(slices.Sorted(maps.Keys(entries)), " ")
}
