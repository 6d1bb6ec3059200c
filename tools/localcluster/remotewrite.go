package localcluster

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/golang/snappy"
	"google.golang.org/protobuf/encoding/protowire"
)

const samplesPerRequest = 50_000

// A Sample is a series' value at an instant.
type Sample struct {
	Time  time.Time
	Value float64
}

// Write appends samples to one series. They must be in order of time, newer
// than those that the series has, and no older than MaxHistory.
func (p *Prometheus) Write(ctx context.Context, name string, labels map[string]string, samples []Sample) error {
	all := map[string]string{"__name__": name}
	maps.Copy(all, labels)
	for chunk := range slices.Chunk(samples, samplesPerRequest) {
		body := snappy.Encode(nil, writeRequest(all, chunk))
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.URL+"/api/v1/write", bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/x-protobuf")
		request.Header.Set("Content-Encoding", "snappy")
		request.Header.Set("X-Prometheus-Remote-Write-Version", "0.1.0")
		if err := doOK(http.DefaultClient, request); err != nil {
			return fmt.Errorf("write the history of %s: %w", name, err)
		}
	}
	return nil
}

// writeRequest encodes version 1 of the remote-write protocol, the only one
// that Prometheus 2 knows. Its generated types would bring in all of Prometheus.
//
//	WriteRequest { repeated TimeSeries timeseries = 1; }
//	TimeSeries   { repeated Label labels = 1; repeated Sample samples = 2; }
//	Label        { string name = 1; string value = 2; }
//	Sample       { double value = 1; int64 timestamp = 2; }
func writeRequest(labels map[string]string, samples []Sample) []byte {
	var series, sample []byte
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if labels[name] != "" { // A blank label is an absent one.
			series = appendField(series, 1, appendField(appendField(nil, 1, []byte(name)), 2, []byte(labels[name])))
		}
	}
	for _, s := range samples {
		sample = protowire.AppendFixed64(protowire.AppendTag(sample[:0], 1, protowire.Fixed64Type), math.Float64bits(s.Value))
		sample = protowire.AppendVarint(protowire.AppendTag(sample, 2, protowire.VarintType), uint64(s.Time.UnixMilli()))
		series = appendField(series, 2, sample)
	}
	return appendField(nil, 1, series)
}

func appendField(message []byte, number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), content)
}
