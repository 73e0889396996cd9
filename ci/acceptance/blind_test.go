//go:build long

package acceptance

import (
	"regexp"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/result"
)

// passOverUnfinishedProcFiles mends the reader that process-cap catches out.
const passOverUnfinishedProcFiles = `
import msgpack as _msgpack

_careless_read = _read_proc_file

def _read_proc_file(path, opts):
    try:
        with open(path, "rb") as file:
            _msgpack.unpackb(file.read(), raw=True)
    except ValueError:
        return None
    return _careless_read(path, opts)
`

func TestSaltFailsARenamedScenarioAlike(t *testing.T) {
	for name, c := range map[string]struct{ release, check, cause string }{
		"process-cap":  {salttest.LTS, "no-lost-return", "no-return"},
		"stuck-minion": {"2016.3.1", "no-stuck-minion", "silent-spinning"},
	} {
		t.Run(name, func(t *testing.T) {
			text := regexp.MustCompile(`(?m)^(name|summary|source): .*\n`).ReplaceAllString(brine(t, "show", name).Stdout, "")
			r := run(t, exit.Fail, scenarioFile(t, text), "--salt", c.release)
			if found := r.check(t, c.check); r.Scenario == name || found.Verdict != result.Fail || found.Examples[0].Cause != c.cause {
				t.Errorf("got %s", r.printed)
			}
		})
	}
}

func TestSaltPassesWithTheBugPatchedOut(t *testing.T) {
	mended := salttest.Patched(t, salttest.LTS, map[string]string{"salt/utils/minion.py": passOverUnfinishedProcFiles})
	if r := run(t, exit.Pass, "process-cap", "--salt", mended); r.Target.Version != salttest.LTS || r.Faults[0].Hits == 0 {
		t.Errorf("got %s", r.printed)
	}
}
