package learn

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/roots"
	"brine/internal/wire/pack"
	"brine/scenarios"
	"brine/sim/internal/proxy"
	"brine/sim/internal/secret"
)

func treeOf(files map[string]string) *tree {
	t := &tree{names: map[string]string{}, clues: newClues(nil), sum: sha256.New()}
	for name, text := range files {
		t.add(true, "base", name, 0, []byte(text))
	}
	return t
}

func TestMembersAreToldApartByWhatTheTreeReads(t *testing.T) {
	var serials []any
	for i := range 120 {
		serials = append(serials, int64(i))
	}
	varied := value.NewMap("rack", []any{"a", "b", "c"}, "tier", []any{"gold", "tin"}, "asset", serials, "bay", serials[:60])
	members := membersOf(&scenarios.Scenario{Minions: []scenarios.Group{{Name: "web", Count: 60, VariedGrains: varied}, {Name: "db", Count: 12, VariedGrains: varied}}}, realsalt.Release{Major: 3008})
	const forAll = "base:\n  '*': [app]\n"
	for name, want := range map[string]struct {
		files  map[string]string
		kinds  int
		untold string
	}{
		"nothing":             {map[string]string{"top.sls": forAll}, 1, ""},
		"a glob":              {map[string]string{"top.sls": "base: {'db*': [a]}"}, 2, ""},
		"a grain's target":    {map[string]string{"top.sls": "base:\r\n  rack:a:\r\n    - match: grain\r\n    - a\r\n"}, 3, ""},
		"a grain in a state":  {map[string]string{"top.sls": forAll, "app.sls": "{{ grains.tier }}"}, 2, ""},
		"a templated top":     {map[string]string{"top.sls": "base:\n  '*': [{{ opts.id[:2] }}]"}, 2, ""},
		"a state reads an id": {map[string]string{"top.sls": forAll, "app.sls": "{% if grains['id'].startswith('db') %}"}, 2, ""},
		"one host's file":     {map[string]string{"top.sls": forAll, "app/files/web-7/conf": ""}, 2, ""},
		"too many":            {map[string]string{"top.sls": forAll, "app.sls": "{{ grains.bay }}"}, 1, "the grain bay"},
	} {
		kinds, untold := sortIntoKinds(members, treeOf(want.files), nil)
		if len(kinds) != want.kinds || strings.Join(untold, ", ") != want.untold {
			t.Errorf("%s: %d kinds, and not by %q", name, len(kinds), untold)
		}
	}
	pillars := map[string]pillarTraits{}
	for i, m := range members {
		pillars[m.digest] = traitsOf(m, value.NewMap("role", []string{"api", "cron"}[i%2], "password", fmt.Sprint("S3cret", i), "name", m.id), newClues(nil))
	}
	if kinds, _ := sortIntoKinds(members, treeOf(nil), pillars); len(kinds) != 2 {
		t.Errorf("an external pillar with two roles gives %d kinds", len(kinds))
	}
}

func TestAJobIsReplayedWithoutItsSecrets(t *testing.T) {
	none := roots.New(roots.Options{})
	notes := notebook{treeOf(map[string]string{"app/MARKER-1.conf": ""}), secret.InTrees(none, none, nil).With(value.NewMap("peers", "MARKER-3*"))}
	asked := func(fields ...any) request {
		load, _ := pack.Encode(value.NewMap(fields...))
		return request{Exchange: proxy.Exchange{Load: load}, fields: value.NewMap(fields...)}
	}
	states := value.NewMap("file_|-MARKER-4_|-x_|-managed", value.NewMap("result", true, "comment", strings.Repeat("MARKER-5", 100)))
	stored := notes.take(&watchedJob{returned: asked("return", states), requests: []request{
		asked("cmd", "_file_hash", "saltenv", "base", "path", "app//MARKER-1.conf"), asked("cmd", "_file_hash", "saltenv", "base", "path", "app/MARKER-2"),
		asked("cmd", "_mine_get", "tgt", "MARKER-3*"), asked("cmd", "minion_runner", "arg", "MARKER-6"),
	}})
	if text, _ := json.Marshal(stored); strings.Contains(string(text), "MARKER") || !stored.LeftOut["minion_runner"] {
		t.Errorf("it keeps %s", text)
	}
	run := stored.replay(notes.tree)
	if len(run.Steps) != 3 || run.Steps[0].Fields.Text("path") != "app/MARKER-1.conf" || run.Steps[1].Fields.Text("path") != "app/(missing)" ||
		run.Steps[2].Fields.Text("tgt") != "*" || !run.Steps[2].Last || sizeOf(run.Return)-sizeOf(states) > 4 || sizeOf(run.Return) < sizeOf(states) {
		t.Errorf("it replays %+v", run)
	}
}

func TestTracesOfFormat1OpenWhole(t *testing.T) {
	const path = "testdata/format1/traces.json"
	kept, err := readStore(path)
	if err != nil {
		t.Fatal(err)
	}
	again, _ := json.Marshal(kept)
	if text, _ := os.ReadFile(path); strings.TrimSpace(string(text)) != string(again) {
		t.Errorf("it reads as %s", again)
	}
}
