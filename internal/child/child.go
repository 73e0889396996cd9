// Package child makes a run in a process of its own, which keeps its costs and crashes apart from those of other runs.
package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"brine/internal/exit"
	"brine/internal/host/proc"
)

// stopGrace is how long an interrupted run has to write its result, and to take its keys off a running master.
const stopGrace = 2 * time.Minute

// Run carries out a `brine run` command line, and interrupts it if ctx ends. It returns an
// error unless the run ends with a verdict. What the run prints is added to the file log.
func Run(ctx context.Context, argv []string, log string) error {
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
