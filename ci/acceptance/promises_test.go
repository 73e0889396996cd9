package acceptance

import (
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

func TestTheBuiltInDaemonsKeepEveryPromise(t *testing.T) {
	salttest.SkipIfShort(t, "takes over half a minute")
	t.Parallel()
	if r := run(t, exit.Pass, "everything"); r.check(t, "right-targets").Examined == 0 {
		t.Errorf("got %s", r.printed)
	}
}

func TestSaltWhoseCommandNeverEndsFailsTerminates(t *testing.T) {
	salttest.Install(t, "2016.3.1")
	t.Parallel()
	if r := run(t, exit.Fail, "endless-find-job", "--salt", "2016.3.1"); r.check(t, "terminates").Causes["hung"] != 1 {
		t.Errorf("got %s", r.printed)
	}
}
