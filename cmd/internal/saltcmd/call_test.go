package saltcmd

import (
	"fmt"
	"strings"
	"testing"

	"brine/cmd/internal/cli"
	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

func TestCallExitsAsItsManualSays(t *testing.T) {
	dir := salttest.TempDir(t)
	salttest.WriteTree(t, dir, map[string]string{
		// Nothing listens on this port.
		"minion":         fmt.Sprintf("{id: web, root_dir: %s, master: 127.0.0.1, master_port: %d, auth_timeout: 1, auth_tries: 1}", dir, salttest.Port(t)),
		"salt/fails.sls": "it: test.fail_without_changes",
		"a[1]/works.sls": "it: test.nop",
	})
	for _, c := range []struct {
		line, prints string
		code         exit.Code
	}{
		{"--local test.ping", "local:\n    True\n", 0},
		{"--grains --id other --out json", `"id": "other"`, 0},
		{"--local --out json --no-parse text test.echo text=5", `"5"`, 0},
		{"--local --file-root @/salt state.apply fails", "Result: False", 1},
		{"--local --file-root @/a[1] state.apply works", "Result: True", 0},
		{"--local --file-root @/salt --retcode-passthrough state.apply fails", "Result: False", 2},
		{"--local --retcode-passthrough test.retcode 256", "True", 1},
		{"--local file.read @/nothing", "No such file", 1},
		{"--local pkg.install vim", "'pkg.install' is not available", 255},
		{"--local", "give either a function", exit.BadInput},
		{"--local --file-root @/nothing test.ping", "nothing", exit.BadInput},
		{"--file-root @/salt test.ping", "need --local", exit.BadInput},
		{"test.ping", "master 127.0.0.1", 4},
	} {
		var printed strings.Builder
		root := cli.Root(Commands()...)
		root.SetOut(&printed)
		root.SetErr(&printed)
		root.SetArgs(append([]string{"call", "-c", dir}, strings.Fields(strings.ReplaceAll(c.line, "@", dir))...))
		if code := cli.Execute(t.Context(), root); code != c.code || !strings.Contains(printed.String(), c.prints) {
			t.Errorf("%s: exit %d, want %d and %q in:\n%s", c.line, code, c.code, c.prints, &printed)
		}
	}
}
