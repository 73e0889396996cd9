package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/result"
)

func brine(t *testing.T, args ...string) salttest.Result {
	t.Helper()
	return salttest.Run(t, nil, append([]string{salttest.Brine(t)}, args...)...)
}

func scenarioFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// ran is a run that has ended.
type ran struct {
	*result.Result
	printed salttest.Result
	dir     string
}

func run(t *testing.T, want exit.Code, scenario string, flags ...string) ran {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "run")
	printed := brine(t, append([]string{"run", scenario, "--out", dir}, flags...)...)
	saved, err := result.Load(dir)
	if printed.Code != int(want) || err != nil {
		t.Fatalf("want exit status %d and a result (%v), got %s", want, err, printed)
	}
	return ran{saved, printed, dir}
}

func (r ran) check(t *testing.T, name string) result.Check {
	t.Helper()
	for _, c := range r.Checks {
		if c.Name == name {
			return c
		}
	}
	t.Fatalf("no check %s in %s", name, r.printed)
	return result.Check{}
}

func refused(t *testing.T, says string, args ...string) {
	t.Helper()
	if printed := brine(t, args...); printed.Code != int(exit.BadInput) || !strings.Contains(printed.Stderr, says) {
		t.Errorf("%q: want exit status 2 and %q, got %s", args, says, printed)
	}
}
