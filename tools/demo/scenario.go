package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/shop"
	"github.com/bellows-autoscaler/bellows/pkg/trace"
	"github.com/bellows-autoscaler/bellows/tools/localcluster/standin"
)

const day = 24 * time.Hour

// A scenario is a load, with a rise that can be placed at any time.
type scenario struct {
	// description says where the load comes from, and source says it in a word.
	description, source string
	// history is how much is known from before the rise.
	history time.Duration
	// demand returns the load, in cores, given when the rise begins.
	demand func(rise time.Time) standin.Curve
}

func chooseScenario(tracePath, column string) (scenario, error) {
	if tracePath == "" {
		if column != "" {
			return scenario{}, errors.New("a column belongs to a recording: give TRACE=FILE too")
		}
		return shopScenario(), nil
	}
	recording, err := trace.ReadFile(tracePath, trace.Options{Column: column})
	if err != nil {
		return scenario{}, err
	}
	s, err := recordedScenario(tracePath, recording)
	if err != nil {
		return scenario{}, fmt.Errorf("%s: %w", tracePath, err)
	}
	return s, nil
}

func shopScenario() scenario {
	return scenario{
		description: "The load is generated: an imaginary shop, whose daily sale triples its demand in 30 seconds.",
		source:      "generated",
		history:     14 * day,
		demand:      func(rise time.Time) standin.Curve { return shop.New(rise).Demand },
	}
}
