package run

import (
	"strings"
	"testing"
	"time"

	"brine/sim/history"
	"brine/sim/internal/daemon"
)

func TestWhichDeathsEndARun(t *testing.T) {
	for story, ends := range map[string]bool{
		"minion":                           true,
		"worker wait worker":               true,
		"load worker wait worker":          true,
		"load master master":               true,
		"worker worker worker":             false,
		"worker wait progress worker":      false,
		"worker wait load worker":          false,
		"worker wait api-child":            false,
		"load minion master":               false,
		"load fault worker wait worker":    false,
		"load fault master wait master":    false,
		"worker progress worker wait load": false,
	} {
		var cause error
		w, now := newDeathWatch(2, func(err error) { cause = err }), time.Now()
		die := func(role history.Role, child string) func() {
			return func() {
				w.diedAt(now, daemon.Death{Daemon: string(role), Role: role, Child: child, Reason: "its error"})
			}
		}
		steps := map[string]func(){
			"minion": die(history.RoleMinion, ""), "master": die(history.RoleMaster, ""),
			"worker": die(history.RoleMaster, "MWorker"), "api-child": die(history.RoleAPI, "Process"),
			"load": w.loadBegan, "fault": w.faultBegan, "progress": w.progressed, "wait": func() { now = now.Add(10 * time.Second) },
		}
		for step := range strings.FieldsSeq(story) {
			steps[step]()
		}
		if (cause != nil) != ends || ends && !strings.HasSuffix(cause.Error(), "its error") {
			t.Errorf("%s: got %v", story, cause)
		}
	}
}
