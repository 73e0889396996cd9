// Package trial makes a run in a process of its own, which keeps its costs and crashes
// apart from those of other runs. Suites and searches make each of their runs with it.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/sim/result"
)

// stopGrace is how long an interrupted run has to write its result, and to take its keys off a running master.
const stopGrace = 2 * time.Minute

// Trial is one run.
type Trial struct {
	// Command is a `brine run` command line, without --out.
	Command []string
	// Dir is the run's folder.
	Dir string
}

// Log is the file, beside the folder, that gets what the run prints.
func (t Trial) Log() string { return t.Dir + ".log" }

// Run makes the run, and interrupts it if ctx ends. It returns an error
// unless the run ends with a verdict, and either way the result if there is one.
func (t Trial) Run(ctx context.Context) (*result.Result, error) {
	err := execute(ctx, slices.Concat(t.Command, []string{"--out", t.Dir}), t.Log())
	judged, loadErr := result.Load(t.Dir)
	return judged, cmp.Or(err, loadErr)
}

// Resume returns the result that an earlier trial left in the folder, if it came to an end and passed or failed.
func (t Trial) Resume() (*result.Result, bool) {
	saved, err := result.Load(t.Dir)
	return saved, err == nil && saved.Complete && saved.Verdict != result.Inconclusive
}

// Discard removes the folder and the log of an earlier trial, which Run does not write over.
func (t Trial) Discard() error { return errors.Join(os.RemoveAll(t.Dir), os.RemoveAll(t.Log())) }

func execute(ctx context.Context, argv []string, log string) error {
	if err := os.MkdirAll(filepath.Dir(log), 0o755); err != nil {
		return err
	}
	tree, err := proc.Start(proc.Spec{Argv: argv, Log: log})
	if err != nil {
		return err
	}
	select {
	case <-tree.Done():
	case <-ctx.Done():
	}
	tree.Stop(stopGrace)
	switch ended := tree.Exit(); exit.Code(ended.Code) {
	case exit.Pass, exit.Fail, exit.Inconclusive:
		return nil
	case exit.BadInput:
		return exit.Badf("%w", complaint(log, ended))
	default:
		return complaint(log, ended)
	}
}

// complaint is the error that brine printed as it ended.
func complaint(log string, ended proc.Exit) error {
	if _, said, found := strings.Cut("\n"+proc.Tail(log, 40), "\nbrine: "); found {
		return errors.New(strings.TrimSpace(said))
	}
	return fmt.Errorf("the run ended with %w; see %s", ended, log)
}
