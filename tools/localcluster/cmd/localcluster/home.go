package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/bellows-autoscaler/bellows/tools/localcluster"
)

const pollInterval = 200 * time.Millisecond

// A home is the folder through which the commands and the supervisor meet.
type home string

func findHome(dir string) (home, error) {
	if dir != "" {
		dir, err := filepath.Abs(dir)
		return home(dir), err
	}
	root, err := localcluster.Root()
	return home(filepath.Join(root, ".local")), err
}

// envFile is written last, so it is also the sign that all is ready.
func (h home) envFile() string       { return filepath.Join(string(h), "env") }
func (h home) lockFile() string      { return filepath.Join(string(h), "lock") }
func (h home) supervisorLog() string { return filepath.Join(string(h), "supervisor.log") }
func (h home) clusterDir() string    { return filepath.Join(string(h), "cluster") }
func (h home) logDir() string        { return filepath.Join(h.clusterDir(), "logs") }
func (h home) binDir() string        { return filepath.Join(h.clusterDir(), "bin") }

func (h home) outageFile(name string) string { return filepath.Join(h.clusterDir(), name+".outage") }

var errClaimed = errors.New("another supervisor holds the folder")

// claim makes this process the supervisor until it closes the file or ends.
func (h home) claim() (*os.File, error) {
	file, err := os.OpenFile(h.lockFile(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}); err == nil {
		return file, nil
	}
	file.Close()
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) {
		return nil, errClaimed
	}
	return nil, fmt.Errorf("lock %s: %w", h.lockFile(), err)
}

// supervisor returns the supervisor's process id, or 0 if there is none. It asks
// the kernel who holds the lock: unlike a pid file, that answer is never stale.
func (h home) supervisor() (int, error) {
	file, err := os.Open(h.lockFile())
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	switch err := syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock); {
	case err != nil:
		return 0, fmt.Errorf("ask who holds %s: %w", h.lockFile(), err)
	case lock.Type == syscall.F_UNLCK:
		return 0, nil
	case lock.Pid <= 0:
		return 0, fmt.Errorf("the cluster in %s was started in another container or on another machine", h)
	default:
		return int(lock.Pid), nil
	}
}

// tidy removes all of a stopped cluster but its logs. The caller must hold the claim.
func (h home) tidy() error {
	errs := []error{os.RemoveAll(h.envFile())}
	entries, _ := os.ReadDir(h.clusterDir()) // There may never have been a cluster.
	for _, entry := range entries {
		if path := filepath.Join(h.clusterDir(), entry.Name()); path != h.logDir() {
			errs = append(errs, os.RemoveAll(path))
		}
	}
	return errors.Join(errs...)
}

// tidyIfAbandoned clears what a killed supervisor has left, and reports whether the folder was free.
func (h home) tidyIfAbandoned() (free bool, err error) {
	claim, err := h.claim()
	switch {
	case errors.Is(err, errClaimed):
		return false, nil
	case errors.Is(err, fs.ErrNotExist):
		return true, nil
	case err != nil:
		return false, err
	}
	defer claim.Close()
	return true, h.tidy()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// writeWhole never lets a reader see part of the content.
func writeWhole(path, content string) error {
	draft := fmt.Sprintf("%s.%d", path, os.Getpid())
	if err := os.WriteFile(draft, []byte(content), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func poll(ctx context.Context, done func() (bool, error)) error {
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(context.Context) (bool, error) { return done() })
}
