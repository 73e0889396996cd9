// Package sim runs scenarios against Salt, or against the built-in master and minion, and judges them.
package sim

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"brine/internal/event"
	"brine/internal/exit"
	"brine/internal/host/machine"
	"brine/internal/version"
	"brine/internal/wait"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/check"
	"brine/sim/internal/deploy"
	"brine/sim/internal/deploy/choose"
	"brine/sim/internal/judge"
	"brine/sim/internal/run"
	"brine/sim/result"
)

// Target chooses what a run tests, field for field as the flags of `brine run`
// do. The zero Target is the built-in master and minion.
type Target = deploy.Flags

// Options say how to run a scenario.
type Options struct {
	Target Target
	Agents Agents
	// Dir is the run's folder, which must not hold a run already. By default, a new one under brine-runs.
	Dir    string
	Seed   int64
	Quirks []string
	// AnswerAll makes simulated minions on a running master play along with others' jobs.
	AnswerAll bool
	// Learn runs the user's states on real minions in a sandbox, for simulated ones to replay. Traces, if set, is the folder that keeps what was learnt.
	Learn  bool
	Traces string
	// FailFast ends the run soon after its first proven violation.
	FailFast bool
	// Profile samples the stacks of Salt's processes.
	Profile bool
	// Command is recorded as what repeats the run. By default, one that names the scenario in the run's folder.
	Command []string
	// Notices gets what the user should know while the run goes on. It may be nil.
	Notices   io.Writer
	Observers []Observer

	conduct func(*run.Stage)
}

// An Observer follows a run as it goes. If it also has a method
// Violations(map[string]int64), that gets the counts so far, by check.
type Observer interface {
	Begin(history.Header)
	// Observe gets each record, one at a time. It holds up the run, so it must be quick.
	Observe(history.Record)
}

// Args returns the flags of `brine run` that give these options again, but for the folder.
func (o Options) Args() []string {
	args := append(append(o.Target.Args(), o.Agents.Args()...), "--seed", strconv.FormatInt(o.Seed, 10))
	for _, quirk := range o.Quirks {
		args = append(args, "--quirk", quirk)
	}
	if o.AnswerAll {
		args = append(args, "--answer-all")
	}
	if o.Learn {
		args = append(args, "--learn")
	}
	if o.Traces != "" {
		args = append(args, "--traces", o.Traces)
	}
	if o.FailFast {
		args = append(args, "--fail-fast")
	}
	if o.Profile {
		args = append(args, "--profile")
	}
	return args
}

// Run carries out a scenario that was read with Kinds, saves the history and
// the result in a run folder, and returns that folder. If ctx ends first, the
// result says that the run was interrupted. If brine could not carry the run
// out, there is an error, and also a result if the run had begun.
func Run(ctx context.Context, scenario *scenarios.Scenario, options Options) (_ *result.Result, dir string, _ error) {
	notices := cmp.Or(options.Notices, io.Discard)
	resolved, minionQuirks, err := resolve(ctx, options, notices)
	if err != nil {
		return nil, "", err
	}
	folder, err := claimFolder(options.Dir, scenario)
	if err != nil {
		return nil, "", err
	}
	prepared, err := run.Prepare(ctx, scenario, run.Config{
		Target: resolved, Agents: options.Agents, Dir: folder.path, Seed: options.Seed, MinionQuirks: minionQuirks, AnswerAll: options.AnswerAll,
		Learn: options.Learn, Traces: options.Traces, Profile: options.Profile, Conduct: options.conduct, Notices: notices,
	})
	if err != nil {
		folder.discard()
		return nil, "", err
	}
	header := newHeader(scenario, options, resolved.Info(), folder)
	header.Layout, header.Options, header.Caveats = prepared.Layout(), prepared.Options(), prepared.Caveats()
	recorder, err := history.NewRecorder(folder.history, header)
	if err != nil {
		folder.discard()
		return nil, "", err
	}
	stopObserving := observe(recorder, header, scenario.Checks, options.Observers)
	running, halt := context.WithCancel(ctx)
	var judging sync.WaitGroup
	if options.FailFast {
		judging.Go(func() { haltOnViolation(running, folder.path, scenario.Checks, event.NewRecorder(recorder), halt) })
	}
	runErr := prepared.Execute(running, event.NewRecorder(recorder))
	halt()
	judging.Wait()
	stopObserving()
	if exit.CodeOf(runErr) == exit.BadInput {
		folder.discard()
		return nil, "", runErr
	}
	closeErr := folder.history.Close()
	judged, err := Judge(folder.path, RunCommands(ctx, folder.path, scenario.Checks))
	if err == nil {
		err = judged.Save(folder.path)
	}
	return judged, folder.path, errors.Join(runErr, closeErr, err)
}

// Learn fills options.Traces with what the scenario's minions do on the user's trees, and makes no run.
func Learn(ctx context.Context, scenario *scenarios.Scenario, options Options) error {
	notices := cmp.Or(options.Notices, io.Discard)
	resolved, _, err := resolve(ctx, options, notices)
	if err == nil {
		err = os.MkdirAll(options.Traces, 0o755)
	}
	if err == nil {
		_, err = run.Prepare(ctx, scenario, run.Config{Target: resolved, Dir: options.Traces, Learn: true, Traces: options.Traces, Notices: notices})
	}
	if err == nil { // Otherwise the logs may say why.
		err = os.RemoveAll(filepath.Join(options.Traces, run.LearningFolder))
	}
	return err
}

func resolve(ctx context.Context, options Options, notices io.Writer) (deploy.Target, []string, error) {
	flags := options.Target
	var err error
	if flags.MasterQuirks, flags.MinionQuirks, err = sortQuirks(options.Quirks); err != nil {
		return nil, nil, err
	}
	resolved, err := choose.Target(ctx, flags, notices)
	return resolved, flags.MinionQuirks, err
}

func newHeader(scenario *scenarios.Scenario, options Options, info history.Target, folder *runFolder) history.Header {
	command := options.Command
	if command == nil {
		command = append([]string{"brine", "run", folder.scenarioPath()}, options.Args()...)
	}
	return history.Header{
		Scenario: scenario.Name, Summary: scenario.Summary, Seed: options.Seed, Target: info,
		Repeat: history.Repeat{
			Command: command, Quirks: append([]string{}, options.Quirks...),
			BrineVersion: version.String(), Cores: machine.Cores(), CPUQuota: machine.Quota(), MemoryBytes: machine.Memory(),
		},
	}
}

func observe(recorder *history.Recorder, header history.Header, checks []scenarios.Check, observers []Observer) (stop func()) {
	var stops []func()
	for _, observer := range observers {
		observer.Begin(header)
		recorder.Watch(observer.Observe)
		counter, ok := observer.(interface{ Violations(map[string]int64) })
		if !ok {
			continue
		}
		live := check.NewLive(header.Layout, judge.ForTarget(checks, header))
		recorder.Watch(func(record history.Record) { live.Observe(event.Of(&record)) })
		stops = append(stops, wait.Every(time.Second/2, func() { counter.Violations(live.Violations()) }))
	}
	return func() {
		for _, stop := range stops {
			stop()
		}
	}
}
