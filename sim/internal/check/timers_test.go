package check

import (
	"slices"
	"testing"
	"time"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
)

// timed is the layout with timers, and with a workload of long jobs that ask for files.
func timed() history.Layout {
	l := layout
	l.Groups, l.Workloads = slices.Clone(l.Groups), slices.Clone(l.Workloads)
	for i := range l.Groups {
		l.Groups[i].JobCap = 0
		l.Groups[i].Timers = history.Timers{SignIn: at(45), Return: at(30), Request: at(180), Reconnect: at(20), KeepAlive: at(60)}
	}
	for i := range l.Workloads {
		l.Workloads[i].Timeout = at(25)
	}
	l.Workloads = append(l.Workloads, history.Workload{Name: "states", Kind: "state", Group: "web", Publishes: true, Via: "client", RunTime: at(50), MakesRequests: true})
	l.GatherTimeout, l.PublishTimeout, l.Faults = at(10), at(90), []history.Fault{{Name: "wall", Kind: halfOpenKind}}
	return l
}

func lostRequest(when float64, minion, request string) records {
	return one(when, history.Record{Kind: history.Hindered, Minion: minion, Outcome: history.Lost, Text: request})
}

func realJob(id int64, workload string, when float64) records {
	return slices.Concat(submit(id, workload, "db-0", when), published(id, jidOf(id), when))
}

func seenRunning(id int64, when float64) records {
	return one(when, history.Record{Kind: "running", Submission: id, JID: jidOf(id), Minion: "db-0"})
}

func halfOpen(from, to float64) records {
	outage := cut(from, to, "", "web-0", "web-1")
	outage[0].Name, outage[1].Name = "wall", "wall"
	return outage
}

func TestAReturnIsNotLostWhileATimerRuns(t *testing.T) {
	judgeStoriesOn(t, timed(), "no-lost-return",
		tell("a sign-in is overdue", inconclusive, 1, "raise drain, or lower auth_timeout", job(1, "pings", 60, 0), lostRequest(59, "web-1", "sign-in")),
		tell("how long would do", inconclusive, 1, "drain: 44s would", job(1, "pings", 60, 0), lostRequest(59, "web-1", "sign-in")),
		tell("that of a minion not known", inconclusive, 1, "sign-in", job(1, "pings", 60, 0), lostRequest(59, "", "sign-in")),
		tell("that of another minion", fail, 2, "not-received", job(1, "pings", 60, 0), lostRequest(59, "web-0", "sign-in")),
		tell("its timer ran out", fail, 2, "not-received", job(1, "pings", 40, 0), lostRequest(39, "web-1", "sign-in")),
		tell("it ran out as brine stalled", inconclusive, 1, "sign-in", job(1, "pings", 40, 0), lostRequest(39, "web-1", "sign-in"), stall(85, 97)),
		tell("a file holds up no ping", fail, 2, "not-received", job(1, "pings", 60, 0), lostRequest(59, "web-1", "file")),
		tell("a file holds up a state", inconclusive, 0, "request_channel_timeout", realJob(1, "states", 10), lostRequest(11, "db-0", "file")),
		tell("so does a crash", inconclusive, 0, "request_channel_timeout", realJob(1, "states", 10), cut(12, 13, "")),
		tell("a crash holds up a ping for less", fail, 1, "no-return", realJob(1, "pings", 10), cut(12, 13, "")),
		tell("returns lost in a row", inconclusive, 1, "return_retry", job(1, "pings", 30, 3), lostRequest(31, "web-1", "return"), lostRequest(60, "web-1", "return")),
		tell("the minion gave up", fail, 2, "gave up", changed(job(1, "pings", 60, 4), history.Acknowledged, func(r *history.Record) { r.Outcome = history.Unknown }), lostRequest(64, "web-1", "sign-in")),
		tell("a simulated job runs", inconclusive, 1, "still be running", job(1, "pings", 10, 2)),
		tell("a real job is to run for long", inconclusive, 0, "drain: ", realJob(1, "states", 60)),
		tell("a real job is seen to run", inconclusive, 0, "raise drain", realJob(1, "pings", 10), seenRunning(1, 98)),
		tell("it was, long ago", fail, 1, "no-return", realJob(1, "pings", 10), seenRunning(1, 50)),
		tell("a dead connection goes unnoticed", pass, 1, "had not noticed", halfOpen(6, 7), job(1, "pings", 10, 0)),
	)
	judgeStoriesOn(t, timed(), "no-lost-return: {deadline: 40s}",
		tell("in time", pass, 1, "", realJob(1, "states", 10), realReturn(1, "J1", 49)),
		tell("late", fail, 1, "past the deadline of 40s", realJob(1, "states", 10), realReturn(1, "J1", 51)),
		tell("late through a stall", inconclusive, 0, "stalled", realJob(1, "states", 10), realReturn(1, "J1", 51), stall(20, 25)),
		tell("whatever is running", fail, 1, "no-return", realJob(1, "states", 10), cut(12, 13, ""), seenRunning(1, 98)),
		tell("not yet due", inconclusive, 0, "own limit", realJob(1, "states", 64)),
	)
}

func TestACallIsNotHungWhileATimerRuns(t *testing.T) {
	abandoned := func(sent float64, stages int) records {
		return slices.Concat(job(1, "calls", sent, stages), done(1, "calls", sent, 96-sent, history.Abandoned))
	}
	judgeStoriesOn(t, timed(), "terminates",
		tell("it waits for a silent minion", inconclusive, 0, "gather_job_timeout", abandoned(60, 0)),
		tell("it should have given up", fail, 1, "hung", abandoned(40, 0)),
		tell("the job runs", inconclusive, 0, "still be running", abandoned(10, 2)),
		tell("its master went away", inconclusive, 0, "publish_timeout", abandoned(10, 0), cut(11, 12, "")),
	)
}

