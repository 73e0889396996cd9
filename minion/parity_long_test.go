//go:build long

package minion_test

import (
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
)

func TestSaltMinionAndBrineMinionAgreeInDetail(t *testing.T) {
	w := startTwins(t)
	t.Run("refused trees", w.refusedTrees)
	t.Run("brine call", w.brineCall)
	t.Run("calls", func(t *testing.T) { w.calls(t, "calls.txt") })
}

func (w *twins) refusedTrees(t *testing.T) {
	lines := []string{"state.apply nowhere", "state.apply twice saltenv=mars"}
	for path := range smallTrees() {
		if name, bad := strings.CutPrefix(path, "bad/"); bad {
			lines = append(lines, "state.apply bad."+strings.TrimSuffix(name, ".sls"))
		}
	}
	w.refuse(t, lines...)
	// Salt goes on with an excerpt of the file, or with PyYAML's own words.
	for sls, start := range map[string]string{
		"unrenderable.jinja": "Rendering SLS 'base:unrenderable.jinja' failed: Jinja variable 'nothing' is undefined",
		"unrenderable.yaml":  "Rendering SLS 'base:unrenderable.yaml' failed: ",
	} {
		for _, minion := range []*twin{w.theirs, w.ours} {
			answer := w.ask(t, minion, "state.apply "+sls)
			if problems := answer.Strings("return"); len(problems) != 1 || !strings.HasPrefix(problems[0], start) || !value.Equal(answer.Get("retcode"), 1) {
				t.Errorf("%s on %s: %v", sls, minion.ID, answer)
			}
		}
	}
}

func (w *twins) brineCall(t *testing.T) {
	local := []string{"--local", "--file-root", w.master.FileRoot, "--pillar-root", w.master.PillarRoot}
	for _, args := range [][]string{
		{"pillar.get", "app:lookup", "unmask=True"},
		{"--retcode-passthrough", "--out", "yaml", "cmd.run", "echo a | tr a b; exit 3"},
		append(local, "--out", "json", "state.apply", "override"),
		append(local, "state.apply", "bad.cycle"),
	} {
		theirs := w.theirs.Call(t, args...)
		ours := salttest.Run(t, nil, append([]string{salttest.Brine(t), "call", "-c", w.ours.ConfigDir()}, args...)...)
		same := theirs.Stdout == ours.Stdout
		if strings.HasPrefix(theirs.Stdout, "{") {
			same = value.Equal(w.theirs.neutral("", theirs.JSON(t)), w.ours.neutral("", ours.JSON(t)))
		}
		if !same || theirs.Code != ours.Code || theirs.Stdout == "" {
			t.Errorf("%v\n salt-call: %v\nbrine call: %v", args, theirs, ours)
		}
	}
}
