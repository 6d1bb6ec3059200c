package analysis

import (
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	portraitv1 "github.com/bellows-autoscaler/bellows/gen/bellows/portrait/v1"
	"github.com/bellows-autoscaler/bellows/pkg/backtest"
	"github.com/bellows-autoscaler/bellows/pkg/replicas"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

var verdicts = map[backtest.Verdict]portraitv1.Verdict{
	backtest.VerdictHelps:          portraitv1.Verdict_VERDICT_HELPS,
	backtest.VerdictTunedHPAAsGood: portraitv1.Verdict_VERDICT_TUNED_HPA_AS_GOOD,
	backtest.VerdictNoGain:         portraitv1.Verdict_VERDICT_NO_GAIN,
	backtest.VerdictMissedBudget:   portraitv1.Verdict_VERDICT_MISSED_BUDGET,
}

func toSeries(s series.Series) *portraitv1.Series {
	return &portraitv1.Series{StartTime: timestamppb.New(s.Start), Step: durationpb.New(s.Step), Values: s.Values}
}

func toBacktestResponse(result *backtest.Result) (*portraitv1.BacktestReplicasResponse, error) {
	manifest, err := result.Manifest(backtest.Workload{})
	if err != nil {
		return nil, err
	}
	s := result.Settings
	return &portraitv1.BacktestReplicasResponse{
		Settings: &portraitv1.BacktestSettings{
			PodCapacity: s.PodCapacity, Startup: durationpb.New(s.Startup), Risk: s.Risk, MinReplicas: s.Bounds.Min, MaxReplicas: maxOrZero(s.Bounds),
		},
		WarmUp:     durationpb.New(result.WarmUp),
		Bellows:    toScore(result.Bellows.Score),
		PresentHpa: toHPAScore(&result.Present),
		TunedHpa:   toHPAScore(result.Tuned),
		Verdict:    verdicts[result.Verdict()],
		Summary:    append([]string{result.Headline()}, result.Findings()...),
		Notes:      result.Notes,
		Replicas:   result.Bellows.Orders,
		Manifest:   string(manifest),
	}, nil
}

func toScore(score backtest.Score) *portraitv1.Score {
	return &portraitv1.Score{
		MeanPods: score.Pods, UnderCapacityShare: score.ShortShare, UnderCapacity: durationpb.New(score.ShortTime),
		UnservedShare: score.Unserved, PodStarts: score.Starts,
	}
}

func toHPAScore(run *backtest.HPARun) *portraitv1.HPAScore {
	if run == nil {
		return nil
	}
	hpa := run.HPA
	return &portraitv1.HPAScore{
		Hpa: &portraitv1.HPASettings{
			Target: hpa.Utilization, MinReplicas: hpa.Bounds.Min, MaxReplicas: maxOrZero(hpa.Bounds), ScaleDownWindow: durationpb.New(hpa.ScaleDownWindow),
		},
		Score: toScore(run.Score),
	}
}

// maxOrZero writes "no limit" as a request does.
func maxOrZero(bounds replicas.Bounds) int32 {
	if bounds.Max == backtest.Unbounded {
		return 0
	}
	return bounds.Max
}
