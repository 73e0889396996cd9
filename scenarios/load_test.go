package scenarios

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"brine/internal/exit"
	"brine/internal/py/value"
)

type fileOptions struct {
	Size Size  `yaml:"size"`
	Args []any `yaml:"args"`
}

type slowOptions struct {
	Minions GroupName     `yaml:"minions"`
	Delay   time.Duration `yaml:"delay" required:""`
}

type limitOptions struct {
	Workload WorkloadName `yaml:"workload"`
	Max      Percent      `yaml:"max"`
}

var testKinds = Kinds{
	Workloads: []Kind{{Name: "file", New: func() any { return &fileOptions{Size: 7} }}},
	Faults:    []Kind{{Name: "slow-pillar", New: func() any { return &slowOptions{} }}},
	Checks: []Kind{
		{Name: "intact", New: func() any { return &struct{}{} }},
		{Name: "error-rate", New: func() any { return &limitOptions{} }},
	},
}

const clean = `name: sample
duration: 1m30s
master:
  config: {worker_threads: 5, auto_accept: yes}
minions:
  - name: web
    count: 200
    behaviour:
      test.ping: {time: 2s, size: {median: 1KiB, p99: 9KiB}}
  - {name: db}
workloads:
  - {name: fetches, kind: file, minions: web, rate: 2/s, size: 3KiB}
faults:
  - {kind: slow-pillar, minions: db, delay: 5s, at: 2s}
checks:
  - error-rate: {workload: fetches, max: 1%}
  - intact
`

func parse(t *testing.T, text string, overrides ...string) *Scenario {
	t.Helper()
	s, err := Parse("s.yaml", []byte(text), testKinds, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestReadsValuesAndFillsDefaults(t *testing.T) {
	s := parse(t, clean)
	for name, c := range map[string]struct{ got, want any }{
		"duration": {s.Duration, 90 * time.Second},
		"drain":    {s.Drain, 30 * time.Second},
		"config":   {s.Master.Config, value.NewMap("worker_threads", 5, "auto_accept", true)},
		"db":       {s.Minions[1].IDs(), []string{"db-0"}},
		"time":     {s.Minions[0].Behaviour["test.ping"].Time, Distribution[time.Duration]{Min: 2 * time.Second, Max: 2 * time.Second}},
		"workload": {s.Workloads[0].Options, &fileOptions{Size: 3072}},
		"fault":    {s.Faults[0], Fault{"slow-pillar", "slow-pillar", 2 * time.Second, 88 * time.Second, &slowOptions{"db", 5 * time.Second}}},
		"check":    {s.Checks[0].Options, &limitOptions{"fetches", 0.01}},
	} {
		if value.Repr(c.got) != value.Repr(c.want) && !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, c.got, c.want)
		}
	}
}

