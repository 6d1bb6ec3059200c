package programs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// install puts the suite in dir by one rename, so that nobody sees half of it.
func (f Finder) install(ctx context.Context, s suite, dir string) error {
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if s.installedIn(dir) {
		return nil
	}

	work := filepath.Join(f.Cache, "installing")
	bin := filepath.Join(work, "bin")
	// An installation that was killed has left its work behind.
	if err := errors.Join(os.RemoveAll(work), os.MkdirAll(bin, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := f.fetch(ctx, s, work, bin); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(bin, dir)
}

// lock waits until no other process is installing.
func (f Finder) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(f.Cache, 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(f.Cache, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for attempt := 0; ; attempt++ {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return func() { file.Close() }, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil {
			file.Close()
			return nil, fmt.Errorf("lock %s: %w", file.Name(), errors.Join(err, ctx.Err()))
		}
		if attempt == 0 {
			fmt.Fprintf(f.Progress, "Waiting for another installation in %s.\n", f.Cache)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// fetch fills bin, and may leave anything in work.
func (f Finder) fetch(ctx context.Context, s suite, work, bin string) error {
	what := strings.Join(s.programs, ", ")
	if micromamba, err := exec.LookPath("micromamba"); err == nil {
		fmt.Fprintf(f.Progress, "Installing %s from conda-forge with micromamba.\n", what)
		err := s.fromConda(ctx, micromamba, filepath.Join(work, "conda"), bin)
		if err == nil || ctx.Err() != nil {
			return err
		}
		fmt.Fprintf(f.Progress, "That failed: %v\n", err)
	}
	fmt.Fprintf(f.Progress, "Building %s with Go. This happens once, and takes about %s on two cores.\n", what, s.buildTime)
	return s.fromSource(ctx, filepath.Join(f.Modules, s.module), bin)
}

// fromConda keeps only the programs, which need nothing else of their environment.
func (s suite) fromConda(ctx context.Context, micromamba, root, bin string) error {
	prefix := filepath.Join(root, "env")
	cmd := exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", s.condaPackage)
	if _, err := output(cmd); err != nil {
		return err
	}
	for _, name := range s.programs {
		path := filepath.Join(bin, name)
		if err := os.Rename(filepath.Join(prefix, "bin", name), path); err != nil {
			return err
		}
		if !s.usable(ctx, path) {
			return fmt.Errorf("conda-forge's %s is too old, or does not run here", name)
		}
	}
	return nil
}

func (s suite) fromSource(ctx context.Context, module, bin string) error {
	ldflags := "-s -w"
	if s.module == kubernetesModule {
		stamp, err := kubernetesStamp(ctx, module)
		if err != nil {
			return err
		}
		ldflags += stamp
	}
	for i, name := range s.programs {
		build := goCommand(ctx, module, "build", "-buildvcs=false", "-tags", s.goTags, "-ldflags", ldflags,
			"-o", filepath.Join(bin, name), s.goPackages[i])
		if _, err := output(build); err != nil {
			return err
		}
	}
	return nil
}

// kubernetesStamp returns the linker flags without which Kubernetes calls
// itself v0.0.0, a version that kubectl rejects.
func kubernetesStamp(ctx context.Context, module string) (string, error) {
	release, err := output(goCommand(ctx, module, "list", "-m", "-f", "{{.Version}}", "k8s.io/kubernetes"))
	if err != nil {
		return "", err
	}
	v, err := version.ParseSemantic(release)
	if err != nil {
		return "", fmt.Errorf("read the version of Kubernetes in %s: %w", module, err)
	}
	var flags strings.Builder
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		fmt.Fprintf(&flags, " -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=%[3]d -X %[1]s.gitMinor=%[4]d", pkg, release, v.Major(), v.Minor())
	}
	return flags.String(), nil
}

func goCommand(ctx context.Context, module string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = module
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	return cmd
}

// output runs cmd, and puts its complaints in the error.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", filepath.Base(cmd.Path), cmd.Args[1], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(bytes.TrimSpace(stdout)), nil
}
