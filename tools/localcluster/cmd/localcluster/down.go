package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"
)

// stopPatience is how long a supervisor has to tidy up. Its children die with it either way.
const stopPatience = time.Minute

func down(ctx context.Context, h home, out io.Writer) error {
	outcome := "No cluster is up."
	deadline := time.Now().Add(stopPatience)
	err := poll(ctx, func() (bool, error) {
		pid, err := h.supervisor()
		if err != nil {
			return false, err
		}
		if pid == 0 {
			return h.tidyIfAbandoned()
		}
		outcome = "The cluster is down. Its logs stay in " + h.logDir() + "."
		signal := syscall.SIGTERM
		if time.Now().After(deadline) {
			signal = syscall.SIGKILL
		}
		if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			return false, fmt.Errorf("stop the supervisor, process %d: %w", pid, err)
		}
		return false, nil
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, outcome)
	return nil
}
