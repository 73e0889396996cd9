package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/sim/history"
)

// life is a process that is sampled each second from one time to before another, and is then dead but listed for remains.
type life struct {
	pid, parent       int
	title             string
	from, to, remains int
}

func tree(daemon string, lives ...life) (all records) {
	role := history.Role(roleOf(daemon))
	for second := 1; second <= 99; second++ {
		for _, l := range lives {
			if second < l.from || second >= l.to {
				continue
			}
			usage := &history.Usage{Role: role, PID: l.pid, Parent: l.parent, Title: l.title}
			for _, child := range lives {
				if child.parent == l.pid && child.to <= second && second < child.to+child.remains {
					usage.DeadChild = child.pid
				}
			}
			all = append(all, one(float64(second), history.Record{Kind: history.Sampled, Name: daemon, Minion: minionOf(daemon), Usage: usage})...)
		}
	}
	return all
}

func minionOf(daemon string) string {
	if id, ok := strings.CutPrefix(daemon, "minion-"); ok {
		return id
	}
	return ""
}

const (
	workerTitle      = "salt-master RequestServer MWorker-default-0"
	maintenanceTitle = "salt-master Maintenance"
	managerTitle     = "salt-minion MultiMinionProcessManager MinionProcessManager"
)

func master(children ...life) records {
	return tree("master-0", append([]life{{2, 1, "salt-master MainProcess", 0, 100, 0}, {3, 2, "salt-master RequestServer ReqServer_ProcessManager", 0, 100, 0}}, children...)...)
}

func logged(when float64, daemon, text string) records {
	return one(when, history.Record{Kind: history.Logged, Name: daemon, Minion: minionOf(daemon), Text: text})
}

func trace(function, exception string) string {
	return fmt.Sprintf("Traceback (most recent call last):\n  File \"/a/salt/utils/process.py\", line 1, in run\n    go()\n"+
		"  File \"/a/salt/master.py\", line 2, in %s\n    raise it\n    ^^^^^^^^\n%s\n", function, exception)
}

func faulty(kinds ...string) history.Layout {
	with := layout
	for _, kind := range kinds {
		with.Faults = append(with.Faults, history.Fault{Name: kind, Kind: kind})
	}
	return with
}

func window(fault string, from, to float64, minion string) records {
	return records{
		{At: at(from), Kind: history.FaultStarted, Name: fault}, {At: at(from), Kind: history.FaultHit, Name: fault, Minion: minion},
		{At: at(to), Kind: history.FaultEnded, Name: fault},
	}
}