func TestFilesAsPeopleSaveThemReadAsTheCleanOne(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := parse(t, clean)
	for name, text := range map[string]string{
		"CRLF":      strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":       "\ufeff" + clean,
		"UTF-16":    utf16,
		"markers":   "---\n" + clean + "...\n---\n",
		"resolved":  string(want.YAML()),
		"spellings": strings.NewReplacer("200", `"200"`, "3KiB", "3 kib", "2/s", "120/min", "kind: file", "Kind: File", "1m30s", "1.5 min", "1%", "1 %", "- intact", "- Intact:").Replace(clean),
		"merge":     strings.Replace(clean, "{name: db}", "{<<: {name: other, count: 1}, name: db}", 1),
	} {
		got := parse(t, text)
		got.resolved, got.root = want.resolved, want.root
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestMistakesGiveTheLineAndTheFix(t *testing.T) {
	bomb := "files:\n  a: &a [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		bomb += "  " + string(rune('b'+i)) + ": &" + string(rune('b'+i)) + " [" + strings.Repeat("*"+string(rune('a'+i))+", ", 10) + "]\n"
	}
	for _, c := range []struct{ old, changed, want string }{
		{"duration:", "duraton:", `line 2: the scenario: unknown key "duraton"; did you mean "duration"?`},
		{"size: 3KiB", "sise: 3KiB", `line 12: file workload: unknown key "sise"; did you mean "size"?`},
		{"kind: file", "knid: file", `line 12: workload: unknown key "knid"; did you mean "kind"?`},
		{"kind: file", "kind: fiel", `line 12: unknown workload kind "fiel"; did you mean "file"?`},
		{"- intact", "- intakt", `line 17: unknown check "intakt"; did you mean "intact"?`},
		{"workload: fetches", "workload: fetch", `line 16: unknown workload "fetch"; did you mean "fetches"?`},
		{"minions: db", "minions: bd", `line 14: unknown minion group "bd"; did you mean "db"?`},
		{"1m30s", "90", `line 2: duration: "90" has no unit; write 90s`},
		{"3KiB", "3", `line 12: size: "3" has no unit`},
		{"2/s", "2", `line 12: rate: "2" has no period`},
		{"1%", "0.01", "line 16: max: \"0.01\" is not a percentage"},
		{"count: 200", "count: 0", "line 7: count: 0 is below"},
		{"count: 200", "count: 2,000", "line 7: count: \"2,000\" is not a whole number"},
		{"count: 200", "count: 200\n    count: 3", `line 8: the key "count" is already on line 7`},
		{"{name: db}", "{name: db}\n  - {name: db}", `"db" is used twice`},
		{"{name: db}", "{name: db}\n  - {name: ../x}", "line 11: minions: name: \"../x\" must be"},
		{"{name: db}", "{name: db}\n  - {name: db-1}", "would look like those of"},
		{"{name: db}", "{name: db, kind: reel}", `did you mean "real"?`},
		{"rate: 2/s", "rate: 2/s, burst: 3", "exactly one of"},
		{"minions: web, ", "", `needs "minions", one of: web, db`},
		{"delay: 5s, ", "", `line 14: slow-pillar fault needs "delay"`},
		{"at: 2s", "at: 2m", "not before the end of the load"},
		{"median: 1KiB, ", "", "line 9: size: give one value"},
		{"name: sample", "files: {../up: x}", "plain relative path"},
		{"name: sample\n", bomb, "once aliases are expanded"},
		{"  - error-rate: {workload: fetches, max: 1%}\n  - intact\n", "", `needs "checks"`},
		{"  - intact\n", "  - intact\n---\nname: b\n", "line 19: a second document"},
		{"    count", "\tcount", "indent with spaces"},
		{clean, "", "the file is empty"},
	} {
		_, err := Parse("s.yaml", []byte(strings.Replace(clean, c.old, c.changed, 1)), testKinds)
		if exit.CodeOf(err) != exit.BadInput || !strings.HasPrefix(err.Error(), "s.yaml") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.changed, err, c.want)
		}
	}
}

func TestOverridesReachTheScenarioAndItsFile(t *testing.T) {
	s := parse(t, clean, "master.config.worker_threads=8", "minions.0.count=3", "workloads.fetches.rate=9/s",
		"checks.error-rate.max=5%", "minions.web.behaviour.test.ping.time=1s", "minions.db.grains.role=x", "faults=")
	for _, s := range []*Scenario{s, parse(t, string(s.YAML()))} {
		workers, _ := s.Master.Config.Int("worker_threads")
		if workers != 8 || s.Minions[0].Count != 3 || s.Workloads[0].Rate != 9 || s.Checks[0].Options.(*limitOptions).Max != 0.05 ||
			s.Minions[0].Behaviour["test.ping"].Time.Max != time.Second || s.Minions[1].Grains.Text("role") != "x" || len(s.Faults) != 0 {
			t.Errorf("got %+v", s)
		}
	}
	for assignment, want := range map[string]string{
		"duration":                "expected PATH=VALUE",
		"workloads.fetch.rate=1":  `did you mean "fetches"`,
		"minions.2.count=1":       "no item 2",
		"master.confg.x=1":        `as changed by a flag: master: unknown key "confg"`,
		"duration.x=1":            "single value",
		"checks.intact.limit=1s":  `unknown key "limit"`,
		"minions.web.count=heaps": "not a whole number",
	} {
		if _, err := Parse("s.yaml", []byte(clean), testKinds, assignment); exit.CodeOf(err) != exit.BadInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", assignment, err, want)
		}
	}
}

func TestALogNormalSpreadHasItsMedianAndP99(t *testing.T) {
	random, draws := rand.New(rand.NewPCG(1, 1)), make([]Size, 20000)
	for i := range draws {
		draws[i] = Distribution[Size]{Median: 1000, P99: 9000}.Draw(random)
	}
	slices.Sort(draws)
	if median, p99 := draws[10000], draws[19800]; median < 950 || median > 1050 || p99 < 8000 || p99 > 10000 {
		t.Errorf("median %d, p99 %d", median, p99)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(clean, "minions.web.count=3")
	f.Fuzz(func(t *testing.T, text, assignment string) {
		s, err := Parse("s.yaml", []byte(text), testKinds, assignment)
		if err != nil {
			return
		}
		if _, err := Parse("s.yaml", s.YAML(), testKinds); err != nil {
			t.Fatalf("the resolved file does not load: %v\n%s", err, s.YAML())
		}
	})
}
