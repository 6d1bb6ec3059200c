package process

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"syscall"
)

// A run is one life of a process.
type run struct {
	cmd  *exec.Cmd
	done chan struct{}
}

// startTethered starts cmd so that it dies with this process, however that ends.
//
// Beside it runs a shell that waits for a line from us. If our end of the pipe
// closes first, we are dead, and the shell kills the child. Linux's parent-death
// signal would do the same, but macOS has none.
func startTethered(cmd *exec.Cmd) (*run, error) {
	// Groups of their own keep Ctrl-C from reaching either before we have tidied up.
	ownGroup := &syscall.SysProcAttr{Setpgid: true}
	cmd.SysProcAttr = ownGroup
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	watchdog := exec.CommandContext(context.Background(), "/bin/sh", "-c", `read -r _ || kill -9 "$1"`, "tether", strconv.Itoa(cmd.Process.Pid))
	watchdog.SysProcAttr = ownGroup
	tether, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, fmt.Errorf("start its watchdog: %w", err)
	}

	r := &run{cmd: cmd, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		_ = cmd.Wait() // The outcome is in cmd.ProcessState.
		_, _ = io.WriteString(tether, "\n")
		_ = watchdog.Wait()
	}()
	return r, nil
}

func (r *run) alive() bool {
	select {
	case <-r.done:
		return false
	default:
		return true
	}
}

func (r *run) kill() {
	_ = r.cmd.Process.Kill() // It fails only if the process has ended.
	<-r.done
}
