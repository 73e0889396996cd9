package check

import (
	"slices"
	"testing"

	"brine/sim/history"
)

func TestNoStuckMinion(t *testing.T) {
	probed := func(minion string, took float64, outcome history.Outcome) records {
		return one(60+took, history.Record{Kind: history.Probed, Minion: minion, Took: at(took), Outcome: outcome})
	}
	resting := func(cores float64) records {
		sample := func(when, cpu float64) records {
			return one(when, history.Record{Kind: history.Sampled, Minion: "db-0", Usage: &history.Usage{Role: history.RoleMinion, PID: 7, CPU: at(cpu)}})
		}
		return slices.Concat(sample(10, 0), one(90, history.Record{Kind: history.PhaseBegan, Name: history.PhaseQuiet}), sample(91, 50), sample(95, 50+4*cores))
	}
	starved := resting(0.1)
	starved[len(starved)-1].Usage.Waited = at(3.5)
	web := slices.Concat(probed("web-0", 1, history.OK), probed("web-1", 1, history.OK))
	judgeStories(t, "no-stuck-minion: {within: 10s}",
		tell("all answer and rest", pass, 3, "", web, probed("db-0", 9, history.OK), resting(0.2)),
		tell("silent and spinning", fail, 3, "db-0 is silent and spinning", web, probed("db-0", 10.5, history.Unknown), resting(1)),
		tell("silent and idle", fail, 3, "db-0 is silent and idle", web, probed("db-0", 10.5, history.Unknown), resting(0)),
		tell("answers, but spins", fail, 3, "uses 30% of a core", web, probed("db-0", 1, history.OK), resting(0.3)),
		tell("silent and spinning on a busy host", fail, 3, "silent-spinning", web, probed("db-0", 10.5, history.Unknown), starved),
		tell("answers, and may spin on a busy host", inconclusive, 2, "too busy", web, probed("db-0", 1, history.OK), starved),
		tell("answers too late", fail, 3, "silent", web, probed("db-0", 12, history.OK), resting(0)),
		tell("brine stalled", inconclusive, 2, "stalled", web, probed("db-0", 10.5, history.Unknown), resting(0), stall(61, 65)),
		tell("never sampled", inconclusive, 2, "not sampled", web, probed("db-0", 1, history.OK)),
		tell("one never pinged", inconclusive, 2, "never pinged", web),
	)
}

