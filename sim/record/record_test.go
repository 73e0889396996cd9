package record

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"brine/internal/exit"
	"brine/scenarios"
	"brine/sim"
	"brine/sim/internal/plan"
)

type object = map[string]any

// tape is what salt-run state.event would print. All that is private in it holds the word "secret".
type tape struct {
	strings.Builder
	pretty bool
	jobs   int
}

func (t *tape) event(tag string, seconds float64, data object) {
	data["_stamp"] = time.Unix(1e9, int64(seconds*1e9)).UTC().Format("2006-01-02T15:04:05.000000")
	text, _ := json.Marshal(data)
	if t.pretty {
		text, _ = json.MarshalIndent(data, "", "    ")
	}
	fmt.Fprintf(t, "%s\t%s\n", tag, text)
}

func (t *tape) job(function string, at float64, targets, size int) {
	t.jobs++
	var ids []string
	for i := range targets {
		ids = append(ids, fmt.Sprint("secret-host-", i))
	}
	t.event(fmt.Sprintf("salt/job/%d/new", t.jobs), at, object{"fun": function, "arg": []string{"secret"}, "minions": ids, "user": "secret", "tgt": "secret*"})
	for _, id := range ids {
		t.event(fmt.Sprintf("salt/job/%d/ret/%s", t.jobs, id), at+2, object{"id": id, "retcode": 0, "return": strings.Repeat("secret", size)[:size]})
	}
}

func fromText(t *testing.T, text string) (scenario []byte, notices string, err error) {
	path := filepath.Join(t.TempDir(), "events.txt")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	scenario, err = Scenario(t.Context(), Options{Events: path, Notices: &said})
	return scenario, said.String(), err
}

