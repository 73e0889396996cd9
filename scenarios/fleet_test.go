package scenarios_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"brine/scenarios"
	"brine/sim"
)

func fleetOf(minions, workload string) string {
	return "duration: 1m\nchecks: [intact]\nminions: " + minions + "\nworkloads: [{kind: job, " + workload + "}]\n"
}

func saved(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheUsersOwnIDsGroupsAndPace(t *testing.T) {
	s, err := scenarios.Parse("s.yaml", []byte(fleetOf(
		`[{name: web, count: 11, ids: "web-{n:02}.ams.example.com"}, {name: db, members: [db1.fra, alice], count: 4}, {name: lb, members: [a, b]}]`,
		"minions: [DB, web], every_minion: 30s")), sim.Kinds())
	if err != nil {
		t.Fatal(err)
	}
	w := s.Workloads[0]
	ids := s.IDs(w.Minions)
	if w.Minions != "web,db" || w.Rate != 0.5 || s.Count("lb") != 2 || ids[0] != "web-00.ams.example.com" ||
		!slices.Equal(ids[10:], []string{"web-10.ams.example.com", "db1.fra", "alice", "db10001.fra", "alice0001"}) {
		t.Errorf("%q at %v: %v", w.Minions, w.Rate, ids)
	}
	if got := s.Resized(170); !slices.Equal(got, []string{"minions.lb.count=20", "minions.db.count=40", "minions.web.count=110"}) {
		t.Errorf("ten times the fleet is %v", got)
	}
}

func TestAFleetThatCannotBeIsRefused(t *testing.T) {
	for want, text := range map[string]string{
		"use members":                   fleetOf("[{name: web, ids: web.example}]", "burst: 1"),
		`the pattern gives "../0"`:      fleetOf(`[{name: web, ids: "../{n}"}]`, "burst: 1"),
		`the id "a b" must`:             fleetOf("[{name: web, members: [a b]}]", "burst: 1"),
		"web-0 is in web, and again in": fleetOf(`[{name: web}, {name: db, ids: "web-{n}"}]`, "minions: web, burst: 1"),
		`minion group "dv"`:             fleetOf("[{name: web}, {name: db}]", "minions: [web, dv], burst: 1"),
		"exactly one of":                fleetOf("[{name: web}]", "every_minion: 1m, rate: 1/s"),
	} {
		if _, err := scenarios.Parse("s.yaml", []byte(text), sim.Kinds()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAnInventoryReadsAsItIsSaved(t *testing.T) {
	const web, db = `"web1": {"os": "Rocky", "host": "web1"}`, `"db1": {"os": "Debian"}`
	static := "{" + web + ",\r\n" + db + "}\r\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(static)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	scenario := saved(t, "s.yaml", fleetOf("[{name: rest, count: 50}, {name: web, match: 'G@os:Rocky'}]", "minions: web, burst: 1"))
	for name, text := range map[string]string{
		"static": static, "BOM": "\ufeff" + static, "UTF-16": string(wide), "API": `{"return": [` + static + `]}`,
		"as it comes": "{" + db + "}\n{" + web + "}\n{\"off\": \"Minion did not return. [Not connected]\"}\nERROR: Minions returned with non-zero exit code\n",
	} {
		inventory, err := scenarios.ReadInventory(saved(t, "grains.json", text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		s, err := inventory.Load(scenario, sim.Kinds(), 4)
		if err != nil || !slices.Equal(s.IDs(""), []string{"db1", "db10001", "web1", "web10001"}) || s.Minions[1].GrainsOf(1).Text("host") != "web10001" {
			t.Errorf("%s: %v, %+v", name, err, s)
		}
	}
	for want, text := range map[string]string{"line 1 is not JSON": "web1:\n    os: Rocky\n", "grains of no minion": "{}", "by minion id": "[]", `the id "../x"`: `{"../x": {"os": "a"}}`} {
		if _, err := scenarios.ReadInventory(saved(t, "grains.json", text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAPartOfAnInventoryHasItsMix(t *testing.T) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "{\"host%d\": {\"role\": %q}}\n", i, []string{"db", "web", "web", "web", "web"}[i%5])
	}
	inventory, err := scenarios.ReadInventory(saved(t, "grains.json", text.String()))
	if err != nil {
		t.Fatal(err)
	}
	for _, total := range []int{10, 50, 1000, 2350} {
		s, err := inventory.Load("highstate", sim.Kinds(), total)
		if err != nil {
			t.Fatal(err)
		}
		databases := 0
		for i := range s.Minions[0].Count {
			if s.Minions[0].GrainsOf(i).Text("role") == "db" {
				databases++
			}
		}
		if s.Count("") != total || databases < total/5-2 || databases > total/5+2 {
			t.Errorf("%d of %d are databases, in a fleet of %d", databases, s.Count(""), total)
		}
	}
}

func TestAPatternCanHoldForOneSeries(t *testing.T) {
	for version, want := range map[string]bool{"3006.3": true, "3006.3+12.gabc": true, "3006.30": false, "3008.3": false, "": false} {
		if expression, holds := scenarios.Pattern("on 3006.3: api leaks").On(version, "tcp"); holds != want || expression != "api leaks" {
			t.Errorf("on %q: %q, %v", version, expression, holds)
		}
	}
}
