package check

import (
	"slices"
	"testing"

	"brine/sim/history"
)

func TestUniqueJID(t *testing.T) {
	judgeStories(t, "unique-jid",
		tell("distinct", pass, 2, "", goodJob(1, 10), goodJob(2, 11)),
		tell("shared in the replies", fail, 2, "submission 2 of pings got jid J1, which submission 1",
			goodJob(1, 10), submit(2, "pings", "", 11), published(2, "J1", 11.1)),
		tell("shared only on the wire", fail, 2, "got jid J1",
			goodJob(1, 10), submit(2, "pings", "", 11), published(2, "J2", 11.1), stages(2, "J1", "web-0", 11.2, 1)),
		tell("one submission with two jids", pass, 1, "", goodJob(1, 10), stages(1, "other", "web-0", 15, 5)),
		tell("nothing published", inconclusive, 0, "", submit(1, "pings", "", 10)),
	)
}

func TestRunOnce(t *testing.T) {
	judgeStories(t, "run-once",
		tell("once each", pass, 2, "", goodJob(1, 10)),
		tell("a repeat that the minion dropped", pass, 2, "", goodJob(1, 10), stages(1, "J1", "web-0", 15, 1)),
		tell("a resent return", pass, 1, "", submit(1, "pings", "db-0", 10), realReturn(1, "A", 11), realReturn(1, "A", 12)),
		tell("under two jids", fail, 1, "submission 41 ran twice on web-1, as jids A and B, 5.0 s apart; the API reported only B",
			submit(41, "calls", "web-1", 10), stages(41, "A", "web-1", 10, 5), stages(41, "B", "web-1", 15, 5), published(41, "B", 15.1)),
		tell("on a real minion", fail, 1, "ran twice on db-0", submit(1, "calls", "db-0", 10), realReturn(1, "A", 11), realReturn(1, "B", 16)),
		tell("under one jid", fail, 2, "each time as jid J1", goodJob(1, 10), stages(1, "J1", "web-0", 15, 2)),
	)
}

func TestReturnOnce(t *testing.T) {
	judgeStories(t, "return-once",
		tell("once each", pass, 2, "", goodJob(1, 10)),
		tell("two jids", pass, 3, "", goodJob(1, 10), stages(1, "other", "web-0", 15, 5)),
		tell("twice", fail, 2, "web-0 for jid J1 (submission 1) was on the bus again", goodJob(1, 10), stages(1, "J1", "web-0", 15, 5)[4:]),
	)
}

func TestIntact(t *testing.T) {
	good := goodJob(1, 10)
	file := fetch(2, "fetches", 10, 1, history.OK)
	unpack := one(20, history.Record{Kind: history.Logged, Name: "db-0", Text: "Traceback\n  File x\nValueError: Unpack failed: incomplete input"})
	rejected := one(20, history.Record{Kind: history.Undecodable, Minion: "web-0", Text: "bad HMAC"})
	damage := func(when float64, minion string) records {
		return one(when, history.Record{Kind: history.FaultHit, Outcome: history.Damaged, Minion: minion})
	}
	badReturn := changed(good, history.OnBus, func(r *history.Record) { r.Return = spoiled })
	judgeStories(t, "intact",
		tell("all match", pass, 5, "", good, changed(file, history.Done, func(r *history.Record) { r.Payload = payload })),
		tell("a publish's payload", fail, 4, "publish that web-1 received has a payload that differs", changed(good, history.Received, func(r *history.Record) { r.Payload = spoiled })),
		tell("a publish's arguments", fail, 4, "function or arguments", changed(good, history.Received, func(r *history.Record) { r.Args = spoiled })),
		tell("a return", fail, 4, "differs from the return that the minion made", badReturn),
		tell("a real minion's return", fail, 1, "not the return that the function has to give", submit(1, "pings", "db-0", 10),
			changed(realReturn(1, "A", 11), history.OnBus, func(r *history.Record) { r.Return = spoiled })),
		tell("a forged return", fail, 3, "never made", job(1, "pings", 10, 0), stages(1, "J1", "web-1", 11, 5)[4:]),
		tell("a job for another", fail, 1, "did not target it", submit(1, "pings", "web-0", 10), stages(1, "J1", "web-1", 11, 1)),
		tell("metadata stripped before the reply came", fail, 1, "payload that differs", submit(1, "pings", "web-0", 10),
			one(11, history.Record{Kind: history.Received, JID: "J1", Minion: "web-0", Payload: spoiled}), published(1, "J1", 12)),
		tell("someone else's job", pass, 4, "", good, one(11, history.Record{Kind: history.Received, JID: "theirs", Minion: "web-0", Payload: spoiled})),
		tell("a file", fail, 1, "file that web-0 fetched differs", changed(file, history.Done, func(r *history.Record) { r.Payload = spoiled })),
		tell("a trimmed event", pass, 3, "1 excused: Salt trimmed", changed(badReturn, history.OnBus, func(r *history.Record) { r.Outcome = history.Trimmed })),
		tell("a logged decode error", fail, 5, "db-0 logged a decode error: ValueError: Unpack failed", good, unpack),
		tell("another logged error", pass, 4, "", good, one(20, history.Record{Kind: history.Logged, Text: "message authentication failed"})),
		tell("an undecodable message", fail, 5, "web-0 got a message that does not decode", good, rejected),
		tell("damage that was rejected", pass, 4, "1 excused", good, damage(19, "web-0"), rejected),
		tell("damage elsewhere", fail, 5, "does not decode", good, damage(19, "web-1"), damage(21, "web-0"), rejected),
		tell("damage that was accepted", fail, 4, "differs", badReturn, damage(10, "web-1")),
	)
}