func (t *tape) scenario(test *testing.T) *scenarios.Scenario {
	test.Helper()
	text, _, err := fromText(test, t.String())
	if err != nil || strings.Contains(string(text), "secret") {
		test.Fatalf("%v:\n%s", err, text)
	}
	scenario, err := scenarios.Parse("recorded.yaml", text, sim.Kinds())
	if err != nil {
		test.Fatal(err)
	}
	return scenario
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

func TestArrivalsKeepTheirPatternAndNumber(t *testing.T) {
	random, clock := rand.New(rand.NewPCG(1, 1)), 0.0
	for name, c := range map[string]struct {
		jobs int
		at   func(i int) float64
		says string
	}{
		"one":     {1, func(int) float64 { return 0 }, "burst: 1,"},
		"two":     {2, func(i int) float64 { return float64(60 * i) }, "rate: 0.016667/s, at"},
		"at once": {30, func(i int) float64 { return float64(i) / 1000 }, "burst: 30, at"},
		"even":    {100, func(i int) float64 { return float64(i) / 4 }, "rate: 4/s, at"},
		"pairs":   {20, func(i int) float64 { return float64(i/2*10) + float64(i%2)/100 }, "burst: 2, every: 10s"},
		"bursts":  {100, func(i int) float64 { return float64(i/20*60) + float64(i%20)/100 }, "burst: 20, every: 1m0s"},
		"random":  {1000, func(int) float64 { clock += random.ExpFloat64(); return clock }, "arrivals: poisson"},
	} {
		var heard tape
		for i := range c.jobs {
			heard.job("cmd.run", c.at(i), 1, 10)
		}
		scenario := heard.scenario(t)
		if planned := plan.Count(1, scenario.Workloads[0]); !near(float64(planned), float64(c.jobs), 0.1) || !strings.Contains(string(scenario.YAML()), c.says) {
			t.Errorf("%s: want %d jobs and %q, got %d:\n%s", name, c.jobs, c.says, planned, scenario.YAML())
		}
	}
}

func TestSizesKeepTheirMean(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for name, size := range map[string]func() int{
		"fixed":     func() int { return 700 },
		"uniform":   func() int { return 100 + random.IntN(900) },
		"long tail": func() int { return 1 + int(200*math.Exp(1.2*random.NormFloat64())) },
		"two kinds": func() int { return []int{5, 5, 5, 3000}[random.IntN(4)] },
	} {
		var heard tape
		var want, got float64
		const jobs, draws = 300, 50_000
		for i := range jobs {
			n := size()
			want += float64(n) / jobs
			heard.job("cmd.run", float64(i), 1, n)
		}
		behaviour := heard.scenario(t).Minions[0].Behaviour["recorded.cmd_run"]
		for range draws {
			got += float64(behaviour.Size.Draw(random)) / draws
		}
		if !near(got, want, 0.1) || behaviour.Time.Draw(random) != 2*time.Second {
			t.Errorf("%s: want a mean of %.0f in 2 s, got %.0f from %+v", name, want, got, behaviour)
		}
	}
}

func TestJobsToPartOfTheFleetKeepTheirReturns(t *testing.T) {
	heard := tape{pretty: true}
	heard.job("test.ping", 0, 21, 4)
	for i := range 40 {
		heard.job("secret_module.run", float64(i), 6, 10)
	}
	scenario, jobs, returns := heard.scenario(t), int64(0), int64(0)
	for _, w := range scenario.Workloads[1:] {
		planned := plan.Count(1, w)
		if jobs += planned; !strings.HasSuffix(w.Name, "-single") {
			planned *= int64(scenario.Minions[0].Count)
		}
		returns += planned
	}
	if scenario.Minions[0].Count != 21 || !near(float64(jobs), 40, 0.1) || !near(float64(returns), 240, 0.1) {
		t.Errorf("got %d jobs and %d returns:\n%s", jobs, returns, scenario.YAML())
	}
}

func TestWhatCannotBeUsedIsCountedOrRefused(t *testing.T) {
	var heard tape
	heard.job("state.highstate", 0, 2, 1000)
	heard.event("salt/job/req/ret/secret", 1, object{"return": true})
	_, notices, err := fromText(t, "\ufeff[WARNING ] something\n"+strings.ReplaceAll(heard.String(), "\n", "\r\n")+"salt/auth\t{\"act\": \"acc")
	for _, want := range []string{"Heard 1 jobs and 2 returns, of 3 minions", "1 events that could not be read", "1 returns whose publish"} {
		if err != nil || !strings.Contains(notices, want) {
			t.Errorf("want %q, got %v and %s", want, err, notices)
		}
	}
	var idle tape
	idle.event("salt/auth", 0, object{"act": "accept", "id": "secret"})
	for text, want := range map[string]exit.Code{"": exit.BadInput, "a log\nof something": exit.BadInput, idle.String(): exit.Inconclusive} {
		if scenario, _, err := fromText(t, text); scenario != nil || exit.CodeOf(err) != want {
			t.Errorf("%q: want exit status %d, got %v", text, want, err)
		}
	}
}

func TestAStateRunTakesTheTimeThatItsStatesGive(t *testing.T) {
	var heard tape
	heard.event("salt/job/1/new", 0, object{"fun": "state.sls", "arg": []string{"secret"}, "minions": []string{"secret"}})
	heard.event("salt/job/1/ret/secret", 60, object{"retcode": 2, "return": object{"secret-a": object{"duration": 1500.0}, "secret-b": object{"duration": "500 ms"}, "c": 1}})
	if got := heard.scenario(t).Minions[0].Behaviour["state.apply"]; got.Time.Max != 2*time.Second || got.Fail != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestSchedulesAndRefreshesAreKeptAndNamesOnlyIfAsked(t *testing.T) {
	recording := &tape{}
	for turn := range 20 {
		id, at := []string{"secretweb1", "secretweb2", "secretdb1", "secretweb3"}[turn%4], float64(3*turn)
		recording.event("minion/refresh/"+id, at, object{})
		recording.event("minion/refresh/"+id, at+1, object{})
		recording.event(fmt.Sprintf("salt/job/%d/ret/%s", 100+turn, id), at+2, object{"id": id, "schedule": "secret", "fun": "state.apply", "fun_args": []any{}, "return": object{}})
	}
	recording.event("salt/job/1/new", 5, object{"fun": "secret.report", "minions": []string{"secretweb1", "secretweb2", "secretweb3"}})
	path := filepath.Join(t.TempDir(), "events.txt")
	if err := os.WriteFile(path, []byte(recording.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, keep := range []bool{false, true} {
		text, err := Scenario(t.Context(), Options{Events: path, Notices: io.Discard, KeepIDs: keep, KeepGroups: keep, KeepFunctions: keep})
		if err != nil {
			t.Fatal(err)
		}
		scenario, _ := scenarios.Parse("", text, sim.Kinds())
		sent := map[string]int64{}
		for _, w := range scenario.Workloads {
			name, _, _ := strings.Cut(w.Name, "--")
			sent[name] += plan.Count(1, w)
		}
		if sent["state-highstate-scheduled"] != 20 || sent["pillar-refreshes"] != 20 || strings.Contains(string(text), "secret") != keep {
			t.Errorf("%v in\n%s", sent, text)
		}
		if keep && (scenario.Count("secretweb") != 3 || scenario.IDs("secretdb")[0] != "secretdb1" || !strings.Contains(string(text), "function: secret.report, timeout: 30s, minions: [secretweb]")) {
			t.Errorf("the names are not all in\n%s", text)
		}
	}
}
