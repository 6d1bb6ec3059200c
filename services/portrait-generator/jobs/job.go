package jobs

import (
	"context"
	"errors"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"

	"github.com/bellows-autoscaler/bellows/pkg/externaljob"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
)

const fieldManager = "bellows"

// ErrNoResult means that the job has not written its ConfigMap.
var ErrNoResult = errors.New("it does not exist yet")

// A Job is one portrait's CronJob and result. While neither changes, it makes
// no request. It is for one goroutine.
type Job struct {
	*Runner
	wanted *batchv1.CronJob
	owner  *metav1.OwnerReference
	// settled is what the API server made of the wanted CronJob, with its defaults and whatever webhooks add.
	settled *batchv1.CronJob
	result  *corev1.ConfigMap
}

// Job returns the handle of a CronJob from externaljob.Policy.
func (r *Runner) Job(wanted *batchv1.CronJob) *Job {
	return &Job{Runner: r, wanted: wanted, owner: externaljob.Owner(wanted)}
}

// Ensure creates the CronJob, or restores it. One of the same name that belongs to someone else is a conflict.
func (j *Job) Ensure(ctx context.Context) error {
	if item, ok, _ := j.cronJobs.GetStore().Get(j.wanted); ok && j.isSettled(item.(*batchv1.CronJob)) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		settled, err := j.write(ctx)
		if err != nil {
			return fmt.Errorf("CronJob %s: %w", j.wanted.Name, err)
		}
		j.settled = settled
		return nil
	})
}

// write leaves the comparison to the API server, which alone knows the defaults, and stores no update that changes nothing.
func (j *Job) write(ctx context.Context) (*batchv1.CronJob, error) {
	client := j.kube.BatchV1().CronJobs(j.wanted.Namespace)
	switch stored, err := client.Get(ctx, j.wanted.Name, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
		return client.Create(ctx, j.wanted, metav1.CreateOptions{FieldManager: fieldManager})
	case err != nil:
		return nil, err
	case !j.owns(stored):
		return nil, flaw.Conflict("it exists and does not belong to this portrait; delete it, or rename the portrait")
	case j.isSettled(stored):
		return stored, nil
	default:
		return client.Update(ctx, externaljob.Restored(stored, j.wanted), metav1.UpdateOptions{FieldManager: fieldManager})
	}
}

func (j *Job) owns(object metav1.Object) bool {
	owner := metav1.GetControllerOf(object)
	return owner != nil && owner.UID == j.owner.UID
}

func (j *Job) isSettled(stored *batchv1.CronJob) bool {
	same := equality.Semantic.DeepEqual
	return j.settled != nil && j.owns(stored) &&
		same(stored.Spec, j.settled.Spec) && same(stored.Labels, j.settled.Labels) && same(stored.Annotations, j.settled.Annotations)
}

// ResultName returns the name of the ConfigMap that the job writes.
func (j *Job) ResultName() string {
	return j.owner.Name + externaljob.ResultSuffix
}

// Result returns that ConfigMap's data, which is shared: do not change it.
func (j *Job) Result(ctx context.Context) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if !cache.WaitForCacheSync(ctx.Done(), j.results.HasSynced) {
		return nil, errors.New("ConfigMaps cannot be listed; check the rights of portrait-generator")
	}
	item, exists, _ := j.results.GetStore().GetByKey(j.wanted.Namespace + "/" + j.ResultName())
	if !exists {
		return nil, ErrNoResult
	}
	if j.result == nil || j.result.ResourceVersion != item.(metav1.Object).GetResourceVersion() {
		result, err := j.kube.CoreV1().ConfigMaps(j.wanted.Namespace).Get(ctx, j.ResultName(), metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		j.result = result
	}
	if metav1.GetControllerOf(j.result) != nil && !j.owns(j.result) {
		return nil, flaw.Conflict("it belongs to something other than this portrait")
	}
	return j.result.Data, nil
}
