package portraitgenerator

import (
	"context"
	"fmt"

	"k8s.io/utils/clock"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
	"github.com/bellows-autoscaler/bellows/services/portrait-generator/jobs"
)

// byJob is the method that keeps a CronJob running and reads what it writes.
type byJob struct {
	job    *jobs.Job
	recipe portrait.Recipe
	clock  clock.PassiveClock
}

func (m byJob) paint(ctx context.Context, last portrait.Portrait) (painted painting) {
	jobErr := m.job.Ensure(ctx)
	result, err := m.read(ctx)
	now := m.clock.Now()
	if painted.Portrait = result; err != nil {
		painted.Portrait = m.recipe.Failed(last, fmt.Sprintf("ConfigMap %s: %v", m.job.ResultName(), err), now)
		painted.failure = kapacity.ReasonFailedFetchJobResult
	}
	if jobErr != nil {
		// Nothing is renewing the result, so it may only raise the count.
		painted.Known, painted.Message, painted.failure = false, jobErr.Error(), flaw.Reason(jobErr, kapacity.ReasonFailedReconcileJob)
	}
	_, painted.due, _ = painted.At(now)
	return painted
}

func (m byJob) read(ctx context.Context) (portrait.Portrait, error) {
	data, err := m.job.Result(ctx)
	if err != nil {
		return portrait.Portrait{}, err
	}
	result, err := portrait.FromResult(data)
	result.Message = "read from ConfigMap " + m.job.ResultName()
	return result, err
}
