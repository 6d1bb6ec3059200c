package portrait

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
)

var resultPath = field.NewPath("data")

// FromResult reads the data of the ConfigMap that a job has written.
func FromResult(result map[string]string) (_ Portrait, err error) {
	data := kapacity.HorizontalPortraitData{Type: kapacity.HorizontalPortraitDataType(strings.TrimSpace(result["type"]))}
	switch data.Type {
	case kapacity.DataStatic:
		data.Static, err = parseReplicas(resultPath.Child("replicas"), result["replicas"])
	case kapacity.DataCron:
		data.Cron, err = parseCrons(resultPath.Child("crons"), result["crons"])
	case kapacity.DataTimeSeries:
		data.TimeSeries, err = parseTimeSeries(resultPath.Child("timeSeries"), result["timeSeries"])
	}
	if err != nil {
		return Portrait{}, err
	}
	if text := strings.TrimSpace(result["expireTime"]); text != "" {
		expires, err := time.Parse(time.RFC3339, text)
		if err != nil || expires.Unix() < 0 || expires.Unix() > lastSecond {
			return Portrait{}, flaw.Invalid(resultPath.Child("expireTime"), "is %.40q: it must be a time such as 2027-01-15T08:00:00Z", text)
		}
		data.ExpireTime = &metav1.Time{Time: expires}
	}
	return FromData(resultPath, data)
}

func parseReplicas(path *field.Path, text string) (*kapacity.StaticHorizontalPortraitData, error) {
	replicas, ok := whole(text, math.MaxInt32)
	if !ok {
		return nil, flaw.Invalid(path, "is %.40q: it must be a whole number from 0", text)
	}
	return &kapacity.StaticHorizontalPortraitData{Replicas: int32(replicas)}, nil
}

func parseCrons(path *field.Path, text string) (*kapacity.CronHorizontalPortraitData, error) {
	var rules []struct {
		kapacity.ReplicaCron
		// Replicas tells a count that was left out from zero.
		Replicas *int32 `json:"replicas"`
	}
	if err := json.Unmarshal([]byte(text), &rules); err != nil {
		return nil, flaw.Invalid(path, "must be a JSON list of rules with name, start, end and replicas")
	}
	data := &kapacity.CronHorizontalPortraitData{}
	for i, r := range rules {
		if r.Replicas == nil {
			return nil, flaw.Invalid(path.Index(i).Child("replicas"), "must be set")
		}
		r.ReplicaCron.Replicas = *r.Replicas
		data.Crons = append(data.Crons, r.ReplicaCron)
	}
	return data, nil
}

func parseTimeSeries(path *field.Path, text string) (*kapacity.TimeSeriesHorizontalPortraitData, error) {
	var counts map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &counts); err != nil {
		return nil, flaw.Invalid(path, `must be a JSON object of Unix seconds and counts, such as {"1800000000":4}`)
	}
	var points []kapacity.ReplicaTimeSeriesPoint
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		timestamp, ok := whole(key, lastSecond)
		if !ok {
			return nil, flaw.Invalid(path, "has the time %.40q: it must be in whole Unix seconds", key)
		}
		replicas, ok := whole(string(counts[key]), math.MaxInt32)
		if !ok {
			return nil, flaw.Invalid(path, "has the count %.40s at %d: it must be a whole number from 0", counts[key], timestamp)
		}
		points = append(points, kapacity.ReplicaTimeSeriesPoint{Timestamp: timestamp, Replicas: int32(replicas)})
	}
	slices.SortFunc(points, func(a, b kapacity.ReplicaTimeSeriesPoint) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	return &kapacity.TimeSeriesHorizontalPortraitData{TimeSeries: points}, nil
}

// whole also reads 4.0, which is how a Python data frame writes 4.
func whole(text string, most float64) (int64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return int64(n), err == nil && n >= 0 && n <= most && n == math.Trunc(n)
}
