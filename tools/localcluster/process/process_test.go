package process_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bellows-autoscaler/bellows/tools/localcluster/process"
)

// The test binary plays the servers too, in the role that this variable names.
const roleVariable = "PROCESS_TEST_ROLE"

const terminatedStatus = 7

func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		m.Run()
		return
	}
	if err := play(role, os.Args[1]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(terminatedStatus)
}

func play(role, addr string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	switch role {
	case "broken":
		return errors.New("unknown flag --colour")
	case "parent":
		child, err := process.Launch(ctx, server("server", os.DevNull))
		if err != nil {
			return err
		}
		fmt.Println(child.Addr(0))
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	<-ctx.Done()
	return nil
}

func server(role, logPath string) process.Spec {
	return process.Spec{
		Name:    role,
		Path:    os.Args[0],
		Env:     []string{roleVariable + "=" + role},
		LogPath: logPath,
		Ports:   1,
		Args:    func(addrs []string) []string { return addrs },
		Ready:   func(ctx context.Context, addrs []string) error { return dial(ctx, addrs[0]) },
	}
}

func dial(ctx context.Context, addr string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	return conn.Close()
}

func logPath(t *testing.T) string { return filepath.Join(t.TempDir(), "log") }

func launch(t *testing.T, spec process.Spec) *process.Process {
	t.Helper()
	p, err := process.Launch(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func TestAServerComesBackOnItsPort(t *testing.T) {
	p := launch(t, server("server", logPath(t)))
	addr := p.Addr(0)
	p.Kill()
	if status, err := p.Wait(t.Context()); status != -1 || err != nil || p.Running() {
		t.Errorf("after Kill: status %d, %v, running %v", status, err, p.Running())
	}
	if err := errors.Join(p.Start(t.Context()), dial(t.Context(), addr)); err != nil {
		t.Fatal(err)
	}
	if status, err := p.Terminate(t.Context()); status != terminatedStatus || err != nil {
		t.Errorf("Terminate() = %d, %v, want %d", status, err, terminatedStatus)
	}
	p.Close()
	if p.Start(t.Context()) == nil {
		t.Error("a closed server started")
	}
}

func TestAFailedStartQuotesTheLog(t *testing.T) {
	_, err := process.Launch(t.Context(), server("broken", logPath(t)))
	if err == nil || strings.Count(err.Error(), "unknown flag --colour") != 1 {
		t.Errorf("got %v, want the complaint of one attempt", err)
	}
}

func TestAPortThatIsTakenMeanwhileIsReplaced(t *testing.T) {
	var taken string
	spec := server("server", logPath(t))
	spec.Args = func(addrs []string) []string {
		if taken == "" {
			listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", addrs[0])
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { listener.Close() })
			taken = addrs[0]
		}
		return addrs
	}
	spec.Ready = func(ctx context.Context, addrs []string) error {
		if addrs[0] == taken {
			return errors.New("a stranger answers")
		}
		return dial(ctx, addrs[0])
	}
	if p := launch(t, spec); p.Addr(0) == taken || !p.Running() {
		t.Errorf("the server has %s and running is %v, with %s taken", p.Addr(0), p.Running(), taken)
	}
}

func TestChildrenDieWithAKilledParent(t *testing.T) {
	parent := launch(t, server("parent", logPath(t)))
	log, err := os.ReadFile(parent.LogPath())
	child := strings.TrimSpace(string(log))
	if err := errors.Join(err, dial(t.Context(), child)); err != nil {
		t.Fatal(err)
	}
	parent.Kill()
	for deadline := time.Now().Add(time.Minute); dial(t.Context(), child) == nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the child still listens")
		}
	}
}
