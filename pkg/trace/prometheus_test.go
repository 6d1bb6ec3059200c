package trace_test

import (
	"testing"
	"time"
)

const twoSeries = `{"status": "success", "warnings": ["partial response"], "data": {"resultType": "matrix", "result": [
	{"metric": {"job": "shop", "app": "cart"}, "values": [[1769903880, "1.5"], [1769903940, "NaN"], [1769904060, "0"]]},
	{"metric": {"job": "shop", "app": "search"}, "values": [[1769903880, "7"], [1769903940, "+Inf"]]}]}}`

func TestPrometheusReply(t *testing.T) {
	const name = `{app="cart", job="shop"}`
	for _, choice := range []string{"1", "cart", name, `{app="cart",job="shop"}`} {
		got := read(t, twoSeries, choice)
		wantSeries(t, got, start, time.Minute, 1.5, gap, gap, 0)
		wantNote(t, got, "partial response")
		if got.Column != name {
			t.Errorf("column = %q, want %q", got.Column, name)
		}
	}
	sum := `{"data":{"resultType":"matrix","result":[{"metric":{},"values":[[1769903880.5,"1"],[1769903895.5,"2"]]}]}}`
	wantSeries(t, read(t, sum, ""), start.Add(time.Second/2), 15*time.Second, 1, 2)
}

func TestBadReplies(t *testing.T) {
	wantError(t, twoSeries, "shop", "2 columns match")
	wantError(t, twoSeries, "3", "no value column")
	for text, want := range map[string]string{
		twoSeries:                                                             "2 series",
		twoSeries[:len(twoSeries)-9]:                                          "line 3: the JSON is broken or cut short",
		`[{"time": 1, "value": 2}]`:                                           "not a reply of Prometheus",
		`{"status":"error","error":"query timed out"}`:                        "query timed out",
		`{"data":{"resultType":"vector","result":[]}}`:                        "query_range",
		`{"data":{"resultType":"matrix","result":[]}}`:                        "matched nothing",
		`{"data":{"resultType":"matrix","result":[{"histograms":[]}]}}`:       "has no values",
		`{"data":{"resultType":"matrix","result":[{"values":[[1,"a"]]}]}}`:    "do not hold pairs",
		`{"data":{"resultType":"matrix","result":[{"values":[[1],[2]]}]}}`:    "do not hold pairs",
		`{"data":{"resultType":"matrix","result":[{"values":[[1,null]]}]}}`:   "do not hold pairs",
		`{"data":{"resultType":"matrix","result":[{"values":[[null,"1"]]}]}}`: "do not hold pairs",
	} {
		wantError(t, text, "", want)
	}
}
