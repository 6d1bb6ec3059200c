// Package promtest runs one real Prometheus for a package's tests.
package promtest

import (
	"context"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/prom"
	"github.com/bellows-autoscaler/bellows/tools/localcluster"
)

// Scrape is the time between the samples of Gauge and Counter.
const Scrape = 15 * time.Second

// A Server is served under the path /prometheus. Tests that share one must not run in parallel.
type Server struct {
	*localcluster.Prometheus
	Client *prom.Client
	// Now is the time of the newest samples. A test's first write moves it on
	// by an hour, away from what other tests, or earlier runs of it, wrote.
	Now    time.Time
	writer *testing.T
}

// Run runs the tests while the server is up. Call it from TestMain.
func (s *Server) Run(m *testing.M) {
	if err := s.run(m); err != nil {
		log.Fatal(err)
	}
}

func (s *Server) run(m *testing.M) error {
	dir, err := os.MkdirTemp("", "promtest")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if s.Prometheus, err = localcluster.StartPrometheus(context.Background(), localcluster.PrometheusOptions{Dir: dir, RoutePrefix: "/prometheus"}); err != nil {
		return err
	}
	defer s.Close()
	if s.Client, err = prom.New(s.URL, ""); err != nil {
		return err
	}
	s.Now = time.Now().Add(-localcluster.MaxHistory / 2).Truncate(time.Minute)
	m.Run()
	return nil
}

// Gauge writes five minutes of one value. The series is its name and labels, as in "lag namespace=shop queue=a".
func (s *Server) Gauge(t *testing.T, series string, value float64) {
	t.Helper()
	s.Record(t, series, 5*time.Minute, 0, func(time.Duration) float64 { return value })
}

// Counter writes five minutes of a counter that grows at a rate a second.
func (s *Server) Counter(t *testing.T, series string, rate float64) {
	t.Helper()
	s.Record(t, series, 5*time.Minute, 0, Growing(rate))
}

// Growing is the value of a counter, for Record.
func Growing(rate float64) func(time.Duration) float64 {
	return func(elapsed time.Duration) float64 { return rate * elapsed.Seconds() }
}

// Record writes a series from one age to another. Value is given the time since the first sample.
func (s *Server) Record(t *testing.T, series string, from, to time.Duration, value func(time.Duration) float64) {
	t.Helper()
	if s.writer != t {
		s.writer, s.Now = t, s.Now.Add(time.Hour)
	}
	words := strings.Fields(series)
	labels := map[string]string{}
	for _, word := range words[1:] {
		name, text, _ := strings.Cut(word, "=")
		labels[name] = text
	}
	var samples []localcluster.Sample
	for age := from; age >= to; age -= Scrape {
		samples = append(samples, localcluster.Sample{Time: s.Now.Add(-age), Value: value(from - age)})
	}
	if err := s.Write(t.Context(), words[0], labels, samples); err != nil {
		t.Fatal(err)
	}
}
