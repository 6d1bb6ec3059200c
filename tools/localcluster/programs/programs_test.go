package programs_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/bellows-autoscaler/bellows/tools/localcluster/programs"
)

// Scripts stand in for the installers. Each notes its call, and writes an etcd.
const (
	fakeMicromamba = `echo micromamba >>"$CALLS"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin"; printf '#!/bin/sh\necho etcd Version: 3.6.0\n' >"$2/bin/etcd"; chmod +x "$2/bin/etcd"`
	fakeGo = `echo go >>"$CALLS"
while [ "$1" != -o ]; do shift; done
echo built >"$2"`
	offline = `echo "${0##*/}" >>"$CALLS"; echo no network >&2; exit 1`
)

type machine struct {
	programs.Finder
	bin string
}

// newMachine has nothing on its PATH but the scripts.
func newMachine(t *testing.T, scripts map[string]string) machine {
	m := machine{programs.Finder{Cache: t.TempDir(), Modules: "../../programs", Progress: io.Discard}, t.TempDir()}
	for name, script := range scripts {
		header := "#!/bin/sh\nPATH='" + os.Getenv("PATH") + "'\n"
		if err := os.WriteFile(filepath.Join(m.bin, name), []byte(header+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", m.bin)
	t.Setenv("CALLS", filepath.Join(m.bin, "calls"))
	return m
}

func (m machine) calls() string {
	calls, _ := os.ReadFile(filepath.Join(m.bin, "calls")) // It is missing if there were none.
	return strings.Join(strings.Fields(string(calls)), " ")
}

func TestWhereAProgramComesFrom(t *testing.T) {
	for name, test := range map[string]struct {
		scripts map[string]string
		calls   string
	}{
		"the PATH comes first":         {map[string]string{"etcd": "echo etcd Version: 3.5.9", "micromamba": fakeMicromamba}, ""},
		"an old one is passed over":    {map[string]string{"etcd": "echo etcd Version: 3.3.25", "micromamba": fakeMicromamba}, "micromamba"},
		"a broken one is passed over":  {map[string]string{"etcd": "echo 3.5.9; exit 1", "micromamba": fakeMicromamba}, "micromamba"},
		"micromamba comes before Go":   {map[string]string{"micromamba": fakeMicromamba, "go": fakeGo}, "micromamba"},
		"Go builds without micromamba": {map[string]string{"go": fakeGo}, "go"},
		"Go builds if it fails":        {map[string]string{"micromamba": offline, "go": fakeGo}, "micromamba go"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, test.scripts)
			want := filepath.Join(m.Cache, "etcd", "etcd")
			if test.calls == "" {
				want = filepath.Join(m.bin, "etcd")
			}
			paths, err := m.Find(t.Context(), programs.Etcd)
			if err != nil || paths[programs.Etcd] != want || m.calls() != test.calls {
				t.Errorf("got %v, %v after calls %q, want %s after %q", paths, err, m.calls(), want, test.calls)
			}
		})
	}
}

func TestConcurrentCallersInstallOnce(t *testing.T) {
	m := newMachine(t, map[string]string{"micromamba": fakeMicromamba})
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			paths, err := m.Find(t.Context(), programs.Etcd)
			if _, missing := os.Stat(paths[programs.Etcd]); err != nil || missing != nil {
				t.Errorf("Find() = %v, %v: %v", paths, err, missing)
			}
		})
	}
	callers.Wait()
	if m.calls() != "micromamba" {
		t.Errorf("the calls were %q, want one", m.calls())
	}
}

func TestAFailedInstallationLeavesNothing(t *testing.T) {
	m := newMachine(t, map[string]string{"go": fakeGo + "\n" + offline})
	if _, err := m.Find(t.Context(), programs.Etcd); err == nil || !strings.Contains(err.Error(), "no network") {
		t.Errorf("got %v, want the installer's complaint", err)
	}
	if left, _ := os.ReadDir(m.Cache); len(left) != 1 || left[0].Name() != "lock" {
		t.Errorf("the cache holds %v, want only its lock", left)
	}
}
