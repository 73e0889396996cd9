package realsalt_test

import (
	"strings"
	"testing"

	"brine/internal/salt/realsalt/salttest"
)

func TestSaltIsInstalledAsItShips(t *testing.T) {
	t.Parallel()
	// The versions are those in each release's lock file.
	for release, want := range map[string]struct{ python, pyzmq string }{salttest.Latest: {"3.14.", "27.1.0"}, salttest.LTS: {"3.10.", "23.2.0"}} {
		if install := salttest.Install(t, release); !strings.HasPrefix(install.Versions.Python, want.python) || install.Versions.PyZMQ != want.pyzmq {
			t.Errorf("%s has %+v, not %+v: %q", release, install.Versions, want, install.Differences)
		}
	}
}

func TestSaltOf2016ServesCherryPy(t *testing.T) {
	t.Parallel()
	master := salttest.StartMaster(t, "2016.3.1", salttest.MasterOptions{API: "cherrypy"})
	if log := master.API.Log(); strings.Contains(log, "Traceback") {
		t.Error(log)
	}
}
