package portrait

import (
	"strconv"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/kubehpa"
	"github.com/bellows-autoscaler/bellows/pkg/metric"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

const (
	defaultSyncPeriod = 15 * time.Second
	// One tenant must not be able to keep the shared metric sources busy.
	shortestSyncPeriod = time.Second
	longestSyncPeriod  = 24 * time.Hour
)

// A Recipe is a portrait's spec, checked and with its defaults filled in.
// Exactly one of KubeHPA, Forecast, Job, Plugin and Generator is set.
type Recipe struct {
	// Inputs are empty unless Bellows reads the metrics itself.
	Inputs []Input
	// Period is the time between two computations.
	Period   time.Duration
	KubeHPA  *kubehpa.Settings
	Forecast *Forecast
	// Burst is set beside KubeHPA.
	Burst *Burst
	Job   *Job
	// Plugin and Generator are names.
	Plugin, Generator string
}

// An Input is one of a recipe's metrics. A flawed one counts as missing, so that the others can still add pods.
type Input struct {
	Metric metric.Metric
	Flaw   error
}

// Flaw returns the flaw of the first input that has one.
func (r Recipe) Flaw() error {
	for _, input := range r.Inputs {
		if input.Flaw != nil {
			return input.Flaw
		}
	}
	return nil
}

// Parse checks a portrait's spec. An error is a flaw that names a field under path.
func Parse(path *field.Path, spec kapacity.PortraitSpec) (Recipe, error) {
	recipe, err := parseAlgorithm(path, spec)
	if err != nil {
		return Recipe{}, err
	}
	if recipe.KubeHPA == nil && recipe.Forecast == nil {
		return recipe, nil // What the metrics mean is for whoever computes the portrait to say.
	}
	return withInputs(recipe, path, spec.Metrics)
}

func withInputs(recipe Recipe, path *field.Path, metrics []kapacity.MetricSpec) (Recipe, error) {
	if len(metrics) == 0 {
		return Recipe{}, flaw.Invalid(path.Child("metrics"), "must hold at least one metric")
	}
	for i, metricSpec := range metrics {
		path := path.Child("metrics").Index(i)
		m, err := metric.Parse(path, metricSpec.MetricSpec)
		if err == nil && recipe.Forecast != nil && m.TargetType == autoscalingv2.ValueMetricType {
			err = flaw.Invalid(path, "needs an averageValue target: a forecast has to know how much one pod serves")
		}
		recipe.Inputs = append(recipe.Inputs, Input{Metric: m, Flaw: err})
	}
	return recipe, nil
}

func parseAlgorithm(path *field.Path, spec kapacity.PortraitSpec) (Recipe, error) {
	algorithm, typePath := path.Child("algorithm"), path.Child("portraitType")
	if spec.ExternalGeneratorName != "" {
		return Recipe{Generator: spec.ExternalGeneratorName}, nil
	}
	switch spec.Algorithm.Type {
	case kapacity.AlgorithmKubeHPA:
		if spec.PortraitType != kapacity.PortraitReactive && spec.PortraitType != kapacity.PortraitBurst {
			return Recipe{}, flaw.Invalid(typePath, "is %q: the algorithm KubeHPA needs Reactive or Burst", spec.PortraitType)
		}
		recipe, err := parseKubeHPA(algorithm.Child("kubeHPA"), spec.Algorithm.KubeHPA)
		if err == nil && spec.PortraitType == kapacity.PortraitBurst {
			recipe.Burst, err = parseBurst(algorithm.Child("config"), spec.Algorithm.Config)
		}
		return recipe, err
	case kapacity.AlgorithmForecast:
		if spec.PortraitType != kapacity.PortraitPredictive {
			return Recipe{}, flaw.Invalid(typePath, "is %q: the algorithm Forecast needs Predictive", spec.PortraitType)
		}
		forecast, err := parseForecast(algorithm.Child("config"), spec.Algorithm.Config)
		return Recipe{Period: Step, Forecast: &forecast}, err
	case kapacity.AlgorithmExternalJob:
		job, err := parseJob(path, spec)
		return Recipe{Job: job}, err
	case "":
		return Recipe{}, flaw.Invalid(algorithm.Child("type"), "must be KubeHPA, Forecast, ExternalJob or the name of a plug-in")
	default:
		for _, builtIn := range []kapacity.PortraitAlgorithmType{kapacity.AlgorithmKubeHPA, kapacity.AlgorithmForecast, kapacity.AlgorithmExternalJob} {
			if strings.EqualFold(string(spec.Algorithm.Type), string(builtIn)) {
				return Recipe{}, flaw.Invalid(algorithm.Child("type"), "is %q: it is spelled %s", spec.Algorithm.Type, builtIn)
			}
		}
		return Recipe{Period: defaultSyncPeriod, Plugin: string(spec.Algorithm.Type)}, nil
	}
}

func parseKubeHPA(path *field.Path, spec *kapacity.KubeHPAPortraitAlgorithm) (Recipe, error) {
	settings := kubehpa.Defaults
	recipe := Recipe{Period: defaultSyncPeriod, KubeHPA: &settings}
	if spec == nil {
		return recipe, nil
	}
	if spec.SyncPeriod != nil && spec.SyncPeriod.Duration != 0 {
		if recipe.Period = spec.SyncPeriod.Duration; recipe.Period < shortestSyncPeriod || recipe.Period > longestSyncPeriod {
			return Recipe{}, flaw.Invalid(path.Child("syncPeriod"), "is %v: it must be from 1s to 24h", recipe.Period)
		}
	}
	if spec.Tolerance != "" {
		tolerance, err := strconv.ParseFloat(spec.Tolerance, 64)
		if err != nil || !series.Measured(tolerance) {
			return Recipe{}, flaw.Invalid(path.Child("tolerance"), `is %q: it must be a share such as "0.1"`, spec.Tolerance)
		}
		settings.Tolerance = tolerance
	}
	if spec.CPUInitializationPeriod != nil {
		settings.CPUInitializationPeriod = spec.CPUInitializationPeriod.Duration
	}
	if spec.InitialReadinessDelay != nil {
		settings.InitialReadinessDelay = spec.InitialReadinessDelay.Duration
	}
	return recipe, nil
}
