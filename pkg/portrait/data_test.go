package portrait_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/portrait"
)

// eight is 1800000000 in Unix seconds.
var eight = time.Date(2027, 1, 15, 8, 0, 0, 0, time.UTC)

// course follows a portrait from boundary to boundary, from seven o'clock until noon.
func course(p portrait.Portrait) string {
	var told []string
	for at := eight.Add(-time.Hour); !at.IsZero() && at.Before(eight.Add(4*time.Hour)); {
		replicas, until, ok := p.At(at)
		state, _ := p.State(at)
		word := map[portrait.State]string{portrait.Known: "", portrait.Inactive: "inactive", portrait.Unknown: "unknown"}[state]
		if ok {
			word += fmt.Sprint(replicas)
		}
		told, at = append(told, at.UTC().Format("15:04 ")+word), until
	}
	return strings.Join(told, ", ")
}

func generated(t *testing.T, status string) *kapacity.HorizontalPortrait {
	t.Helper()
	hp := &kapacity.HorizontalPortrait{}
	if err := yaml.UnmarshalStrict([]byte("{metadata: {generation: 2}, spec: {externalGeneratorName: oracle}, status: {"+status+"}}"), hp); err != nil {
		t.Fatal(err)
	}
	return hp
}

func TestAGeneratorsDataHoldsBetweenItsBoundaries(t *testing.T) {
	const (
		four    = "type: Static, static: {replicas: 4}"
		series  = "type: TimeSeries, timeSeries: {timeSeries: [{timestamp: 1800000000, replicas: 4}, {timestamp: 1800003600, replicas: 0}]}"
		crons   = `type: Cron, cron: {crons: [{name: a, start: "0 8 * * *", end: "0 11 * * *", replicas: 3}, {name: b, start: "0 9 * * *", end: "0 10 * * *", replicas: 7}]}`
		expires = `, expireTime: "2027-01-15T09:30:00Z"`
	)
	data := func(fields string) string { return "portraitData: {" + fields + "}" }
	failed := func(generation int) string {
		return fmt.Sprintf(`, conditions: [{type: PortraitGenerated, status: "False", observedGeneration: %d}]`, generation)
	}
	for status, want := range map[string]string{
		"":                     "07:00 unknown",
		data(four):             "07:00 4",
		data(four + expires):   "07:00 4, 09:30 unknown",
		data(series):           "07:00 inactive, 08:00 4, 09:00 0",
		data(series + expires): "07:00 inactive, 08:00 4, 09:00 0, 09:30 unknown",
		data(crons):            "07:00 inactive, 08:00 3, 09:00 7, 10:00 3, 11:00 inactive",
		data(crons + expires):  "07:00 inactive, 08:00 3, 09:00 7, 09:30 unknown",
		data(four) + failed(2): "07:00 unknown4",
		data(four) + failed(1): "07:00 4",

		data("type: Static, static: {replicas: 0}"): "07:00 0",
	} {
		p, err := portrait.FromGenerator(generated(t, status))
		if got := course(p); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", status, got, err, want)
		}
		if got := course(portrait.FromProto(p.Proto(eight.Add(-time.Hour)))); got != want {
			t.Errorf("%s: a consumer sees %s, want %s", status, got, want)
		}
	}
}

func TestAGeneratorsBadDataIsUnknownAndNamesItsField(t *testing.T) {
	for data, want := range map[string]string{
		"type: Static":     "static must be set",
		"type: Cron":       "cron must be set",
		"type: TimeSeries": "timeSeries must be set",
		"type: TimeSeries, timeSeries: {timeSeries: [{timestamp: 9}, {timestamp: 8}]}":  "timeSeries has the time 8 after 9",
		"type: TimeSeries, timeSeries: {timeSeries: [{timestamp: 1800000000000}]}":      "timeSeries has the time 1800000000000",
		`type: Cron, cron: {crons: [{name: a, start: "0 8 * * *", end: "0 8 30 2 *"}]}`: "cron.crons[0].end",
	} {
		p, err := portrait.FromGenerator(generated(t, "portraitData: {"+data+"}"))
		if state, why := p.State(eight); err == nil || state != portrait.Unknown || !strings.HasPrefix(why, "status.portraitData."+want) {
			t.Errorf("%s: got %v, %q, %v", data, state, why, err)
		}
	}
}

