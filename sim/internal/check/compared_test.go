package check

import (
	"slices"
	"strings"
	"testing"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/result"
)

func TestADifferenceFailsOnlyWhereBrineCannotHaveCausedIt(t *testing.T) {
	for name, c := range map[string]struct {
		observed string
		outcome  history.Outcome
		before   records
		want     result.Verdict
	}{
		"the same":                  {"'right'", history.OK, nil, pass},
		"another answer":            {"'wrong'", history.OK, nil, fail},
		"another despite a stall":   {"'wrong'", history.OK, stall(21, 29), fail},
		"none, after a whole wait":  {"None", history.Unknown, nil, fail},
		"none, while brine stalled": {"None", history.Unknown, stall(21, 29), inconclusive},
		"under a fault":             {"'wrong'", history.OK, one(9, history.Record{Kind: history.FaultStarted}), inconclusive},
		"with the bus unheard":      {"None", history.OK, one(25, history.Record{Kind: history.BusGap, Took: at(1)}), inconclusive},
	} {
		panel := NewPanel(layout, []scenarios.Check{{Name: "right-mine", Options: &compared{}}})
		for i := range c.before {
			panel.Observe(event.Of(&c.before[i]))
		}
		comparison := &event.Compared{Check: "right-mine", What: "the mine", Expected: "'right'", Observed: c.observed, Took: at(10), Outcome: c.outcome}
		comparison.At = at(30)
		panel.Observe(comparison)
		checks, _ := panel.Finish()
		if found := checks[0]; found.Verdict != c.want || (c.want == fail && !strings.Contains(found.Examples[0].Text, "should be 'right'")) {
			t.Errorf("%s: got %+v", name, found)
		}
	}
}

func TestARealMinionsLedgerShowsASecondRun(t *testing.T) {
	daemons := layout
	daemons.Workloads = []history.Workload{{Name: "pings", Kind: "job", Group: "db", Publishes: true, Via: "client"}}
	sent := slices.Concat(submit(1, "pings", "", 10), published(1, "J1", 10.1), realReturn(1, "J1", 12))
	noted := one(11, history.Record{Kind: history.Executed, Submission: 1, Minion: "db-0"})
	judgeStoriesOn(t, daemons, "run-once", tell("once", pass, 1, "", sent, noted), tell("twice", fail, 1, "own ledger", sent, noted, noted))
}

func TestWhatWaitedForAListenerThatWasCutOffIsNotLost(t *testing.T) {
	cutOff := one(50, history.Record{Kind: history.BusGap, Took: at(0.02)})
	judgeStories(t, "no-lost-return",
		tell("nothing later was heard", inconclusive, 1, becauseBusGap, job(1, "pings", 10, 4), cutOff),
		tell("a later job was", fail, 4, "not-on-bus", job(1, "pings", 10, 4), goodJob(2, 20), cutOff),
	)
}

func TestAJobSealedWithAKeyThatCameAndWentIsExcused(t *testing.T) {
	rekeyed := func(when float64) records { return one(when, history.Record{Kind: history.Rekeyed}) }
	signedIn := func(when float64) records { return one(when, history.Record{Kind: history.SignedIn, Minion: "web-1"}) }
	unread := slices.Concat(job(1, "pings", 20, 0), signedIn(20.2), one(20.3, history.Record{Kind: history.Undecodable, Minion: "web-1"}))
	for check, examined := range map[string]int64{"no-lost-return": 1, "intact": 2} {
		judgeStories(t, check,
			tell("two changes", pass, examined, becauseKeyMissed, rekeyed(10), rekeyed(20.1), unread),
			tell("one", fail, examined+1, "web-1", rekeyed(10), unread),
			tell("it had the key between", fail, examined+1, "web-1", rekeyed(10), signedIn(11), rekeyed(20.1), unread),
		)
	}
}

func TestAJobThatHasSettledStillShowsALateCopy(t *testing.T) {
	settled := slices.Concat(goodJob(1, 10), goodJob(2, 40))
	again := one(50, history.Record{Kind: history.Executed, Submission: 1, Minion: "web-1", JID: settled[2].JID})
	judgeStories(t, "run-once", tell("no copy", pass, 4, "", settled), tell("a copy", fail, 4, "twice on web-1", settled, again))
	judgeStories(t, "no-lost-return", tell("all came", pass, 4, "", settled, again))
}
