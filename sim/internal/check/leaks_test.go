package check

import (
	"slices"
	"testing"
	"time"

	"brine/sim/history"
)

// soaked is a load of 160 s and 20 requests a second, on a master whose worker uses what usage says, beside two other processes.
func soaked(usage func(second int) history.Usage, othersCPU func(second int) time.Duration) records {
	all := slices.Concat(one(165, history.Record{Kind: history.PhaseBegan, Name: history.PhaseDrain}), one(166, history.Record{Kind: history.Ended, Outcome: history.OK}))
	for second := 1; second <= 165; second++ {
		worker := usage(second)
		worker.PID, worker.Parent, worker.Title = 2, 1, workerTitle
		for _, u := range []history.Usage{
			{PID: 1, Title: "salt-master MainProcess", Heap: 900 << 20, Descriptors: 900}, worker,
			{PID: 3, Parent: 1, Title: "salt-master EventPublisher", CPU: othersCPU(second)},
		} {
			u.Role, u.Memory = history.RoleMaster, max(u.Memory, u.Heap)
			all = append(all, one(float64(second), history.Record{Kind: history.Sampled, Name: "master-0", Usage: &u})...)
		}
		for i := 0; i < 20 && second >= 5; i++ {
			all = append(all, submit(int64(second*20+i), "fetches", "web-0", float64(second)+float64(i)/20)...)
		}
	}
	return all
}

func soakLayout() history.Layout {
	long := layout
	long.Duration, long.Upkeep = 160*time.Second, history.Upkeep{JobRetention: 20 * time.Second, Round: 2 * time.Second}
	return long
}

func TestLeaksByProcess(t *testing.T) {
	even := func(s int) time.Duration { return time.Duration(s) * 100 * time.Millisecond }
	creeping := func(s int) time.Duration { return even(s) + time.Duration(s*s)*time.Millisecond }
	heap := func(kibibytes func(second int) int) records {
		return soaked(func(s int) history.Usage { return history.Usage{Heap: 60<<20 + int64(kibibytes(s))<<10} }, even)
	}
	held := func(count func(second int) int) records {
		return soaked(func(s int) history.Usage { return history.Usage{Descriptors: 50 + count(s)} }, even)
	}
	judgeStoriesOn(t, soakLayout(), "bounded: {resource: memory}",
		tell("4 KiB a request", fail, 3, "MWorker-default-0 of master-0 grew steadily, by at least 4.0 KiB a request", heap(func(s int) int { return 80 * s })),
		tell("the same among jumps", fail, 3, "<master leaks memory in MWorker>", heap(func(s int) int { return 80*s + 3000*(s/45) })),
		tell("jumps alone", pass, 3, "", heap(func(s int) int { return 3000 * (s / 45) })),
		tell("a buffer that fills", pass, 3, "", heap(func(s int) int { return min(80*s, 8000) })),
		tell("under the limit", pass, 3, "", heap(func(s int) int { return 20 * s })),
		tell("pages stop being shared", pass, 3, "", soaked(func(s int) history.Usage { return history.Usage{Heap: 60 << 20, Memory: int64(60+200*(s/120)) << 20} }, even)),
	)
	judgeStoriesOn(t, soakLayout(), "bounded: {resource: memory, leak: 100B, resolution: 100B}",
		tell("too few requests to tell", inconclusive, 3, "too few to show a leak of 100B", heap(func(int) int { return 0 })))
	warming, cold := soakLayout(), soakLayout()
	warming.Upkeep.WorkerWarmUp, cold.Upkeep.WorkerWarmUp = 1500, 5000
	judgeStoriesOn(t, warming, "bounded: {resource: memory}",
		tell("a long warm-up that tails off", pass, 3, "", heap(func(s int) int { return 100*min(s, 85) + 10*s })),
		tell("a leak after it", fail, 3, "<master leaks memory in MWorker>", heap(func(s int) int { return 80 * s })))
	judgeStoriesOn(t, cold, "bounded: {resource: memory}",
		tell("growth that may be either", inconclusive, 3, "tell a leak from their warm-up", heap(func(s int) int { return 80 * s })),
		tell("more than any warm-up", fail, 3, "<master leaks memory in MWorker>", heap(func(s int) int { return 200 * s })))
	judgeStoriesOn(t, soakLayout(), "bounded: {daemon: api}", tell("another daemon's", inconclusive, 0, "", heap(func(s int) int { return 80 * s })))
	judgeStoriesOn(t, soakLayout(), "bounded: {resource: descriptors}",
		tell("one in 50 requests", fail, 4, "grew steadily, by 0.0198 a request", held(func(s int) int { return s * 20 / 50 })),
		tell("levels off", pass, 4, "", held(func(s int) int { return min(s, 60) + s/110 })),
		tell("opened on first use", pass, 4, "", held(func(s int) int { return 9 * (s / 100) })),
		tell("more are under way at the end", pass, 4, "", held(func(s int) int { return 300 * (s / 120) * min(s%4, 1) })),
	)
	costing := func(own, others func(int) time.Duration) records {
		return soaked(func(s int) history.Usage { return history.Usage{CPU: own(s)} }, others)
	}
	judgeStoriesOn(t, soakLayout(), "bounded: {resource: cpu}",
		tell("even", pass, 2, "", costing(even, even)),
		tell("one process creeps", fail, 2, "CPU time of MWorker-default-0 of master-0 crept", costing(creeping, even)),
		tell("the machine slows", pass, 2, "", costing(creeping, creeping)),
	)
}