func TestAResultIsReadInAllItsForms(t *testing.T) {
	type result = map[string]string
	for _, c := range []struct {
		result result
		want   string
	}{
		{result{"type": "TimeSeries", "timeSeries": `{"1800000600":6,"1800000000":4}`}, "07:00 inactive, 08:00 4, 08:10 6"},
		{result{"type": "TimeSeries", "timeSeries": `{"1800000000.0": 4.0}`, "expireTime": "2027-01-15T09:00:00.00Z"}, "07:00 inactive, 08:00 4, 09:00 unknown"},
		{result{"type": "TimeSeries", "timeSeries": `{"1800000000":4,"999":1}`}, "07:00 1, 08:00 4"},
		{result{"type": "Static\n", "replicas": "0\n"}, "07:00 0"},
		{result{"type": "Cron", "crons": `[{"name":"a","timeZone":"Europe/Oslo","start":"0 9 * * *","end":"0 10 * * *","replicas":5}]`}, "07:00 inactive, 08:00 5, 09:00 inactive"},
	} {
		p, err := portrait.FromResult(c.result)
		if got := course(p); err != nil || got != c.want {
			t.Fatalf("%v: got %s, %v; want %s", c.result, got, err, c.want)
		}
		hp := generated(t, "")
		hp.Status.PortraitData = p.Data()
		if stored, err := portrait.FromGenerator(hp); err != nil || course(stored) != c.want {
			t.Errorf("%v: its status says %s, %v", c.result, course(stored), err)
		}
	}
}

func TestABadResultNamesItsKey(t *testing.T) {
	for _, c := range [][3]string{
		{"", "type", ""},
		{"TimeSeries", "timeSeries", ""},
		{"TimeSeries", "timeSeries", "{}"},
		{"TimeSeries", "timeSeries", `{"1800000000":-1}`},
		{"TimeSeries", "timeSeries", `{"1800000000":null}`},
		{"TimeSeries", "timeSeries", `{"1800000000":NaN}`},
		{"TimeSeries", "timeSeries", `{"1800000000":2.5}`},
		{"TimeSeries", "timeSeries", `{"1800000000":4294967297}`},
		{"TimeSeries", "timeSeries", `{"-5":1}`},
		{"TimeSeries", "timeSeries", `{"5":1,"5.0":2}`},
		{"Static", "replicas", ""},
		{"Static", "expireTime", "tomorrow"},
		{"Static", "expireTime", "0001-01-01T00:00:00Z"},
		{"Cron", "crons", "[]"},
		{"Cron", "crons", `[{"start":"0 9 * * *","end":"0 10 * * *"}]`},
		{"Cron", "crons", `[{"start":"0 9 * * *","end":"0 10 * * *","replicas":-1}]`},
	} {
		result := map[string]string{"type": c[0], "replicas": "1"}
		result[c[1]] = c[2]
		if p, err := portrait.FromResult(result); err == nil || p.Known || !strings.HasPrefix(err.Error(), "data."+strings.TrimSuffix(c[1], "s")) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func TestARestartCarriesOnOnlyFromTheSameSpec(t *testing.T) {
	const status = `portraitData: {type: Static, static: {replicas: 4}, expireTime: "2027-01-15T08:00:00Z"}, conditions: [{type: PortraitGenerated, observedGeneration: %d}]`
	for _, c := range []struct {
		recipe     portrait.Recipe
		generation int
		want       portrait.Portrait
	}{
		{portrait.Recipe{}, 1, portrait.Portrait{}},
		{portrait.Recipe{}, 2, portrait.Portrait{Intermittent: true, Curve: flat(4), Expires: eight}},
		{portrait.Recipe{Burst: &portrait.Burst{}}, 2, portrait.Portrait{Intermittent: true, Curve: flat(4), Ends: eight}},
	} {
		if diff := cmp.Diff(c.want, c.recipe.Resume(generated(t, fmt.Sprintf(status, c.generation)))); diff != "" {
			t.Error(diff)
		}
	}
}
