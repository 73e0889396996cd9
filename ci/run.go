package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/safetext"
	"brine/internal/salt/realsalt"
	"brine/reports"
	"brine/scenarios"
	"brine/sim"
	"brine/sim/trial"
)

const logLines = 15

// Options say how to run a suite.
type Options struct {
	// Brine is the program that carries out each run. A process for each keeps its costs and crashes its own.
	Brine string
	// Dir gets a folder for each case, which holds its runs, numbered from 1.
	Dir string
	// Python and AllowCode are passed on to each run, as --python and --allow-code.
	Python    string
	AllowCode bool
	// Salt, if set, replaces the target of every case.
	Salt string
	// Agents and MasterListen are passed on too.
	Agents       sim.Agents
	MasterListen string
	// Seed is that of each case's first run. Later runs count up from it.
	Seed int64
	// Parallel is how many cases run at a time. By default the suite says, but agents serve one at a time.
	Parallel int
	// Repeat, if above 0, runs each case exactly so often, in place of its attempts.
	Repeat int
	// Need is in how many of the repeats a known bug must show. By default, in all.
	Need int
	// FailFast stops the suite at the first violation that no case expects.
	FailFast bool
	// Progress is told of each run as it starts and ends.
	Progress io.Writer
}

type runner struct {
	Options
	// mu keeps the lines of parallel cases apart.
	mu sync.Mutex
	// halt interrupts the runs under way, and starts no more.
	halt context.CancelFunc
}

// Run carries out a suite's cases. If ctx ends first, the outcome tells what was not run.
func Run(ctx context.Context, suite *scenarios.Suite, options Options) (*reports.Suite, error) {
	ctx, halt := context.WithCancel(ctx)
	defer halt()
	r := &runner{Options: options, halt: halt}
	cases := slices.Clone(suite.Cases)
	limits := make([]time.Duration, len(cases))
	for i := range cases {
		var err error
		if limits[i], err = r.prepare(&cases[i]); err != nil {
			return nil, exit.Badf("case %s: %w", cases[i].Name, err)
		}
	}
	outcome := &reports.Suite{Name: suite.Name, Summary: suite.Summary, Cases: make([]reports.Case, len(cases))}
	var group errgroup.Group
	if options.Parallel == 0 && options.Agents.Count == 0 {
		options.Parallel = suite.Parallel
	}
	group.SetLimit(max(options.Parallel, 1))
	for i, c := range cases {
		group.Go(func() error {
			outcome.Cases[i] = r.runCase(ctx, c, limits[i])
			return saveOutcome(options.Dir, outcome.Cases[i])
		})
	}
	return outcome, group.Wait()
}

func (r *runner) prepare(c *scenarios.Case) (limit time.Duration, err error) {
	if r.Salt != "" {
		if len(c.Quirks) > 0 {
			return 0, errors.New("it has quirks, which real Salt cannot take; choose other cases with --tag or --case")
		}
		c.Salt, c.SaltMaster, c.SaltMinion = r.Salt, "", ""
	}
	if _, err := os.Lstat(filepath.Join(r.Dir, c.Name)); err == nil {
		return 0, fmt.Errorf("%s exists already; remove it, or give another --out", filepath.Join(r.Dir, c.Name))
	}
	return vet(c)
}

func (r *runner) runCase(ctx context.Context, c scenarios.Case, limit time.Duration) reports.Case {
	outcome := reports.Case{Name: c.Name, Expected: expectation(c)}
	if r.isTooOld(ctx, c) {
		outcome.Status, outcome.Finding = reports.LeftOut, fmt.Sprintf("needs real Salt %d or later", c.NeedsSalt)
		return outcome
	}
	runs, need := c.Attempts, 1
	if r.Repeat > 0 {
		runs, need = r.Repeat, r.Repeat
		if r.Need > 0 && len(c.Fails) > 0 {
			need = r.Need
		}
	}
	for n := 1; n <= runs && ctx.Err() == nil; n++ {
		r.say("%s: run %d begins", c.Name, n)
		run := r.runOnce(ctx, c, n, limit)
		r.say("%s: run %d, after %.0f s, %s", c.Name, n, run.Seconds, run.Finding)
		outcome.Runs = append(outcome.Runs, run)
		if r.FailFast && run.Status == reports.Broken {
			r.halt()
		}
		if r.Repeat == 0 && !worthAnotherAttempt(run.Status) {
			break
		}
	}
	conclude(&outcome, need)
	return outcome
}

// isTooOld leaves a Salt that cannot be opened to the run, which says why.
func (r *runner) isTooOld(ctx context.Context, c scenarios.Case) bool {
	name := cmp.Or(c.Salt, c.SaltMaster)
	if c.NeedsSalt == 0 || name == "" {
		return c.NeedsSalt > 0
	}
	install, err := realsalt.Open(ctx, name, realsalt.Options{Python: r.Python})
	return err == nil && install.Release.Major < c.NeedsSalt
}

func (r *runner) say(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fmt.Fprintln(r.Progress, safetext.Line(fmt.Sprintf(format, args...)))
}

func (r *runner) runOnce(ctx context.Context, c scenarios.Case, n int, limit time.Duration) reports.CaseRun {
	run := reports.CaseRun{Dir: filepath.Join(c.Name, strconv.Itoa(n))}
	attempt := trial.Trial{Command: r.command(c, n), Dir: filepath.Join(r.Dir, run.Dir)}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	began := time.Now()
	judged, err := attempt.Run(limited)
	run.Seconds = time.Since(began).Seconds()
	if limited.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("the run had not ended after %v", limit)
	}
	if judged != nil {
		run.Result = judged
		run.Status, run.Finding = assess(c, judged)
	}
	if err != nil && run.Status != reports.Broken {
		run.Status, run.Finding = reports.NotRun, "could not run"
		// The error is often the end of the log.
		said, problem := proc.Tail(attempt.Log(), logLines), err.Error()
		if !strings.Contains(said, problem) {
			said = problem + "\n" + said
		}
		run.Problem = strings.TrimSpace(said)
	}
	return run
}

func (r *runner) command(c scenarios.Case, n int) []string {
	argv := []string{r.Brine, "run", c.Scenario, "--seed", strconv.FormatInt(r.Seed+int64(n-1), 10)}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				argv = append(argv, flag, value)
			}
		}
	}
	add("--salt", c.Salt)
	add("--salt-master", c.SaltMaster)
	add("--salt-minion", c.SaltMinion)
	add("--master-listen", r.MasterListen)
	argv = append(argv, r.Agents.Args()...)
	add("--quirk", c.Quirks...)
	add("--set", c.Set...)
	if c.Salt+c.SaltMaster+c.SaltMinion != "" {
		add("--python", r.Python)
	}
	// A known bug's run goes to its end, to show every check that it fails.
	if r.FailFast && len(c.Fails) == 0 {
		argv = append(argv, "--fail-fast")
	}
	if r.AllowCode {
		argv = append(argv, "--allow-code")
	}
	return argv
}