// A busy machine sends fewer requests at times, while the worker's clockwork goes on.
func TestCreepUnderAnUnevenLoad(t *testing.T) {
	uneven := func(creep float64) records {
		all := slices.Concat(one(165, history.Record{Kind: history.PhaseBegan, Name: history.PhaseDrain}), one(166, history.Record{Kind: history.Ended, Outcome: history.OK}))
		var worker, bus float64
		for second := 5; second <= 165; second++ {
			for _, u := range []history.Usage{{PID: 1, Title: "salt-master MainProcess"},
				{PID: 2, Parent: 1, Title: workerTitle, CPU: at(worker)}, {PID: 3, Parent: 1, Title: "salt-master EventPublisher", CPU: at(bus)}} {
				u.Role = history.RoleMaster
				all = append(all, one(float64(second), history.Record{Kind: history.Sampled, Name: "master-0", Usage: &u})...)
			}
			requests := 8 + second/8 + 6*(second/10%2)
			for i := range requests {
				all = append(all, submit(int64(second*40+i), "fetches", "web-0", float64(second)+float64(i)/40)...)
			}
			worker += 0.1 + float64(requests)*0.005*(1+creep*float64(second)/160)
			bus += float64(requests) * 0.001
		}
		return all
	}
	judgeStoriesOn(t, soakLayout(), "bounded: {resource: cpu}",
		tell("sound", pass, 2, "", uneven(0)),
		tell("each request comes to cost thrice as much", fail, 2, "CPU time of MWorker-default-0 of master-0 crept", uneven(2)),
	)
}

func TestRetention(t *testing.T) {
	look := func(kind history.Kind, age float64) records {
		return one(90, history.Record{Kind: kind, Count: 5, Took: at(age)})
	}
	judgeStoriesOn(t, soakLayout(), "bounded: {resource: job-cache}",
		tell("swept in time", pass, 1, "", look("jobs-cached", 23), look("jobs-evicted", 21)),
		tell("kept too long", fail, 1, "still had a job from 85.0 s before", look("jobs-cached", 85)),
		tell("the machine stood still", pass, 1, "", stall(20, 80), look("jobs-cached", 85)),
		tell("dropped too soon", fail, 1, "dropped a job within 9.0 s", look("jobs-evicted", 9)),
	)
}

func TestADaemonThatAFaultKeepsDownLeavesBoundedDecided(t *testing.T) {
	down := layout
	down.Faults = []history.Fault{{Name: "f", Kind: "minion-down"}}
	all := slices.Concat(tree("master-0", life{pid: 1, from: 1, to: 99}), tree("minion-db-0", life{pid: 2, from: 1, to: 20}))
	judgeStoriesOn(t, down, "bounded",
		tell("kept down", pass, 4, "kept the daemon down", all, cut(20, 65, history.Lost, "db-0")),
		tell("gone for no reason", inconclusive, 4, "too few", all),
	)
}
