package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/history"
	"brine/sim/result"
)

func TestPayloadsCountTowardsWhatARunNeeds(t *testing.T) {
	printed := brine(t, "run", scenarioFile(t, small), "--minions", "50000", "--set", "workloads.pings.size=30MB", "--out", filepath.Join(t.TempDir(), "run"))
	if printed.Code != int(exit.CouldNotRun) || !strings.Contains(printed.Stderr, "TiB of memory") {
		t.Errorf("got %s", printed)
	}
}

func TestALoadThatBrineCannotKeepUpWithEnds(t *testing.T) {
	r := run(t, exit.Inconclusive, scenarioFile(t, `duration: 4s
minions: [{name: web}]
workloads: [{kind: events, rate: 1000000/s}]
checks: [no-lost-event]
`))
	if !strings.Contains(strings.Join(r.Doubts, "\n"), "could not keep up") {
		t.Errorf("got %s", r.printed)
	}
}

func TestARunOutlivesTheReaderOfItsOutput(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	printed := salttest.Run(t, nil, "sh", "-c", `"$@" 2>&1 | true`, "sh", salttest.Brine(t), "run", scenarioFile(t, small), "--set", "duration=6s", "--out", dir)
	if saved, err := result.Load(dir); err != nil || saved.Verdict != result.Pass {
		t.Errorf("got %+v, %v and %s", saved, err, printed)
	}
}

// A pipe that is never written to stands for a file that takes long to read.
func TestCommandsThatOnlyReadHeedSignals(t *testing.T) {
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{history.FileName: ""})
	pipe := filepath.Join(dir, "scenario.yaml")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for signal, args := range map[syscall.Signal][]string{syscall.SIGINT: {"validate", pipe}, syscall.SIGTERM: {"report", dir}} {
		running := salttest.Start(t, nil, append([]string{salttest.Brine(t)}, args...)...)
		writer, err := os.OpenFile(pipe, os.O_WRONLY, 0) // This waits for the reader.
		if err != nil {
			t.Fatal(err)
		}
		if err := running.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if status := running.AwaitExit(t); status.Code != int(exit.Inconclusive) || !strings.Contains(running.Log(), "interrupted") {
			t.Errorf("%q: got %v and %s", args, status, running.Log())
		}
		writer.Close()
	}
}

func TestTheVersionFlagSaysWhatTheCommandDoes(t *testing.T) {
	if flag, command := brine(t, "--version"), brine(t, "version"); flag.Code != 0 || flag.Stdout != command.Stdout || !strings.HasPrefix(flag.Stdout, "brine ") {
		t.Errorf("got %s and %s", flag, command)
	}
}
