package managed

import (
	"io"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/scenarios"
	"brine/sim/internal/deploy"
)

func TestTheRunsFilesAreServedAndHideNoTopFile(t *testing.T) {
	prod := t.TempDir()
	salttest.WriteTree(t, prod, map[string]string{"top.sls": ""})
	for _, c := range []struct {
		given, served        []string
		environment          string
		keepsTop, keepsRoots bool
	}{
		{[]string{"roots"}, []string{"roots"}, "base", true, true},
		{[]string{"roots"}, []string{"roots"}, "prod", false, true},
		{[]string{"roots", "gitfs"}, []string{"roots", "gitfs"}, "base", false, true},
		{[]string{"gitfs"}, []string{"gitfs", "roots"}, "base", false, false},
	} {
		d := &deployment{target: &target{notices: io.Discard}, order: deploy.Order{Scenario: &scenarios.Scenario{Files: map[string]string{"top.sls": ""}}}}
		options := value.NewMap("fileserver_backend", c.given, "file_roots", value.NewMap(c.environment, []string{prod}))
		d.serveRoots(options)
		if files := d.scenarioFiles(options); len(files) > 0 != c.keepsTop || options.Has("file_roots") != c.keepsRoots || !value.Equal(options.Get("fileserver_backend"), c.served) {
			t.Errorf("%+v: got %v and %v", c, files, options)
		}
	}
}
