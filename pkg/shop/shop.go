// Package shop generates the load of an imaginary online shop, for
// demonstrations and tests. The load has a daily and a weekly shape, a little
// noise, and one sale a day that arrives faster than pods can start.
package shop

import (
	"math"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/series"
)

// PodCapacity is the demand, in CPU cores, that one of the shop's pods serves.
const PodCapacity = 1.0

const (
	day  = 24 * time.Hour
	week = 7 * day

	// The sale falls an hour before the daily peak, when about 4.5 cores are in use.
	meanCores   = 3.2
	dailySwing  = 0.42
	peakAfter   = time.Hour
	weeklySwing = 0.1

	saleFactor = 3.0
	saleRise   = 30 * time.Second
	saleLength = 20 * time.Minute
	saleFade   = 2 * time.Minute // the last part of saleLength

	noiseSwing    = 0.04
	noiseInterval = 40 * time.Second // slow enough to survive a one-minute mean

	samplesPerStep = 12 // at a one-minute step, six fall in the sale's rise
)

// A Shop is a load that is a function of time alone.
type Shop struct {
	surge time.Time
}

// New returns a shop whose daily sale begins at the time of day of surge. All
// shapes are laid out from surge, so the minutes around it always look alike.
func New(surge time.Time) Shop {
	return Shop{surge: surge.Round(0)}
}

// Demand returns the CPU cores that the shop needs at t.
func (s Shop) Demand(t time.Time) float64 {
	since := t.Sub(s.surge)
	daily := 1 + dailySwing*math.Cos(angle(since-peakAfter, day))
	weekly := 1 + weeklySwing*math.Sin(angle(since, week))
	return meanCores * daily * weekly * sale(phase(since, day)) * (1 + noiseSwing*noise(t))
}

// History returns the mean demand of each whole step in the span before end.
func (s Shop) History(end time.Time, span, step time.Duration) series.Series {
	steps := span / step
	history := series.Series{Start: end.Add(-steps * step), Step: step, Values: make([]float64, steps)}
	slice := step / samplesPerStep
	for i := range history.Values {
		first := history.Time(i).Add(slice / 2)
		for k := range time.Duration(samplesPerStep) {
			history.Values[i] += s.Demand(first.Add(k*slice)) / samplesPerStep
		}
	}
	return history
}

// sale returns the factor on demand at a given time after a sale began.
func sale(elapsed time.Duration) float64 {
	risen := elapsed.Seconds() / saleRise.Seconds()
	left := (saleLength - elapsed).Seconds() / saleFade.Seconds()
	return 1 + (saleFactor-1)*max(0, min(1, risen, left))
}

// noise wanders between -1 and 1, in straight lines between random points.
func noise(t time.Time) float64 {
	from := t.Truncate(noiseInterval)
	along := t.Sub(from).Seconds() / noiseInterval.Seconds()
	return (1-along)*scatter(from) + along*scatter(from.Add(noiseInterval))
}

// scatter hashes a time to a number between -1 and 1, with SplitMix64's finalizer.
func scatter(t time.Time) float64 {
	x := uint64(t.Unix())
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return 2*float64(x^x>>31)/math.MaxUint64 - 1
}

// phase is the remainder of d, which is not negative even if d is.
func phase(d, period time.Duration) time.Duration {
	return (d%period + period) % period
}

func angle(d, period time.Duration) float64 {
	return 2 * math.Pi * phase(d, period).Seconds() / period.Seconds()
}
