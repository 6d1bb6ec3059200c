package localcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/bellows-autoscaler/bellows/tools/localcluster/programs"
)

// Root returns the checkout of Bellows that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "tools", "localcluster")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the working directory is not inside a checkout of Bellows")
}

// FindPrograms returns the named programs. It installs those that are missing,
// and says so on standard error.
func FindPrograms(ctx context.Context, names ...string) (programs.Paths, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("find a folder for the cluster's programs: %w", err)
	}
	finder := programs.Finder{
		Cache:    filepath.Join(cache, "bellows", "programs"),
		Modules:  filepath.Join(root, "tools", "programs"),
		Progress: os.Stderr,
	}
	return finder.Find(ctx, names...)
}

// BuildBellows builds the checkout's bellows in dir and returns its path, so
// that a test never runs a stale one.
func BuildBellows(ctx context.Context, dir string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	path, err := filepath.Abs(filepath.Join(dir, "bellows"))
	if err != nil {
		return "", err
	}
	build := exec.CommandContext(ctx, "go", "build", "-C", root, "-o", path, "./services/cmd/bellows")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build bellows: %w\n%s", err, out)
	}
	return path, nil
}
