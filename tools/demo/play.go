package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/bellows-autoscaler/bellows/pkg/pods"
	"github.com/bellows-autoscaler/bellows/tools/localcluster"
)

const (
	// The rise comes on the first whole minute after shortestLeadIn, which
	// leaves time to start the first pods, to settle, and to order ahead.
	shortestLeadIn = 100 * time.Second
	longestLeadIn  = shortestLeadIn + time.Minute
	// afterRise lets the HPA catch up.
	afterRise = 80 * time.Second

	observeInterval = 500 * time.Millisecond
)

// play sets up the two Deployments and watches them through the scenario's rise.
func play(ctx context.Context, cluster *localcluster.Cluster, s scenario, out io.Writer) (result, error) {
	rise := time.Now().Add(longestLeadIn).Truncate(time.Minute)
	c := contenders{cluster: cluster, demand: s.demand(rise)}
	if err := setUp(ctx, c, s, rise, out); err != nil {
		return result{}, err
	}

	display := newDisplay(out, rise)
	// The first decisions are shown but not scored: they answer the count that we chose.
	err := await(ctx, rise, func(ctx context.Context) error {
		m, err := c.observe(ctx)
		if err != nil {
			return err
		}
		display.show(m)
		return c.settled(ctx)
	})
	if err != nil {
		return result{}, err
	}
	display.note("Both have settled. The score counts from here.")

	r := result{rise: rise}
	for end := rise.Add(afterRise); ; {
		m, err := c.observe(ctx)
		if err != nil {
			return result{}, err
		}
		r.moments = append(r.moments, m)
		display.show(m)
		if m.at.After(end) {
			return r, nil
		}
		time.Sleep(observeInterval)
	}
}

func setUp(ctx context.Context, c contenders, s scenario, rise time.Time, out io.Writer) error {
	// Both begin with what the HPA wants, because it takes five minutes to shrink.
	replicas := max(minReplicas, pods.Enough(c.demand(time.Now())/podCores*100/hpaTargetPercent))
	fmt.Fprintf(out, "Loading %s of history, and starting two Deployments of %d pods. A pod serves %v core and takes %v to start.\n",
		roughly(s.history), replicas, podCores, podStartup)
	if err := c.createDeployments(ctx, replicas); err != nil {
		return err
	}
	if err := c.startLoad(ctx, s.history); err != nil {
		return err
	}
	if err := await(ctx, rise, c.podsReady); err != nil {
		return err
	}
	fmt.Fprintf(out, "Handing one to Bellows, with a risk of %v%%, and its twin to the stock HPA, with a target of %d%%.\n", 100*risk, hpaTargetPercent)
	return c.createAutoscalers(ctx)
}

// await polls until check returns nil, which is of no use once the rise has begun.
func await(ctx context.Context, rise time.Time, check func(context.Context) error) error {
	for {
		err := check(ctx)
		if err == nil || ctx.Err() != nil {
			return err
		}
		if time.Now().After(rise) {
			return fmt.Errorf("the Deployments did not settle before the rise: %w", err)
		}
		time.Sleep(observeInterval)
	}
}
