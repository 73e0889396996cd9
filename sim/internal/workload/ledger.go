package workload

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"brine/internal/py/value"
	"brine/sim/history"
	"brine/sim/internal/target"
)

const ledgerVariable = "BRINE_LEDGER_DIR"

// ledger shows when real minions run jobs, which returns alone cannot. It
// turns a sleep into a command that notes its start and end in a file.
type ledger struct {
	setup   *Setup
	seconds float64
}

func (s *Setup) refuseUncountable() error {
	return s.refusef("goes to real minions, whose running jobs concurrency-cap can count only for function: test.sleep with its seconds as args, or for a state with sleep")
}

// ledgerFor returns the job's own ledger, a new one if a check needs the executions of its real minions, or nil.
func ledgerFor(setup *Setup, j *job) (*ledger, error) {
	if j.ledger != nil || !setup.Needs.Executions || !setup.Group.Real() {
		return j.ledger, nil
	}
	if j.Function != "test.sleep" || len(j.Args) != 1 {
		return nil, setup.refuseUncountable()
	}
	seconds, err := strconv.ParseFloat(value.Str(j.Args[0]), 64)
	if err != nil {
		return nil, setup.refuseUncountable()
	}
	return newLedger(setup, seconds), nil
}

func newLedger(setup *Setup, seconds float64) *ledger {
	setup.Start.Prepare = append(setup.Start.Prepare, func(daemon *target.Daemon) {
		if daemon.Group == setup.Group.Name {
			daemon.Env = append(daemon.Env, ledgerVariable+"="+daemon.Root.Dir)
		}
	})
	return &ledger{setup, seconds}
}

func (l *ledger) fileName() string { return l.setup.Name + ".ledger" }

// command takes the submission's number, or a template that gives it.
func (l *ledger) command(submission any) string {
	note := func(kind history.Kind) string {
		return fmt.Sprintf(`echo %s %v $(date +%%s%%N) >> "$%s/%s"`, kind, submission, ledgerVariable, l.fileName())
	}
	return fmt.Sprintf("%s; sleep %g; %s", note(history.Executed), l.seconds, note(history.Returned))
}

func (l *ledger) collect(env *Env) error {
	began := time.Now().Add(-env.Recorder.Now())
	var problems []error
	for _, daemon := range env.Running.MinionsOf(l.setup.Group.Name) {
		if err := l.read(env, daemon, began); err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, fmt.Errorf("reading the ledger of %s: %w", daemon.Minion, err))
		}
	}
	return errors.Join(problems...)
}

func (l *ledger) read(env *Env, daemon *target.Daemon, began time.Time) error {
	file, err := os.Open(filepath.Join(daemon.Root.Dir, l.fileName()))
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		record := history.Record{Minion: daemon.Minion}
		var nanoseconds int64
		if _, err := fmt.Sscanf(lines.Text(), "%s %d %d\n", &record.Kind, &record.Submission, &nanoseconds); err != nil {
			return fmt.Errorf("the line %q: %w", lines.Text(), err)
		}
		record.At = time.Unix(0, nanoseconds).Sub(began)
		env.Recorder.Record(record)
	}
	return lines.Err()
}