func TestWhatTheDrainCutsShortIsNeitherSlowNorAnError(t *testing.T) {
	abandoned := func(sent float64) records { return fetch(1, "fetches", sent, 70-sent, history.Abandoned) }
	judgeStoriesOn(t, timed(), "latency: {max: 20s}",
		tell("it might have been in time", inconclusive, 1, "raise drain", abandoned(60)),
		tell("it was late already", fail, 1, "had no result", abandoned(45)),
	)
	judgeStoriesOn(t, timed(), "error-rate: {max: 10%}",
		tell("it had time left", inconclusive, 1, "the workload's timeout", abandoned(60)),
		tell("it would not have mattered", pass, 10, "", abandoned(60), fetches(9, 1)),
		tell("it outlasted its timeout", fail, 1, "abandoned", abandoned(30)),
	)
}

// pinged has web-1 answer at once, and each of the others after so many seconds, or if that is negative not within them.
func pinged(web0, db0 float64) (all records) {
	for id, took := range map[string]float64{"web-0": web0, "web-1": 1, "db-0": db0} {
		outcome := history.OK
		if took < 0 {
			took, outcome = -took, history.Unknown
		}
		all = append(all, one(60+took, history.Record{Kind: history.Probed, Minion: id, Took: at(took), Outcome: outcome})...)
	}
	return all
}

// using samples a process of db-0 over a part of the quiet phase, which begins at 95 s.
func using(pid int, cores, from, to float64) records {
	sample := func(when, cpu float64) records {
		return one(when, history.Record{Kind: history.Sampled, Minion: "db-0", Usage: &history.Usage{Role: history.RoleMinion, PID: pid, CPU: at(cpu)}})
	}
	return slices.Concat(one(95, history.Record{Kind: history.PhaseBegan, Name: history.PhaseQuiet}), sample(from, 0), sample(to, cores*(to-from)))
}

func TestAMinionIsNotStuckWhileATimerOrAJobRuns(t *testing.T) {
	idle, signIn := using(7, 0, 95, 99), lostRequest(58, "web-0", "sign-in")
	judgeStoriesOn(t, timed(), "no-stuck-minion",
		tell("it waits on a sign-in", inconclusive, 2, "within: 48s would", idle, signIn, pinged(-31, 1)),
		tell("and then answers", pass, 3, "own timers", idle, signIn, pinged(34, 1)),
		tell("late for no reason", fail, 3, "silent", idle, pinged(34, 1)),
		tell("its timer ran out", fail, 3, "silent", idle, lostRequest(30, "web-0", "sign-in"), pinged(-31, 1)),
		tell("it waits for its keepalive", inconclusive, 2, "tcp_keepalive_idle", idle, halfOpen(50, 60), pinged(-36, 1)),
		tell("a job's process ends", pass, 3, "", idle, using(8, 1, 95, 97), pinged(1, 1)),
		tell("a job returns meanwhile", inconclusive, 2, "still had jobs", using(8, 1, 95, 99), realJob(1, "pings", 10), realReturn(1, "J1", 97), pinged(1, 1)),
		tell("a job goes on", inconclusive, 2, "still had jobs", using(8, 1, 95, 99), realJob(1, "pings", 10), seenRunning(1, 93), pinged(1, 1)),
		tell("a job was lost long ago", fail, 3, "spinning", using(8, 1, 95, 99), realJob(1, "pings", 10), pinged(1, 1)),
		tell("its ping may wait behind jobs", inconclusive, 2, "still be running", idle, realJob(1, "pings", 10), seenRunning(1, 89), pinged(1, -31)),
	)
	judgeStoriesOn(t, timed(), "no-stuck-minion: {within: 10s}",
		tell("a timer made it miss the limit", inconclusive, 2, "raise within", idle, signIn, pinged(34, 1)),
		tell("the limit is for the keepalive too", fail, 3, "silent", idle, halfOpen(50, 60), pinged(-36, 1)),
	)
}

func TestARunWaitsLongerOnlyWhereThatCanDecide(t *testing.T) {
	for name, c := range map[string]struct {
		history records
		until   float64
	}{
		"a sign-in":                   {slices.Concat(job(1, "pings", 60, 0), lostRequest(59, "web-1", "sign-in")), 109},
		"a job that runs":             {job(1, "pings", 60, 2), 100},
		"a job that is held too long": {slices.Concat(job(1, "states", 10, 2), lostRequest(60, "web-1", "file")), 0},
		"a job that was destroyed":    {slices.Concat(job(1, "pings", 60, 0), cut(59, 61, "", "web-1")), 0},
		"a loss is proven already":    {slices.Concat(job(1, "pings", 10, 4), job(2, "pings", 60, 2)), 0},
	} {
		panel := NewPanel(timed(), []scenarios.Check{{Name: "no-lost-return", Options: &noLostReturn{}}})
		up := one(1, history.Record{Kind: history.MinionUp, Minion: "web-1"})
		for _, record := range slices.Concat(up, c.history, one(65, history.Record{Kind: history.PhaseBegan, Name: history.PhaseDrain})) {
			panel.Observe(event.Of(&record))
		}
		if got := panel.Overtime(Drain, at(95), at(215)); got.Until.Round(time.Second) != at(c.until) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
