package proc_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"brine/internal/host/proc"
	"brine/internal/host/self"
	"brine/internal/salt/realsalt/salttest"
)

// family has a child, and an orphan in a session of its own, as a Salt job is.
var family = `sleep 601 & (setsid sleep 602 &); trap '' TERM; sleep 603`

// groupFamily has an orphan that stays in the process group.
const groupFamily = `sleep 601 & (sleep 602 &); trap '' TERM HUP; sleep 603`

func start(t *testing.T, script string) *proc.Tree {
	t.Helper()
	tree, err := proc.Start(proc.Spec{Argv: []string{"sh", "-c", script}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tree.Kill)
	return tree
}

func sleepers(t *testing.T, list func() ([]proc.Process, error), stopped bool) (pids []int) {
	t.Helper()
	salttest.Eventually(t, "three sleepers", func() bool {
		processes, _ := list()
		pids = nil
		for _, process := range processes {
			if strings.HasPrefix(process.Title, "sleep 60") && process.Stopped == stopped {
				pids = append(pids, process.PID)
			}
		}
		return len(pids) == 3
	})
	return pids
}

func alive(pid int) bool {
	_, err := proc.Find(pid)
	return err == nil
}

// A binary that may not be its own watchdog still has trees, though of what stays in one process group or below it.
func TestTreesWithoutAWatchdog(t *testing.T) {
	self.Serves.Store(false)
	defer self.Serves.Store(true)
	defer func(whole string) { family = whole }(family)
	family = groupFamily
	t.Run("signals", TestFreezeThawAndStopReachTheWholeTree)
	t.Run("stop", TestStopIsCleanWhereItCanBe)
	t.Run("run", TestRun)
	t.Run("owner", func(t *testing.T) { killOwner(t, "group") })
}

func TestFreezeThawAndStopReachTheWholeTree(t *testing.T) {
	tree := start(t, family)
	pids := sleepers(t, tree.Processes, false)
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGCONT, syscall.SIGSTOP} {
		if err := tree.SignalAll(signal); err != nil {
			t.Fatal(err)
		}
		sleepers(t, tree.Processes, signal == syscall.SIGSTOP)
	}
	tree.Stop(50 * time.Millisecond)
	if slices.ContainsFunc(pids, alive) || tree.Exit().Signal != syscall.SIGKILL {
		t.Errorf("after Stop some of %v live, or the exit is %v", pids, tree.Exit())
	}
	if err := tree.Signal(syscall.SIGTERM); !errors.Is(err, os.ErrProcessDone) {
		t.Errorf("a signal to an ended tree gave %v", err)
	}
}

func TestStopIsCleanWhereItCanBe(t *testing.T) {
	tree := start(t, `trap 'exit 7' TERM; sleep 601 & sleep 602 & sleep 603 & wait`)
	sleepers(t, tree.Processes, false)
	_ = tree.SignalAll(syscall.SIGSTOP)
	if tree.Stop(salttest.Patience); tree.Exit().Code != 7 {
		t.Errorf("exit = %v", tree.Exit())
	}
}

func TestTreeDiesWithItsKilledOwner(t *testing.T) {
	if kind := os.Getenv("BRINE_TEST_OWNER"); kind != "" {
		if kind == "group" {
			self.Serves.Store(false)
			family = `sleep 601 & sleep 602 & trap '' TERM HUP; sleep 603`
		}
		tree := start(t, family)
		sleepers(t, tree.Processes, false)
		_ = tree.SignalAll(syscall.SIGSTOP)
		time.Sleep(salttest.Patience)
	}
	killOwner(t, "watchdog")
}

func killOwner(t *testing.T, kind string) {
	t.Helper()
	owner := exec.Command(os.Args[0], "-test.run=^TestTreeDiesWithItsKilledOwner$")
	owner.Env = append(os.Environ(), "BRINE_TEST_OWNER="+kind)
	owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	pids := sleepers(t, func() ([]proc.Process, error) { return proc.MeasureFrom(owner.Process.Pid) }, true)
	_ = syscall.Kill(-owner.Process.Pid, syscall.SIGKILL)
	_ = owner.Wait()
	salttest.Eventually(t, "the tree to die", func() bool { return !slices.ContainsFunc(pids, alive) })
}

func TestMeasureCountsEndedOrphans(t *testing.T) {
	tree := start(t, `(sh -c 'ulimit -t 1; while :; do :; done' &); exec sleep 600`)
	salttest.Eventually(t, "the orphan's second to be counted", func() bool {
		processes, _ := tree.Measure()
		return len(processes) == 1 && processes[0].ChildCPU > 300*time.Millisecond && processes[0].Memory > 0 && processes[0].Descriptors >= 3
	})
	tree.Kill()
	if total, err := tree.CPU(); total < 300*time.Millisecond || err != nil {
		t.Errorf("CPU after the end = %v, %v", total, err)
	}
}

func TestRun(t *testing.T) {
	var out bytes.Buffer
	log := filepath.Join(t.TempDir(), "log")
	err := proc.Run(t.Context(), proc.Spec{Argv: []string{"sh", "-c", "sleep 600 & echo $A; seq 9000 >&2; exit 3"}, Env: []string{"A=b"}, Stdout: &out, Log: log})
	if err != (proc.Exit{Code: 3}) || out.String() != "b\n" || proc.Tail(log, 2) != "8999\n9000" { //nolint:errorlint // the very value is promised
		t.Errorf("err %v, stdout %q, log %q", err, &out, proc.Tail(log, 2))
	}
	if err := proc.Run(t.Context(), proc.Spec{Argv: []string{"no-such-program"}}); !strings.Contains(fmt.Sprint(err), "not found") {
		t.Errorf("a missing program gave %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := proc.Run(ctx, proc.Spec{Argv: []string{"sleep", "600"}}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a program that outlasts its context gave %v", err)
	}
}

func TestReservedPortsDifferAndAreFree(t *testing.T) {
	// Without the reservation, 600 draws would repeat a port in all but one run of 8,000.
	seen := map[int]bool{}
	for range 600 {
		port := salttest.Port(t)
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		if err != nil || seen[port] || port >= 32768 {
			t.Fatalf("port %d: seen %v, %v", port, seen[port], err)
		}
		seen[port] = true
		_ = listener.Close()
	}
}
