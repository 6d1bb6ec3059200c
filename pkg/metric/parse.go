package metric

import (
	"maps"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// Parse checks a metric's spec. An error is a flaw that names a field under path.
func Parse(path *field.Path, spec autoscalingv2.MetricSpec) (Metric, error) {
	return parser{}.parse(path, spec)
}

// ParseThreshold is Parse for a metric that is only compared with its target, which may therefore be zero.
func ParseThreshold(path *field.Path, spec autoscalingv2.MetricSpec) (Metric, error) {
	return parser{allowZero: true}.parse(path, spec)
}

type parser struct {
	Metric
	allowZero bool
}

func (m parser) parse(path *field.Path, spec autoscalingv2.MetricSpec) (Metric, error) {
	m.Source, m.Selector = spec.Type, labels.Everything()
	var err error
	switch spec.Type {
	case autoscalingv2.ResourceMetricSourceType:
		err = m.parseResource(path.Child("resource"), spec.Resource)
	case autoscalingv2.ContainerResourceMetricSourceType:
		err = m.parseContainerResource(path.Child("containerResource"), spec.ContainerResource)
	case autoscalingv2.PodsMetricSourceType:
		err = m.parsePods(path.Child("pods"), spec.Pods)
	case autoscalingv2.ObjectMetricSourceType:
		err = m.parseObject(path.Child("object"), spec.Object)
	case autoscalingv2.ExternalMetricSourceType:
		err = m.parseExternal(path.Child("external"), spec.External)
	default:
		err = flaw.Invalid(path.Child("type"), "is %q: it must be Resource, ContainerResource, Pods, Object or External", spec.Type)
	}
	return m.Metric, err
}

func (m *parser) parseResource(path *field.Path, source *autoscalingv2.ResourceMetricSource) error {
	if source == nil {
		return flaw.Missing(path, m.Source)
	}
	m.Name = string(source.Name)
	if source.Name != corev1.ResourceCPU && source.Name != corev1.ResourceMemory {
		return flaw.Invalid(path.Child("name"), "is %q: it must be cpu or memory", source.Name)
	}
	if source.Target.AverageValue != nil {
		return m.parseAverage(path, source.Target)
	}
	percent := source.Target.AverageUtilization
	if percent == nil || !m.allows(float64(*percent)) {
		return flaw.Invalid(path.Child("target", "averageUtilization"), "must be above 0, unless averageValue is set")
	}
	m.TargetType, m.Target = autoscalingv2.UtilizationMetricType, float64(*percent)/100
	return nil
}

func (m *parser) parseContainerResource(path *field.Path, source *autoscalingv2.ContainerResourceMetricSource) error {
	if source == nil {
		return flaw.Missing(path, m.Source)
	}
	if m.Container = source.Container; m.Container == "" {
		return flaw.Invalid(path.Child("container"), "must name a container")
	}
	return m.parseResource(path, &autoscalingv2.ResourceMetricSource{Name: source.Name, Target: source.Target})
}

func (m *parser) parsePods(path *field.Path, source *autoscalingv2.PodsMetricSource) error {
	if source == nil {
		return flaw.Missing(path, m.Source)
	}
	if err := m.parseIdentifier(path.Child("metric"), source.Metric); err != nil {
		return err
	}
	return m.parseAverage(path, source.Target)
}

func (m *parser) parseObject(path *field.Path, source *autoscalingv2.ObjectMetricSource) error {
	if source == nil {
		return flaw.Missing(path, m.Source)
	}
	if err := m.parseIdentifier(path.Child("metric"), source.Metric); err != nil {
		return err
	}
	if m.Object = source.DescribedObject; m.Object.Kind == "" || !isName(m.Object.Name) {
		return flaw.Invalid(path.Child("describedObject"), "must have the kind and name of an object")
	}
	switch source.Target.Type {
	case autoscalingv2.AverageValueMetricType:
		return m.parseAverage(path, source.Target)
	case autoscalingv2.ValueMetricType:
		return m.parseValue(path, source.Target)
	default:
		return flaw.Invalid(path.Child("target", "type"), "is %q: it must be Value or AverageValue", source.Target.Type)
	}
}

func (m *parser) parseExternal(path *field.Path, source *autoscalingv2.ExternalMetricSource) error {
	if source == nil {
		return flaw.Missing(path, m.Source)
	}
	if err := m.parseIdentifier(path.Child("metric"), source.Metric); err != nil {
		return err
	}
	if source.Target.AverageValue == nil && source.Target.Value != nil {
		return m.parseValue(path, source.Target)
	}
	return m.parseAverage(path, source.Target)
}

func (m *parser) parseIdentifier(path *field.Path, id autoscalingv2.MetricIdentifier) error {
	if m.Name = id.Name; !isName(m.Name) {
		return flaw.Invalid(path.Child("name"), "is %q: it must be the name of a metric", id.Name)
	}
	if id.Selector == nil {
		return nil
	}
	// In order, because a message that named a different bad label each time would keep rewriting the status.
	for _, key := range slices.Sorted(maps.Keys(id.Selector.MatchLabels)) {
		if _, err := labels.ValidatedSelectorFromSet(labels.Set{key: id.Selector.MatchLabels[key]}); err != nil {
			return flaw.Invalid(path.Child("selector"), "is not a label selector: %v", err)
		}
	}
	selector, err := metav1.LabelSelectorAsSelector(id.Selector)
	if err != nil {
		return flaw.Invalid(path.Child("selector"), "is not a label selector: %v", err)
	}
	m.Selector = selector
	return nil
}

func (m *parser) parseAverage(path *field.Path, target autoscalingv2.MetricTarget) error {
	m.TargetType = autoscalingv2.AverageValueMetricType
	return m.parseTarget(path.Child("target", "averageValue"), target.AverageValue)
}

func (m *parser) parseValue(path *field.Path, target autoscalingv2.MetricTarget) error {
	m.TargetType = autoscalingv2.ValueMetricType
	return m.parseTarget(path.Child("target", "value"), target.Value)
}

func (m *parser) parseTarget(path *field.Path, target *resource.Quantity) error {
	if target != nil {
		m.Target = target.AsApproximateFloat64()
	}
	if target == nil || !m.allows(m.Target) {
		return flaw.Invalid(path, "must be set to a finite amount above 0")
	}
	return nil
}

func (m *parser) allows(target float64) bool {
	return series.Measured(target) && (target > 0 || m.allowZero)
}

// isName reports whether the metrics APIs would read text as one name, and not as a path or a wildcard.
func isName(text string) bool {
	return strings.Trim(text, ".") != "" && !strings.ContainsAny(text, "/%*")
}
