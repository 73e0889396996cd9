package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/result"
)

const (
	pass         = result.Pass
	fail         = result.Fail
	inconclusive = result.Inconclusive
)

// The digests of an undamaged payload, call and return, and of anything else.
const (
	payload history.Digest = 11
	args    history.Digest = 13
	answer  history.Digest = 17
	spoiled history.Digest = 99
)

var layout = history.Layout{
	Masters: 1, Workers: 3, Duration: 60 * time.Second, Drain: 30 * time.Second,
	Groups: []history.Group{
		{Name: "web", IDs: []string{"web-0", "web-1"}, JobCap: 2},
		{Name: "db", IDs: []string{"db-0"}, Real: true},
	},
	Workloads: []history.Workload{
		{Name: "pings", Kind: "job", Group: "web", Publishes: true, Via: "client"},
		{Name: "calls", Kind: "job", Group: "web", Publishes: true, Via: "api"},
		{Name: "fetches", Kind: "file", Group: "web"},
		{Name: "renders", Kind: "pillar", Group: "web"},
		{Name: "heavy", Kind: "pillar", Group: "web", Slow: true},
		{Name: "events", Kind: "events", Group: "web"},
	},
}

type records = []history.Record

func at(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

func jidOf(id int64) string { return fmt.Sprint("J", id) }

func submit(id int64, workload, minion string, when float64) records {
	return records{
		{At: at(when), Kind: history.Planned, Submission: id, Name: workload, Minion: minion, Payload: payload, Args: args, Return: answer},
		{At: at(when), Kind: history.Sent, Submission: id},
	}
}

func done(id int64, workload string, sent, took float64, outcome history.Outcome) records {
	return records{{At: at(sent + took), Kind: history.Done, Submission: id, Name: workload, Took: at(took), Outcome: outcome, Text: "why"}}
}

// fetch is a whole request of a workload that publishes nothing.
func fetch(id int64, workload string, sent, took float64, outcome history.Outcome) records {
	return slices.Concat(submit(id, workload, "web-0", sent), done(id, workload, sent, took, outcome))
}

// fetches is count good fetches, numbered from 1000.
func fetches(count int, took float64) (all records) {
	for i := range count {
		all = append(all, fetch(int64(1000+i), "fetches", 10+float64(i)/10, took, history.OK)...)
	}
	return all
}

func published(id int64, jid string, when float64) records {
	return records{{At: at(when), Kind: history.Published, Submission: id, JID: jid}}
}

// stages is a minion's part in a job, from the receipt to the bus, cut after the first count stages.
func stages(id int64, jid, minion string, when float64, count int) records {
	all := records{
		{Kind: history.Received, Payload: payload, Args: args},
		{Kind: history.Executed},
		{Kind: history.Returned, Return: answer, Outcome: history.OK},
		{Kind: history.Acknowledged, Outcome: history.OK, Took: time.Millisecond},
		{Kind: history.OnBus, Payload: payload, Return: answer, Outcome: history.OK},
	}
	for i := range all {
		all[i].At, all[i].Submission, all[i].JID, all[i].Minion = at(when)+time.Duration(i)*time.Millisecond, id, jid, minion
	}
	return all[:count]
}

// realReturn is all that is seen of a real minion.
func realReturn(id int64, jid string, when float64) records {
	return stages(id, jid, "db-0", when, 5)[4:]
}

// job is a good job on web-0, and on web-1 one that reaches count stages.
func job(id int64, workload string, when float64, count int) records {
	return slices.Concat(submit(id, workload, "", when), published(id, jidOf(id), when+0.01),
		stages(id, jidOf(id), "web-0", when+0.02, 5), stages(id, jidOf(id), "web-1", when+0.02, count))
}

func goodJob(id int64, when float64) records {
	return slices.Concat(job(id, "pings", when, 5), done(id, "pings", when, 0.1, history.OK))
}

func one(when float64, record history.Record) records {
	record.At = at(when)
	return records{record}
}

func stall(from, to float64) records {
	return one(to, history.Record{Kind: history.Stalled, Took: at(to - from)})
}

func cut(from, to float64, outcome history.Outcome, minions ...string) records {
	return records{
		{At: at(from), Kind: history.OutageStarted, Name: "f", Minions: minions, Outcome: outcome},
		{At: at(to), Kind: history.OutageEnded, Name: "f"},
	}
}

func slowed(from, to float64, minion string) records {
	return one(from, history.Record{Kind: history.FaultHit, Outcome: history.Slowed, Took: at(to - from), Minion: minion})
}

// changed edits the last record of a kind.
func changed(all records, kind history.Kind, edit func(*history.Record)) records {
	all = slices.Clone(all)
	for i := range slices.Backward(all) {
		if all[i].Kind == kind {
			edit(&all[i])
			return all
		}
	}
	panic("no record of kind " + kind)
}

// story is a history and what a check must find in it.
type story struct {
	name     string
	verdict  result.Verdict
	examined int64
	// says must be in an example or a note.
	says  string
	parts []records
}

func tell(name string, verdict result.Verdict, examined int64, says string, parts ...records) story {
	return story{name, verdict, examined, says, parts}
}

// examine frames the records in a run whose load is from 5 s to 65 s and
// whose drain ends at 100 s, unless they end the run themselves.
func examine(t *testing.T, layout history.Layout, check string, parts ...records) (result.Check, []string) {
	t.Helper()
	checks, doubts := examineAll(t, layout, "["+check+"]", parts...)
	return checks[0], doubts
}

func examineAll(t *testing.T, layout history.Layout, checks string, parts ...records) ([]result.Check, []string) {
	t.Helper()
	scenario, err := scenarios.Parse("test", []byte(`
duration: 1s
minions: [{name: web}]
workloads: [{name: fetches, kind: any, burst: 1}, {name: pings, kind: any, burst: 1}, {name: renders, kind: any, burst: 1}]
checks: `+checks), scenarios.Kinds{Checks: Kinds(), Workloads: []scenarios.Kind{{Name: "any", New: func() any { return &struct{}{} }}}})
	if err != nil {
		t.Fatal(err)
	}
	all := slices.Concat(parts...)
	for _, id := range []string{"web-0", "web-1", "db-0"} {
		all = append(all, history.Record{At: at(1), Kind: history.MinionUp, Minion: id})
	}
	all = append(all, history.Record{At: at(5), Kind: history.PhaseBegan, Name: history.PhaseLoad})
	if !slices.ContainsFunc(all, func(r history.Record) bool { return r.Kind == history.Ended }) {
		all = append(all, history.Record{At: at(65), Kind: history.PhaseBegan, Name: history.PhaseDrain})
		all = append(all, history.Record{At: at(100), Kind: history.PhaseBegan, Name: history.PhaseStop}, history.Record{At: at(101), Kind: history.Ended, Outcome: history.OK})
	}
	slices.SortStableFunc(all, func(a, b history.Record) int { return cmp.Compare(a.At, b.At) })
	panel := NewPanel(layout, scenario.Checks)
	for i := range all {
		panel.Observe(event.Of(&all[i]))
	}
	return panel.Finish()
}

func interrupted(when float64) records {
	return one(when, history.Record{Kind: history.Ended, Outcome: history.Interrupted})
}

func judgeStories(t *testing.T, check string, stories ...story) {
	t.Helper()
	judgeStoriesOn(t, layout, check, stories...)
}

func judgeStoriesOn(t *testing.T, layout history.Layout, check string, stories ...story) {
	t.Helper()
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			found, _ := examine(t, layout, check, s.parts...)
			said := strings.Join(found.Notes, "\n")
			for _, example := range found.Examples {
				said += "\n" + example.Cause + ": " + example.Text
			}
			for signature := range found.Signatures {
				said += "\n<" + signature + ">"
			}
			if found.Verdict != s.verdict || found.Examined != s.examined || !strings.Contains(said, s.says) {
				t.Errorf("got %s over %d, saying:\n%s\nwant %s over %d, saying %q", found.Verdict, found.Examined, said, s.verdict, s.examined, s.says)
			}
		})
	}
}

func TestNoCheckPassesAnEmptyRun(t *testing.T) {
	for _, kind := range Kinds() {
		if kind.Name == "all" {
			continue
		}
		required := map[string]string{"event-count": ": {tag: a, max: 0}", "command": ": {run: true}"}
		if found, _ := examine(t, layout, kind.Name+required[kind.Name]); found.Verdict != inconclusive {
			t.Errorf("%s gave %s", kind.Name, found.Verdict)
		}
	}
}

func TestOnlyAGapThatNoFaultForcedCastsDoubt(t *testing.T) {
	gap := one(12, history.Record{Kind: history.BusGap, Took: at(2)})
	if _, doubts := examine(t, layout, "intact", gap); len(doubts) != 1 {
		t.Errorf("an unexplained gap gave %q", doubts)
	}
	if _, doubts := examine(t, layout, "intact", gap, cut(9, 12, "", "web-0")); len(doubts) != 1 {
		t.Errorf("a gap during one minion's outage gave %q", doubts)
	}
	if _, doubts := examine(t, layout, "intact", gap, cut(9, 12, "")); len(doubts) != 0 {
		t.Errorf("a gap while the master was down gave %q", doubts)
	}
}
