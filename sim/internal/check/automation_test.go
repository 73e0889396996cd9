package check

import (
	"errors"
	"slices"
	"testing"

	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/result"
)

func TestReactOnce(t *testing.T) {
	reacting := layout
	reacting.Workloads = []history.Workload{{Name: "reactions", Kind: "reaction", Group: "web", Publishes: true, Via: viaReactor, Timeout: at(30)}}
	sent := submit(1, "reactions", "web-0", 10)
	fired := slices.Concat(sent, one(10.1, history.Record{Kind: history.OnBus, Submission: 1, Minion: "web-0"}))
	judgeStoriesOn(t, reacting, "react-once",
		tell("one reaction", pass, 1, "", fired, stages(1, "J1", "web-0", 11, 5)),
		tell("none", fail, 1, "no-reaction", fired),
		tell("two", fail, 1, "repeated", fired, stages(1, "J1", "web-0", 11, 5), stages(1, "J2", "web-0", 12, 5)),
		tell("none, with the minion down", inconclusive, 0, "excused", fired, cut(10.2, 20, history.Lost, "web-0")),
		tell("an event that never came", inconclusive, 0, "", sent),
	)
}

func TestPresence(t *testing.T) {
	lists := func(when float64, ids ...string) records {
		return one(when, history.Record{Kind: "present", Minions: ids})
	}
	left := one(10, history.Record{Kind: history.MinionDown, Minion: "web-1"})
	signsIn := func(when float64) records {
		return one(when, history.Record{Kind: history.SignedIn, Minion: "web-1", Outcome: history.OK})
	}
	judgeStories(t, "presence",
		tell("all that are connected", pass, 2, "", lists(20, "web-0", "web-1")),
		tell("one left out", fail, 2, "left-out", lists(20, "web-0")),
		tell("one that has gone", fail, 2, "gone", left, lists(20, "web-0", "web-1")),
		tell("one that has only just gone", pass, 1, "", left, lists(12, "web-0", "web-1")),
		tell("one that is coming back", pass, 1, "", left, signsIn(19), lists(20, "web-0", "web-1")),
		tell("one that signed in before it went", fail, 2, "gone", signsIn(9), left, lists(20, "web-0", "web-1")),
		tell("behind a dead link", pass, 1, "", cut(9, 30, "", "web-1"), lists(20, "web-0")),
		tell("no list", inconclusive, 0, ""),
	)
}

func TestEventCount(t *testing.T) {
	watching := one(5, history.Record{Kind: "counting", Name: "a/*"})
	heard := func(tag string) records { return one(9, history.Record{Kind: "heard", Name: tag}) }
	judgeStories(t, "event-count: {tag: a/*, min: 1, max: 1}",
		tell("as many", pass, 1, "", watching, heard("a/1"), heard("b/1")),
		tell("too few", fail, 1, "too-few", watching, heard("b/1")),
		tell("too many", fail, 1, "too-many", watching, heard("a/1"), heard("a/2")),
		tell("a run that did not count them", inconclusive, 0, "did not record"),
	)
}

func TestACallerThatGivesUpOnARunningJobIsNamed(t *testing.T) {
	told := one(20, history.Record{Kind: history.Shown, Submission: 1, Outcome: history.OK, Silent: []string{"web-0"}})
	call := slices.Concat(submit(1, "calls", "web-0", 10), told)
	faulted := slices.Concat(one(9, history.Record{Kind: history.FaultStarted, Name: "f"}), one(30, history.Record{Kind: history.FaultEnded, Name: "f"}))
	judgeStories(t, "honest-answer",
		tell("running", fail, 1, "gave-up", call, stages(1, "J1", "web-0", 11, 2)),
		tell("not begun", pass, 1, "honestly", call, stages(1, "J1", "web-0", 25, 5)),
		tell("under a fault", pass, 1, "honestly", call, faulted, stages(1, "J1", "web-0", 11, 2)),
	)
}

func TestAClusterIsJudgedOnEveryBus(t *testing.T) {
	cluster := layout
	cluster.Masters, cluster.Cluster = 2, true
	onPeer := func(minion string) records {
		return one(10.5, history.Record{Kind: history.OnBus, Master: 1, Submission: 1, JID: "J1", Minion: minion, Return: answer, Outcome: history.OK})
	}
	both := slices.Concat(onPeer("web-0"), onPeer("web-1"))
	peerLost := func(when float64) records {
		return one(when, history.Record{Kind: history.OutageStarted, Name: "f", Master: 1})
	}
	lateOnPeer := func(minion string) records {
		return one(80, history.Record{Kind: history.OnBus, Master: 1, Submission: 2, JID: "J2", Minion: minion, Return: answer, Outcome: history.OK})
	}
	dropped := one(13, history.Record{Kind: history.MinionDown, Minion: "web-1"})
	judgeStoriesOn(t, cluster, "no-lost-return",
		tell("on both", pass, 2, "", goodJob(1, 10), both),
		tell("one is not passed on", fail, 2, "not-forwarded", goodJob(1, 10), onPeer("web-0")),
		tell("to a peer that is down", pass, 2, "excused", goodJob(1, 10), peerLost(6)),
		tell("a job that a peer took with it", pass, 1, "passed the job on", job(1, "pings", 10, 0), onPeer("web-0"), peerLost(13), dropped),
		tell("peers that are far behind", inconclusive, 3, "still passing on old jobs", job(1, "pings", 10, 0), onPeer("web-0"), goodJob(2, 11), lateOnPeer("web-0"), lateOnPeer("web-1")),
		tell("a peer that went long before excuses no loss", fail, 2, "not-received", job(1, "pings", 10, 0), peerLost(6)),
	)
	judgeStoriesOn(t, cluster, "return-once",
		tell("once on each", pass, 2, "", goodJob(1, 10), both),
		tell("twice on one", fail, 2, "repeated-event", goodJob(1, 10), both, onPeer("web-0")),
	)
}

func TestOnlyAClearAnswerOfACommandCounts(t *testing.T) {
	verdictOf := func(options *Command) result.Verdict {
		checks, _ := NewPanel(layout, []scenarios.Check{{Name: "command", Options: options}}).Finish()
		return checks[0].Verdict
	}
	for printed, want := range map[string]result.Verdict{
		`{"examined": 3, "violations": []}`:              pass,
		`{"examined": 3, "violations": [{"text": "x"}]}`: fail,
		`{"examined": 3, "violation": [{"text": "x"}]}`:  inconclusive,
		`{"examined": 3} {"violations": [{}]}`:           inconclusive,
		`{"examined": 3, "undecided": "dark"}`:           inconclusive,
		`{"examined": 0}`:                                inconclusive, `{}`: inconclusive, `null`: inconclusive, ``: inconclusive,
	} {
		if got := verdictOf(Command{}.Answered([]byte(printed), nil)); got != want {
			t.Errorf("%s gave %s, want %s", printed, got, want)
		}
	}
	if verdictOf(&Command{}) != inconclusive || verdictOf(Command{}.Answered([]byte(`{"examined": 3}`), errors.New("exit status 1"))) != inconclusive {
		t.Error("a command that failed or did not run must leave the check undecided")
	}
}