func TestNoLostReturn(t *testing.T) {
	down := func(when float64) records {
		return one(when, history.Record{Kind: history.MinionDown, Minion: "web-1"})
	}
	up := func(when float64) records { return one(when, history.Record{Kind: history.MinionUp, Minion: "web-1"}) }
	realJob := func(id int64, when float64) records {
		return slices.Concat(submit(id, "pings", "db-0", when), published(id, jidOf(id), when))
	}
	judgeStories(t, "no-lost-return",
		tell("all return", pass, 2, "", goodJob(1, 10)),
		tell("never delivered", fail, 2, "not-received: at 10.0 s, submission 1 of pings (jid J1) was lost for web-1", job(1, "pings", 10, 0)),
		tell("never run", fail, 2, "not-executed", job(1, "pings", 10, 1)),
		tell("never taken", fail, 2, "not-acknowledged", job(1, "pings", 10, 3)),
		tell("taken and dropped", fail, 2, "not-on-bus", job(1, "pings", 10, 4)),
		tell("a real minion", fail, 1, "no-return", realJob(1, 10)),
		tell("a real minion that says why", fail, 1, `after the send it logged "Unpack failed"`, realJob(1, 10),
			one(10.2, history.Record{Kind: history.Logged, Minion: "db-0", Text: "Unpack failed"})),
		tell("a fault killed the job", pass, 1, "killed the job", job(1, "pings", 10, 2),
			one(10.1, history.Record{Kind: history.FaultHit, Submission: 1, Minion: "web-1", Outcome: history.Lost})),
		tell("a fault killed another job", inconclusive, 1, "still be running", job(1, "pings", 10, 2),
			one(10.1, history.Record{Kind: history.FaultHit, Submission: 2, Minion: "web-1", Outcome: history.Lost})),
		tell("a success with no job behind it", fail, 2, "not-received", submit(1, "calls", "", 10), done(1, "calls", 10, 1, history.OK)),
		tell("refused, so not accepted", inconclusive, 0, "", submit(1, "pings", "", 10), done(1, "pings", 10, 1, history.Refused)),
		tell("cut off at the publish", pass, 1, "1 excused", job(1, "pings", 10, 0), cut(9, 12, "", "web-1")),
		tell("another was cut off", fail, 2, "web-1", job(1, "pings", 10, 0), cut(9, 12, "", "web-0")),
		tell("cut off long after", fail, 2, "not-received", job(1, "pings", 10, 0), cut(20, 22, "", "web-1")),
		tell("an outage after the receipt excuses nothing", fail, 2, "not-acknowledged", job(1, "pings", 10, 3), cut(10.5, 12, "")),
		tell("killed in mid-job", pass, 1, "destroyed", job(1, "pings", 10, 2), cut(12, 13, history.Lost, "web-1")),
		tell("killed once its return was taken", fail, 2, "not-on-bus", job(1, "pings", 10, 4), cut(20, 21, history.Lost, "web-1")),
		tell("killed long after a publish that never came", fail, 2, "not-received", job(1, "pings", 10, 0), cut(60, 61, history.Lost, "web-1")),
		tell("not yet back after an outage", pass, 1, "not subscribed", cut(6, 7, ""), down(6), up(15), job(1, "pings", 10, 0)),
		tell("back after an outage", fail, 2, "not-received", cut(6, 7, ""), down(6), up(8), job(1, "pings", 10, 0)),
		tell("dropped with no fault", inconclusive, 1, "no fault explains", down(8), job(1, "pings", 10, 0)),
		tell("a real minion unheard since an outage", pass, 2, "not been heard", goodJob(9, 5.5), cut(6, 7, ""), realJob(1, 10)),
		tell("a real minion heard since", fail, 2, "no-return", cut(6, 7, ""), realJob(1, 10), realReturn(1, "J1", 11), realJob(2, 12)),
		tell("interrupted", inconclusive, 1, "ended early", job(1, "pings", 10, 3), interrupted(12)),
		tell("brine stalled through the drain", inconclusive, 1, "stalled", job(1, "pings", 60, 3), stall(61, 90)),
		tell("brine was not listening", inconclusive, 1, "not listening", job(1, "pings", 10, 4), one(11, history.Record{Kind: history.BusGap, Took: at(2)})),
	)
}