func TestHealthyProcesses(t *testing.T) {
	worker, replaced := life{4, 3, workerTitle, 0, 100, 0}, []life{{4, 3, workerTitle, 0, 30, 5}, {5, 3, workerTitle, 35, 100, 0}}
	killed := one(29.5, history.Record{Kind: history.Hindered, Link: history.LinkWorker, Outcome: history.Lost})
	minion := func(children ...life) records {
		return tree("minion-db-0", append([]life{{2, 1, "salt-minion", 0, 100, 0}}, children...)...)
	}
	renewing := layout
	renewing.Upkeep.MaintenanceLife = 40 * time.Second
	judgeStoriesOn(t, renewing, "healthy",
		tell("runners and commands come and go", pass, 1, "", master(worker, life{5, 4, workerTitle + " ProcessFunc(fun=a jid=1)", 10, 40, 20},
			life{6, 4, workerTitle, 50, 55, 9}, life{7, 2, "git", 20, 30, 9}, life{8, 2, "salt-master MainProcess", 60, 61, 0})),
		tell("a minion's jobs come and go", pass, 1, "", minion(life{3, 2, managerTitle, 0, 100, 0},
			life{4, 3, managerTitle + " ProcessPayload(jid=1)", 2, 30, 9}, life{5, 3, managerTitle, 40, 45, 9})),
		tell("one listing skips a worker", pass, 1, "", master(life{4, 3, workerTitle, 0, 30, 0}, life{4, 3, workerTitle, 31, 100, 0})),
		tell("a worker is replaced", fail, 1, "<master lost MWorker>", master(replaced...)),
		tell("a worker ends at the very end", fail, 1, "MWorker-default-0 (process 4)", master(life{4, 3, workerTitle, 0, 98, 0})),
		tell("a fault killed it", pass, 1, "a fault killed the worker", master(replaced...), killed),
		tell("one kill, two losses", fail, 1, "MWorker", master(append(replaced, life{6, 3, workerTitle, 0, 30, 0})...), killed),
		tell("a kill is no excuse for another process", fail, 1, "lost Maintenance", master(life{4, 2, maintenanceTitle, 0, 30, 0}), killed),
		tell("a child ends soon after each start", fail, 1, "<master lost Maintenance>", master(life{4, 2, maintenanceTitle, 10, 11, 9})),
		tell("a child ends before it is sampled", fail, 1, "<master lost a child>", master(life{4, 2, maintenanceTitle, 10, 10, 9})),
		tell("maintenance makes way on time", pass, 1, "as it is set to", master(life{4, 2, maintenanceTitle, 0, 42, 5})),
		tell("a minion's manager is replaced", fail, 1, "<minion lost MinionProcessManager>", minion(life{3, 2, managerTitle, 0, 30, 0}, life{4, 2, managerTitle, 40, 100, 0})),
		tell("a restart", pass, 1, "", tree("master-0", life{2, 1, "salt-master MainProcess", 0, 30, 0}, life{3, 2, maintenanceTitle, 0, 30, 0}, life{9, 8, "salt-master MainProcess", 40, 100, 0})),
		tell("without titles, a job ends", pass, 1, "", tree("master-0", life{2, 1, "salt-master", 0, 100, 0}, life{3, 2, "salt-master", 10, 30, 0})),
		tell("without titles, a worker ends", fail, 1, "lost a child", tree("master-0", life{2, 1, "salt-master", 0, 100, 0}, life{3, 2, "salt-master", 0, 30, 0})),
		tell("in a history without parents", fail, 1, "lost MWorker", tree("master-0", life{2, 0, "salt-master MainProcess", 0, 100, 0}, life{3, 0, workerTitle, 0, 30, 0})),
		tell("a daemon dies", fail, 1, "<api died>", master(), one(20, history.Record{Kind: history.Died, Name: "api-0", Text: "exit status 1; its log ends"})),
		tell("an agent is brine's own", pass, 1, "", master(), one(20, history.Record{Kind: history.Died, Name: "agent-0"})),
	)
	if found, _ := examine(t, layout, "healthy", master(replaced...)); found.Violations != 1 {
		t.Errorf("one loss counted %d times", found.Violations)
	}
}

