package acceptance

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/result"
)

func TestSaltWhoseWorkersKeepDyingEndsTheRunWithTheirError(t *testing.T) {
	salt := salttest.Patched(t, salttest.Latest, map[string]string{"salt/master.py": "MWorker.run = lambda self: 1 / 0\n"})
	r := run(t, exit.CouldNotRun, scenarioFile(t, small), "--salt", salt, "--set", "master.config.worker_threads=1")
	if !strings.Contains(r.Error, "(MWorker) keeps dying") || !strings.Contains(r.Error, "ZeroDivisionError") {
		t.Errorf("got %s", r.printed)
	}
}

func TestTheDeathOfTheOnlyMasterEndsTheLoad(t *testing.T) {
	if !proc.Observable {
		t.Skip("listing a tree's processes needs Linux")
	}
	dir := filepath.Join(t.TempDir(), "run")
	running := salttest.Start(t, nil, salttest.Brine(t), "run", scenarioFile(t, small), "--set", "duration=1h", "--set", "drain=1s", "--out", dir)
	running.Await(t, "a job to end", historyHas(dir, `"kind":"done"`))
	processes, err := running.Processes()
	if err != nil {
		t.Fatal(err)
	}
	for _, process := range processes {
		if strings.HasPrefix(process.Title, salttest.Brine(t)+" master ") {
			_ = syscall.Kill(process.PID, syscall.SIGKILL)
		}
	}
	status := running.AwaitExit(t)
	if saved, err := result.Load(dir); err != nil || status.Code == 0 || !strings.Contains(saved.Error, "no master is left") {
		t.Errorf("got %v, %v:\n%s", status, err, running.Log())
	}
}
