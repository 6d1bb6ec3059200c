package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bellows-autoscaler/bellows/tools/localcluster"
	"github.com/bellows-autoscaler/bellows/tools/localcluster/programs"
)

// outage leaves a request for the supervisor, which removes it once the process is dead.
func outage(ctx context.Context, h home, name string, length time.Duration, out io.Writer) error {
	if names := slices.Concat(localcluster.Services, []string{programs.Prometheus}); !slices.Contains(names, name) {
		return fmt.Errorf("%q cannot have an outage: choose from %s", name, strings.Join(names, ", "))
	}
	if err := h.checkUp(); err != nil {
		return err
	}
	if err := writeWhole(h.outageFile(name), length.String()); err != nil {
		return err
	}
	if err := poll(ctx, func() (bool, error) { return !exists(h.outageFile(name)), h.checkUp() }); err != nil {
		return err
	}
	fmt.Fprintf(out, "Killed %s. It starts again in %v.\n", name, length)
	return nil
}

func (h home) checkUp() error {
	pid, err := h.supervisor()
	if err == nil && (pid == 0 || !exists(h.envFile())) {
		return errors.New("no cluster is up: run make up")
	}
	return err
}

// serveOutage calls begin if an outage has been asked for, and then lets the asker go.
func (h home) serveOutage(name string, begin func(length time.Duration)) error {
	request, err := os.ReadFile(h.outageFile(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	length, err := time.ParseDuration(string(request))
	if err == nil {
		begin(length)
	}
	return errors.Join(err, os.Remove(h.outageFile(name)))
}
