package judge

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/check"
	"brine/sim/result"
)

const second = time.Second

var header = history.Header{Layout: history.Layout{
	Masters: 1, Duration: 30 * second, Drain: second,
	Groups:    []history.Group{{Name: "web", IDs: []string{"web-0"}}},
	Workloads: []history.Workload{{Name: "fetches", Kind: "file", Group: "web", Planned: 4}},
	Faults:    []history.Fault{{Name: "slow", Kind: "slow-pillar"}},
}}

func fetch(id int64, due, took time.Duration) []history.Record {
	return []history.Record{
		{At: due, Kind: history.Planned, Submission: id, Name: "fetches", Minion: "web-0"},
		{At: due + 3*time.Millisecond, Kind: history.Sent, Submission: id},
		{At: due + took, Kind: history.Done, Submission: id, Name: "fetches", Took: took, Outcome: history.OK},
	}
}

func sample(at time.Duration, pid int, cpu time.Duration) history.Record {
	return history.Record{At: at, Kind: history.Sampled, Name: "master", Usage: &history.Usage{Role: history.RoleMaster, PID: pid, CPU: cpu, Memory: 100}}
}

func goodRun() []history.Record {
	return slices.Concat(
		[]history.Record{
			{At: 1 * second, Kind: history.PhaseBegan, Name: history.PhaseFleet},
			{At: 3 * second, Kind: history.MinionUp, Minion: "web-0"},
			{At: 4 * second, Kind: history.PhaseBegan, Name: history.PhaseLoad},
			sample(4*second, 10, second), sample(4*second, 11, second), sample(5*second, 10, 3*second), sample(6*second, 20, second),
		},
		fetch(1, 5*second, 10*time.Millisecond),
		[]history.Record{{At: 10 * second, Kind: history.FaultStarted, Name: "slow"}, {At: 11 * second, Kind: history.FaultHit, Name: "slow"}},
		fetch(2, 12*second, 5*second),
		[]history.Record{{At: 20 * second, Kind: history.FaultEnded, Name: "slow"}},
		fetch(3, 21*second, 2*second), fetch(4, 25*second, 10*time.Millisecond),
		[]history.Record{{At: 35 * second, Kind: history.Ended, Outcome: history.OK}},
	)
}

func encode(t testing.TB, records []history.Record) []byte {
	t.Helper()
	var out bytes.Buffer
	recorder, err := history.NewRecorder(&out, header)
	for _, record := range records {
		recorder.Record(record)
	}
	if err := errors.Join(err, recorder.Flush()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func judgeWith(t *testing.T, checks string, records []history.Record) *result.Result {
	t.Helper()
	scenario, err := scenarios.Parse("s", []byte("{duration: 1s, minions: [{name: web}], checks: ["+checks+"]}"), scenarios.Kinds{Checks: check.Kinds()})
	if err != nil {
		t.Fatal(err)
	}
	reader, err := history.NewReader(bytes.NewReader(encode(t, records)))
	if err != nil {
		t.Fatal(err)
	}
	r, err := History(reader, scenario.Checks)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestFigures(t *testing.T) {
	r := judgeWith(t, "error-rate", goodRun())
	window := r.Faults[0].Windows[0]
	for name, c := range map[string]struct{ got, want any }{
		"verdict":  {r.Verdict, result.Pass},
		"minions":  {r.Minions, result.Minions{Planned: 1, Ready: 1, ReadySeconds: 2}},
		"ok":       {r.Workloads[0].OK, int64(4)},
		"max":      {r.Workloads[0].Latency.Max, 5000.0},
		"p50":      {int(r.Workloads[0].Latency.P50), 10},
		"windows":  {[3]int64{window.Before.OK, window.During.OK, window.After.OK}, [3]int64{1, 1, 2}},
		"recovery": {*window.RecoverySeconds, 3.0},
		"master":   {r.Master, result.Usage{CPUSeconds: 4, PeakMemoryBytes: 200}},
		"lag":      {r.Generator.MaxLagMS, 3.0},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestASubmissionThatAFaultCatchesCountsAsDuringIt(t *testing.T) {
	records := goodRun()
	for i, record := range records {
		if record.Submission == 1 && record.Kind == history.Done {
			records[i].At, records[i].Took = 15*second, 10*second
		}
	}
	slices.SortStableFunc(records, func(a, b history.Record) int { return int(a.At - b.At) })
	if window := judgeWith(t, "error-rate", records).Faults[0].Windows[0]; window.Before.OK != 0 || window.During.OK != 2 {
		t.Errorf("got %+v", window)
	}
}

func TestDoubtsRuleOutAPassButNotAFailure(t *testing.T) {
	without := func(kind history.Kind) []history.Record {
		return slices.DeleteFunc(goodRun(), func(r history.Record) bool { return r.Kind == kind })
	}
	with := func(record history.Record) []history.Record { return append(goodRun(), record) }
	for want, records := range map[string][]history.Record{
		"never hit":            without(history.FaultHit),
		"did not come up":      without(history.MinionUp),
		"incomplete":           without(history.Ended),
		"interrupted":          with(history.Record{Kind: history.Ended, Outcome: history.Interrupted}),
		"could not be carried": with(history.Record{Kind: history.Ended, Outcome: history.Failed}),
		"no fault stopped it":  with(history.Record{Kind: history.Died, Name: "master"}),
		"cut off":              with(history.Record{Kind: history.BusGap}),
		"went wrong":           with(history.Record{Kind: history.FaultEnded, Name: "slow", Text: "not healed"}),
		"1 of the 4":           slices.DeleteFunc(goodRun(), func(r history.Record) bool { return r.Submission == 4 }),
	} {
		if r := judgeWith(t, "error-rate", records); r.Verdict != result.Inconclusive || !strings.Contains(strings.Join(r.Doubts, ";"), want) {
			t.Errorf("%s: got %s with %q", want, r.Verdict, r.Doubts)
		}
		if r := judgeWith(t, "error-rate, {latency: {max: 1s}}", records); r.Verdict != result.Fail {
			t.Errorf("%s: a proven violation gave %s", want, r.Verdict)
		}
	}
	if r := judgeWith(t, "error-rate, unique-jid", goodRun()); r.Verdict != result.Inconclusive {
		t.Errorf("a check with nothing to examine gave %s", r.Verdict)
	}
}

func FuzzHistory(f *testing.F) {
	f.Add(encode(f, goodRun()))
	var checks []scenarios.Check
	for _, kind := range check.Kinds() {
		checks = append(checks, scenarios.Check{Name: kind.Name, Options: kind.New()})
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		reader, err := history.NewReader(bytes.NewReader(data))
		if err != nil {
			return
		}
		if r, err := History(reader, checks); err == nil && r.Verdict == result.Pass && !r.Complete {
			t.Fatal("an incomplete history passed")
		}
	})
}