func TestHonestAnswer(t *testing.T) {
	shown := func(record history.Record) records {
		record.Kind, record.Submission = history.Shown, 1
		return one(12, record)
	}
	both := []string{"web-0", "web-1"}
	call := job(1, "calls", 10, 5)
	judgeStories(t, "honest-answer",
		tell("a full result", pass, 1, "", call, shown(history.Record{Outcome: history.OK, Minions: both, Return: answer.With(answer)})),
		tell("a stated time-out", pass, 1, "honestly", job(1, "calls", 10, 0), shown(history.Record{Outcome: history.OK, Minions: both[:1], Silent: both[1:]})),
		tell("a 500 over a job that ran", pass, 1, "honestly", call, shown(history.Record{Outcome: history.Unknown})),
		tell("a true refusal", pass, 1, "", submit(1, "calls", "", 10), shown(history.Record{Outcome: history.Refused})),
		tell("an empty success", fail, 1, "leaves out web-0, whose return for jid J1 was on the bus", call, shown(history.Record{Outcome: history.OK})),
		tell("a false refusal", fail, 1, "that nothing ran, but", call, shown(history.Record{Outcome: history.Refused})),
		tell("an invented result", fail, 1, "web-1, which never ran it", job(1, "calls", 10, 0), shown(history.Record{Outcome: history.OK, Minions: both})),
		tell("an altered result", fail, 1, "differ from the returns", call, shown(history.Record{Outcome: history.OK, Minions: both, Return: spoiled})),
		tell("garbage that JSON cannot carry", pass, 1, "", call, shown(history.Record{Outcome: history.OK, Minions: both, Return: spoiled}),
			one(10.1, history.Record{Kind: history.FaultHit, Submission: 1, JID: "J1", Outcome: history.Damaged})),
		tell("a jid that did not run", fail, 1, "ran only under others", submit(1, "calls", "web-0", 10), published(1, "B", 11), stages(1, "A", "web-0", 11, 5)),
	)
}

func TestTerminates(t *testing.T) {
	call := job(1, "calls", 10, 5)
	judgeStories(t, "terminates",
		tell("ends, if badly", pass, 1, "", call, done(1, "calls", 10, 20, history.Unknown)),
		tell("hangs", fail, 1, "the API took submission 1 of calls and had not ended 89.0 s later", call, done(1, "calls", 10, 89, history.Abandoned)),
		tell("interrupted", inconclusive, 0, "ended early", call, interrupted(12)),
		tell("brine's own client", inconclusive, 0, "", goodJob(1, 10)),
	)
}

func TestNoLostEvent(t *testing.T) {
	onBus := one(13, history.Record{Kind: history.OnBus, Submission: 1, Minion: "web-0", Payload: payload})
	judgeStories(t, "no-lost-event",
		tell("arrives after the reply", pass, 1, "", fetch(1, "events", 10, 1, history.OK), onBus),
		tell("never taken", pass, 1, "1 excused", fetch(1, "events", 10, 1, history.OK), onBus, fetch(2, "events", 10, 1, history.Unknown)),
		tell("lost", fail, 1, "took event 1 of events from web-0", fetch(1, "events", 10, 1, history.OK)),
	)
}

func TestConcurrencyCap(t *testing.T) {
	running := func(id int64, from, to float64) records {
		return slices.Concat(submit(id, "pings", "web-0", 9),
			one(from, history.Record{Kind: history.Executed, Submission: id, Minion: "web-0"}),
			one(to, history.Record{Kind: history.Returned, Submission: id, Minion: "web-0"}))
	}
	judgeStories(t, "concurrency-cap",
		tell("at the cap", pass, 3, "was 2", running(1, 10, 12), running(2, 10, 14), running(3, 12, 15)),
		tell("over it", fail, 3, "web-0 began submission 3 as its job number 3 at once, over its cap of 2", running(1, 10, 12), running(2, 10, 14), running(3, 11, 15)),
	)
	judgeStories(t, "concurrency-cap: {max: 1}", tell("a cap of the check's own", fail, 2, "cap of 1", running(1, 10, 12), running(2, 11, 14)))
}
