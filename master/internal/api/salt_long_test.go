//go:build long

package api

import "brine/internal/salt/realsalt/salttest"

func init() {
	startMinion = (*salttest.Minion).Start
	execLines = append(execLines, [][]string{
		{"mute", "test.ping", "--timeout=1", "--summary"},
		{"nobody", "test.ping"},
		{"-E", "w.b", "test.ping", "--async"},
		{"-G", "id:web", "test.echo", "a", "--static", "--out=yaml", "--eauth=file", "--username=admin", "--password=secret"},
	}...)
}