func TestHealthyLogs(t *testing.T) {
	keyError, closed := trace("_return", "KeyError: 'out'"), trace("send", "tornado.iostream.StreamClosedError: Stream is closed")
	chain := closed + "\nDuring handling of the above exception, another exception occurred:\n\n" + keyError
	judgeStoriesOn(t, faulty("reset", "limit"), "healthy",
		tell("a warning", pass, 1, "", master(), logged(20, "master-0", "KeyError: no traceback")),
		tell("a traceback", fail, 1, "<master raised KeyError in master.py:_return>", master(), logged(20, "master-0", "Oops\n"+keyError+"more")),
		tell("in a job's process", fail, 1, "minion-db-0 logged a traceback from master.py:_return: KeyError: 'out'", master(), logged(20, "minion-db-0", "Process P:\n"+keyError)),
		tell("a panic", fail, 1, "<master raised panic in Go>", master(), logged(20, "master-0", `It broke stack="goroutine 7 [running]:\n"`)),
		tell("as the run stops", pass, 1, "", master(), logged(100.5, "master-0", closed)),
		tell("a lost connection", fail, 1, "StreamClosedError", master(), logged(20, "master-0", closed), window("reset", 30, 40, "")),
		tell("a lost connection in a fault", pass, 1, "lost touch", master(), logged(35, "master-0", closed), window("reset", 30, 40, "")),
		tell("a mistake in a fault", fail, 1, "KeyError", master(), logged(35, "master-0", chain), window("reset", 30, 40, "")),
		tell("under limits", pass, 1, "had hold", master(), logged(35, "master-0", keyError), window("limit", 30, 40, "")),
		tell("under another's limits", fail, 1, "KeyError", master(), logged(35, "master-0", keyError), window("limit", 30, 40, "db-0")),
		tell("a time-out as brine stalls", inconclusive, 1, "stalled", master(), logged(35, "master-0", trace("send", "SaltReqTimeoutError")), stall(20, 34)),
	)
	judgeStories(t, "healthy: {allow: ['master raised KeyError in master.py:_return', 'Stream .* closed']}",
		tell("allowed", pass, 1, "2 allowed: master raised KeyError in master.py:_return", master(), logged(20, "master-0", keyError+chain)),
		tell("allowed by its message", pass, 1, "allowed", master(), logged(20, "api-0", closed)),
		tell("another function", fail, 1, "_return_multi", master(), logged(20, "master-0", trace("_return_multi", "KeyError"))),
		tell("another in the same entry", fail, 1, "ValueError", master(), logged(20, "master-0", trace("f", "ValueError")+keyError)),
	)
}

func TestAllStandsForWhatTheRunGivesToExamine(t *testing.T) {
	with := faulty("reset")
	with.Workloads = append(slices.Clone(with.Workloads), history.Workload{Name: "promises", Compares: &[]string{"right-mine"}})
	crash := logged(20, "master-0", trace("f", "KeyError"))
	const others = "unique-jid pass, run-once pass, intact pass, no-lost-return pass, return-once pass, honest-answer pass, no-stuck-minion inconclusive, concurrency-cap pass, right-mine inconclusive"
	for checks, want := range map[string]string{
		"all": "healthy fail, " + others,
		"[all, healthy: {allow: [KeyError]}, error-rate]": others + ", healthy pass, error-rate pass",
		"all\nallow: [KeyError]":                          "healthy pass, " + others,
	} {
		found, _ := examineAll(t, with, checks, goodJob(1, 10), master(), crash)
		var got []string
		for _, c := range found {
			got = append(got, c.Name+" "+string(c.Verdict))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s gave %q", checks, got)
		}
	}
}

func TestLoggedErrorsCountOnlyOnRequest(t *testing.T) {
	severe := func(text string) records {
		return one(20, history.Record{Kind: history.Logged, Name: "master-0", Text: text, Outcome: history.Failed})
	}
	judgeStories(t, "healthy", tell("not asked for", pass, 1, "", master(), severe("Cannot store job 20260101")))
	judgeStories(t, "healthy: {errors: true, provoked: [wrong password]}",
		tell("an error", fail, 1, "<master logged Cannot store job _>", master(), severe("Cannot store job 20260101")),
		tell("a warning", pass, 1, "", master(), logged(20, "master-0", "Cannot store job 20260101")),
		tell("one that was meant", pass, 1, "", master(), severe("a wrong password was given")),
		tell("a time-out", pass, 1, "time-out", master(), severe("The request timed out")),
	)
}

func TestHangingUpOnAStartingMasterIsBrinesOwnDoing(t *testing.T) {
	judgeStories(t, "healthy",
		tell("as it starts", pass, 1, "hung up", master(), logged(3, "master-0", trace("f", "StreamClosedError"))),
		tell("under load", fail, 1, "StreamClosedError", master(), logged(20, "master-0", trace("f", "StreamClosedError"))),
	)
}
