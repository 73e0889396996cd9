package check

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"brine/sim/history"
)

func TestNoStarvation(t *testing.T) {
	waited := fetch(1, "fetches", 20, 4, history.OK)
	lateSend := changed(waited, history.Sent, func(r *history.Record) { r.At = at(23.5) })
	judgeStories(t, "no-starvation: {workload: fetches, limit: 1s}",
		tell("prompt", pass, 5, "", fetches(5, 0.9), slowed(5, 60, "db-0")),
		tell("behind one slow request", fail, 1, "idle-worker: at 20.0 s, the file request of web-0 (submission 1 of fetches) waited 4.0 s", waited, slowed(19, 24, "db-0")),
		tell("behind two", fail, 1, "held only 2 of 3 workers, leaving 1 idle", waited, slowed(19, 24, "db-0"), slowed(19, 24, "db-0")),
		tell("behind as many as there are workers", fail, 1, "pool-exhausted", waited, slowed(19, 24, "db-0"), slowed(19, 24, "db-0"), slowed(19, 24, "db-0")),
		tell("behind a request declared slow", fail, 1, "idle-worker", waited, fetch(2, "heavy", 19, 5, history.OK)),
		tell("behind nothing slow", fail, 1, "overload", waited, slowed(5, 10, "db-0")),
		tell("behind a render that was slow to begin", fail, 1, "idle-worker", fetch(1, "fetches", 20, 14, history.OK), slowed(22, 34, "db-0")),
		tell("late before anything slow came", fail, 1, "overload", waited, slowed(23, 30, "db-0")),
		tell("another workload waits", pass, 1, "", fetches(1, 0.1), fetch(2, "renders", 20, 9, history.OK)),
		tell("brine sent it late", pass, 1, "", lateSend),
		tell("never answered", fail, 1, "got no good answer", submit(1, "fetches", "web-0", 20)),
		tell("brine stalled", inconclusive, 1, "stalled", fetches(1, 0.1), waited, stall(20.5, 23.9)),
		tell("brine stalled too briefly to explain it", fail, 1, "waited", waited, stall(20, 22)),
		tell("within an outage", pass, 1, "1 excused", fetches(1, 0.1), waited, cut(20.5, 23, "")),
		tell("starved before the outage", fail, 1, "waited", waited, cut(22, 23, "")),
		tell("all fail at once", inconclusive, 0, "failed at once", fetch(1, "fetches", 20, 0.1, history.Failed)),
		tell("a time-out below the limit", inconclusive, 1, "without an answer", fetches(1, 0.1), fetch(1, "fetches", 20, 0.5, history.Unknown)),
	)
	judgeStories(t, "no-starvation: {workload: pings}",
		tell("a publish and its returns", pass, 3, "", goodJob(1, 10)),
		tell("a long job is no wait", pass, 3, "", job(1, "pings", 10, 5), done(1, "pings", 10, 20, history.OK)),
		tell("a slow publish", fail, 1, "the publish", submit(1, "pings", "", 10), published(1, "J1", 13), done(1, "pings", 10, 4, history.OK)),
		tell("a slow return", fail, 3, "the return of web-1", changed(goodJob(1, 10), history.Acknowledged, func(r *history.Record) { r.Took = at(3) })),
	)
	judgeStories(t, "no-starvation: {workload: renders}",
		tell("the delayed render itself", pass, 1, "delayed the request itself", fetch(1, "renders", 10, 0.1, history.OK), fetch(2, "renders", 20, 5.1, history.OK), slowed(20, 25, "web-0")),
	)
}

func TestLatency(t *testing.T) {
	slow := func(id int64) records { return fetch(id, "fetches", 30, 3, history.OK) }
	judgeStories(t, "latency: {workload: fetches, p99: 2s}",
		tell("all within", pass, 10, "", fetches(10, 2)),
		tell("one in a hundred over", pass, 100, "", fetches(99, 1), slow(1)),
		tell("two in a hundred over", fail, 100, "2 of 100 took over 2s, and p99 allows 1", fetches(98, 1), slow(1), slow(2)),
		tell("late from the planned send", fail, 1, "took 3.0 s", changed(slow(1), history.Sent, func(r *history.Record) { r.At = at(32.9) })),
		tell("a quick time-out is not quick", fail, 1, "had no result", fetch(1, "fetches", 30, 0.5, history.Unknown)),
		tell("brine stalled", inconclusive, 1, "stalled", slow(1), stall(30, 32)),
		tell("every one failed, quickly", inconclusive, 1, "most submissions of fetches failed, so their times show little: why", fetch(1, "fetches", 30, 0.1, history.Failed)),
		tell("a few failed", pass, 10, "", fetches(9, 1), fetch(1, "fetches", 30, 0.1, history.Failed)),
		tell("a slow failure is slow", fail, 1, "took 3.0 s", fetch(1, "fetches", 30, 3, history.Failed)),
		tell("errors make up the share", inconclusive, 100, "only if", fetches(98, 1), slow(1), fetch(2, "fetches", 30, 0.1, history.Failed)),
		tell("brine shed load", inconclusive, 1, "too many", fetches(1, 1), fetch(1, "fetches", 30, 0, history.Shed)),
	)
	judgeStories(t, "latency: {p50: 100ms, max: 5s}",
		tell("each threshold counts", fail, 3, "against a p50", fetches(3, 0.2)),
		tell("each workload counts", fail, 4, "of renders for web-0 took 6.0 s, against a", fetches(3, 0.01), fetch(1, "renders", 30, 6, history.OK)),
	)
}

func TestErrorRate(t *testing.T) {
	failed := func(id int64, outcome history.Outcome) records { return fetch(id, "fetches", 30, 3, outcome) }
	judgeStories(t, "error-rate: {workload: fetches, max: 10%}",
		tell("at the limit", pass, 10, "", fetches(9, 1), failed(1, history.Failed)),
		tell("over it", fail, 10, "2 of 10 failed (20.0%)", fetches(8, 1), failed(1, history.Refused), failed(2, history.Unknown)),
		tell("a time-out that brine's stall explains", inconclusive, 1, "stalled", failed(1, history.Unknown), stall(30, 32)),
		tell("a stall explains no refusal", fail, 1, "why", failed(1, history.Refused), stall(30, 32)),
	)
}

func TestCoverageAgreesWithCounting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() span {
		from := time.Duration(random.IntN(50))
		return span{from, from + time.Duration(random.IntN(20))}
	}
	for range 300 {
		spans, asked, depth := []span{draw(), draw(), draw(), draw(), draw()}, draw(), 1+random.IntN(3)
		var want time.Duration
		for tick := asked.from; tick < asked.to; tick++ {
			open := slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return tick < s.from || tick >= s.to })
			if len(open) >= depth {
				want++
			}
		}
		if got := covered(spans, depth).within(asked); got != want {
			t.Fatalf("%v at depth %d within %v: got %d, want %d", spans, depth, asked, got, want)
		}
	}
}