func TestBounded(t *testing.T) {
	series := func(usage func(second int) history.Usage) (all records) {
		for second := 5; second <= 65; second++ {
			u := usage(second)
			u.Role = history.RoleMaster
			all = append(all, one(float64(second), history.Record{Kind: history.Sampled, Name: "master", Usage: &u})...)
		}
		return all
	}
	level := series(func(int) history.Usage { return history.Usage{Memory: 100 << 20} })
	// As under a garbage collector, which takes memory and gives it back.
	scattered := func(mebibytes func(second int) int) records {
		return series(func(s int) history.Usage {
			return history.Usage{Memory: int64(mebibytes(s)+[]int{0, 9, -7, 3, -10, 6, -2}[s%7]) << 20}
		})
	}
	sentLate := func(due, sent float64) records {
		late := submit(1, "fetches", "web-0", due)
		late[1].At = at(sent)
		return late
	}
	stalled := func(from, to float64) records {
		return one(to, history.Record{Kind: history.Stalled, Took: at(to - from)})
	}
	judgeStories(t, "bounded",
		tell("warms up, then level", pass, 4, "", series(func(s int) history.Usage { return history.Usage{Memory: int64(min(s, 30)) << 20, Descriptors: 9} })),
		tell("one spike", pass, 4, "", series(func(s int) history.Usage { return history.Usage{Descriptors: 9 + 100*(s/65)} })),
		tell("memory leaks", fail, 4, "memory of master had grown from 135.0 MiB to 162.0 MiB", series(func(s int) history.Usage { return history.Usage{Memory: int64(100+s) << 20} })),
		tell("others stop sharing its program", pass, 4, "", series(func(s int) history.Usage {
			return history.Usage{Memory: int64(100+s) << 20, FileMemory: int64(s) << 20}
		})),
		tell("others start to share its program as it leaks", fail, 4, "memory", series(func(s int) history.Usage {
			return history.Usage{Memory: 100 << 20, FileMemory: int64(70-s) << 20}
		})),
		// It grows by 10.6% from second 35 to 65, but by 9.5% between the medians.
		tell("a leak just over the limit", inconclusive, 4, "a longer load", series(func(s int) history.Usage { return history.Usage{Memory: int64(249+s) << 20} })),
		tell("growth under the limit", pass, 4, "", series(func(s int) history.Usage { return history.Usage{Memory: int64(300+s) << 20} })),
		tell("scatter that could hide a leak", inconclusive, 4, "a longer load", scattered(func(int) int { return 50 })),
		tell("scatter that could feign a leak", inconclusive, 4, "a longer load", scattered(func(s int) int { return 50 + 7*(s/50) })),
		tell("scatter that is small beside the limit", pass, 4, "", scattered(func(int) int { return 500 })),
		tell("a leak that stands out from the scatter", fail, 4, "memory", scattered(func(s int) int { return 50 + 3*s })),
		tell("brine fell behind", inconclusive, 4, "fell behind", level, sentLate(50, 60), stalled(51, 59)),
		tell("brine caught up in the first half", pass, 4, "", level, sentLate(10, 20), stalled(11, 19)),
		tell("a send was late, but not through brine", pass, 4, "", level, sentLate(50, 60)),
		tell("descriptors leak", fail, 4, "descriptors", series(func(s int) history.Usage { return history.Usage{Descriptors: s} })),
		tell("the files of jobs under way", pass, 4, "", series(func(s int) history.Usage { return history.Usage{CacheFiles: 1 + s/50} })),
		tell("cache files appear", fail, 4, "cache-files", series(func(s int) history.Usage { return history.Usage{CacheFiles: max(s-50, 0)} })),
		tell("samples stop early", inconclusive, 0, "too few", series(func(int) history.Usage { return history.Usage{} })[:40]),
	)
}

func TestAuthBudget(t *testing.T) {
	signIns := func(from float64, count int) (all records) {
		for i := range count {
			all = append(all, one(from+float64(i), history.Record{Kind: history.SignedIn, Minion: "web-0"})...)
		}
		return all
	}
	rekeyed := func(when float64) records { return one(when, history.Record{Kind: history.Rekeyed}) }
	judgeStories(t, "auth-budget",
		tell("three", pass, 1, "", signIns(1, 5), rekeyed(10), signIns(11, 3)),
		tell("six for two rotations", pass, 1, "", rekeyed(10), signIns(11, 3), rekeyed(20), signIns(21, 3)),
		tell("four", fail, 1, "web-0 signed in for time number 4", rekeyed(10), signIns(11, 4)),
		tell("no rotation", inconclusive, 0, "", signIns(11, 9)),
	)
}

func TestAgreement(t *testing.T) {
	two := layout
	two.Masters = 2
	holds := func(master int, name string, digest history.Digest) records {
		return one(90, history.Record{Kind: history.Inventory, Master: master, Name: name, Payload: digest, Count: 2})
	}
	keys := slices.Concat(holds(0, "keys", 5), holds(1, "keys", 5))
	judgeStoriesOn(t, two, "agreement",
		tell("the same", pass, 2, "", keys, holds(0, "mine", 7), holds(1, "mine", 7)),
		tell("the mine differs", fail, 2, "masters 0 and 1 differ in their mine", keys, holds(0, "mine", 7), holds(1, "mine", 9)),
		tell("one could not be read", inconclusive, 0, "could not be read", holds(0, "keys", 5)),
	)
}
