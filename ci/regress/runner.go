package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"brine/internal/exit"
	"brine/internal/host/atomicfile"
	"brine/internal/host/proc"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/realsalt/patch"
	"brine/sim/result"
)

// stopGrace is how long an interrupted brine has to stop its daemons.
const stopGrace = 30 * time.Second

// runner runs scenarios on changed copies of one Salt, and keeps what came of each.
type runner struct {
	release, dir, brine, scenario string
	settings                      []string
	failFast, again               bool
	parallel                      int
	timeout                       time.Duration

	install *realsalt.Install
	// build is a digest of the program brine.
	build string
	out   io.Writer
}

// trial is one run of a scenario on one copy of Salt.
type trial struct {
	name, scenario string
	changes        patch.Changes
	// settled says whether an outcome is the one hoped for, which --again leaves alone.
	settled func(outcome) bool
	// describe is the trial's line in the report.
	describe func(outcome) string
}

// outcome is what came of a trial.
type outcome struct {
	// Trial is a digest of what was run, and Build one of the brine that ran it.
	Trial string    `json:"trial"`
	Build string    `json:"build"`
	Code  exit.Code `json:"exit_code"`
	// Marks counts the times that a planted mistake changed something.
	Marks int64 `json:"marks"`
	// Failed has the causes of each check that failed.
	Failed map[string][]string `json:"failed,omitempty"`
	// Trouble says why a run neither passed nor failed.
	Trouble string `json:"trouble,omitempty"`
}

// findings names the checks that failed with their causes, or else the trouble.
func (o outcome) findings() string {
	var checks []string
	for _, name := range slices.Sorted(maps.Keys(o.Failed)) {
		checks = append(checks, fmt.Sprintf("%s (%s)", name, strings.Join(o.Failed[name], ", ")))
	}
	return cmp.Or(strings.Join(checks, "; "), o.Trouble)
}

func digest(data []byte) string { return fmt.Sprintf("%.6x", sha256.Sum256(data)) }

// prepare finds Salt and brine.
func (r *runner) prepare(ctx context.Context, out io.Writer) (err error) {
	if r.parallel < 1 {
		return exit.Badf("--parallel must be at least 1")
	}
	r.out = out
	if r.dir, err = filepath.Abs(r.dir); err != nil {
		return err
	}
	if r.install, err = realsalt.Open(ctx, r.release, realsalt.Options{Progress: os.Stderr}); err != nil {
		return err
	}
	if r.brine == "" {
		r.brine = filepath.Join(r.dir, "brine")
		build := proc.Spec{Argv: []string{"go", "build", "-buildvcs=false", "-o", r.brine, "brine/cmd/brine"}, Stderr: os.Stderr}
		if err := proc.Run(ctx, build); err != nil {
			return fmt.Errorf("build brine: %w", err)
		}
	}
	path, err := exec.LookPath(r.brine)
	if err != nil {
		return exit.Badf("--brine: %w", err)
	}
	program, err := os.ReadFile(path)
	r.build = digest(program)
	return err
}

// runAll prints each trial's line as it ends, and returns the outcomes in the trials' order.
func (r *runner) runAll(ctx context.Context, trials []trial) ([]outcome, error) {
	outcomes := make([]outcome, len(trials))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.parallel)
	var printing sync.Mutex
	for i, t := range trials {
		group.Go(func() (err error) {
			if outcomes[i], err = r.resume(ctx, t); err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
			printing.Lock()
			defer printing.Unlock()
			fmt.Fprintln(r.out, strings.TrimSpace(t.describe(outcomes[i])))
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(outcomes, func(o outcome) bool { return o.Build != r.build }) {
		fmt.Fprintln(r.out, "Some of these outcomes were kept from another build of brine. For a score, use a new --out.")
	}
	return outcomes, nil
}

// resume runs a trial, unless the folder has an outcome of the very same.
func (r *runner) resume(ctx context.Context, t trial) (outcome, error) {
	t.scenario = cmp.Or(r.scenario, t.scenario)
	// A scenario of the catalogue is no file, and is part of the build.
	scenarioText, _ := os.ReadFile(t.scenario)
	same := digest(fmt.Appendf(nil, "%q", []any{r.install.Dir, t.scenario, scenarioText, r.settings, fmt.Sprint(r.failFast), t.changes}))
	path := filepath.Join(r.dir, t.name, "outcome.json")
	var kept outcome
	if saved, err := os.ReadFile(path); err == nil && json.Unmarshal(saved, &kept) == nil && kept.Trial == same && (!r.again || t.settled(kept)) {
		return kept, nil
	}
	if err := ctx.Err(); err != nil {
		return outcome{}, err
	}
	fresh, err := r.run(ctx, t)
	if err != nil {
		return fresh, err
	}
	fresh.Trial, fresh.Build = same, r.build
	saved, err := json.MarshalIndent(fresh, "", "  ")
	return fresh, errors.Join(err, atomicfile.Write(path, saved, 0o644))
}

func (r *runner) run(ctx context.Context, t trial) (outcome, error) {
	dir := filepath.Join(r.dir, t.name)
	salt, folder, log := filepath.Join(dir, "salt"), filepath.Join(dir, "run"), filepath.Join(dir, "log")
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return outcome{}, err
	}
	if err := patch.Copy(ctx, r.install, salt, t.changes); err != nil {
		return outcome{}, err
	}
	argv := []string{r.brine, "run", t.scenario, "--salt", salt, "--out", folder}
	if r.failFast {
		argv = append(argv, "--fail-fast")
	}
	for _, setting := range r.settings {
		argv = append(argv, "--set", setting)
	}
	tree, err := proc.Start(proc.Spec{Argv: argv, Log: log})
	if err != nil {
		return outcome{}, err
	}
	defer tree.Stop(stopGrace)
	select {
	case <-ctx.Done():
		return outcome{}, ctx.Err()
	case <-time.After(r.timeout):
		return outcome{Code: exit.CouldNotRun, Trouble: fmt.Sprint("still running after ", r.timeout)}, nil
	case <-tree.Done():
	}
	o := readOutcome(exit.Code(tree.Exit().Code), folder, log)
	if o.Code == exit.BadInput {
		return o, exit.Badf("brine refused the run: %s", proc.Tail(log, 5))
	}
	if marks, err := os.Stat(r.inCopy(t.name, "brine_planted.marks")); err == nil {
		o.Marks = marks.Size()
	}
	return o, ctx.Err()
}

// inCopy is the path of a file among the packages of a trial's Salt.
func (r *runner) inCopy(trialName, file string) string {
	packages, _ := patch.Packages(filepath.Join(r.dir, trialName, "salt"))
	return filepath.Join(packages, file)
}

// readOutcome takes an exit code for a verdict only if a result bears it out.
func readOutcome(code exit.Code, folder, log string) outcome {
	o := outcome{Code: code, Failed: map[string][]string{}}
	saved, err := result.Load(folder)
	if err != nil {
		if code != exit.BadInput {
			o.Code = exit.CouldNotRun
		}
		o.Trouble = strings.TrimSpace(proc.Tail(log, 1))
		return o
	}
	for _, check := range saved.Checks {
		if check.Verdict == result.Fail {
			o.Failed[check.Name] = append(o.Failed[check.Name], slices.Sorted(maps.Keys(check.Causes))...)
		}
	}
	o.Trouble, _, _ = strings.Cut(cmp.Or(saved.Error, strings.Join(saved.Doubts, "; ")), "\n")
	return o
}
