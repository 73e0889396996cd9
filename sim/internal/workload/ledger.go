package workload

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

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
	if j.ledger != nil || !setup.Executions || !slices.ContainsFunc(setup.Groups, scenarios.Group.Real) {
		return j.ledger, nil
	}
	if !setup.allReal() {
		return nil, setup.refusef("goes to real and simulated minions, whose jobs concurrency-cap counts in different ways; give each kind a workload")
	}
	if j.Function != "test.sleep" || len(j.Args) != 1 {
		return nil, setup.refuseUncountable()
	}
	seconds, err := strconv.ParseFloat(value.Str(j.Args[0]), 64)
	if err != nil {
		return nil, setup.refuseUncountable()
	}
	return &ledger{setup, seconds}, nil
}

func (l *ledger) fileName() string { return l.setup.Name + ".ledger" }

// command takes the submission's number, or a template that gives it.
func (l *ledger) command(submission any) string {
	note := func(edge string) string {
		return fmt.Sprintf(`echo %s %v $(date +%%s%%N) >> "$%s/%s"`, edge, submission, deploy.MinionDirVariable, l.fileName())
	}
	return fmt.Sprintf("%s; sleep %g; %s", note("began"), l.seconds, note("ended"))
}

func (l *ledger) collect(env *Env) error {
	began := time.Now().Add(-env.Recorder.Now())
	var problems []error
	for _, minion := range (deploy.DaemonScope{Role: history.RoleMinion, Group: string(l.setup.Minions)}).In(env.Deployment) {
		if err := l.read(env, minion, began); err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, fmt.Errorf("reading the ledger of %s: %w", minion.Minion, err))
		}
	}
	return errors.Join(problems...)
}

func (l *ledger) read(env *Env, minion *daemon.Daemon, began time.Time) error {
	file, err := os.Open(filepath.Join(minion.Root.Dir, l.fileName()))
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		about, edge := minion.Subject, ""
		var nanoseconds int64
		if _, err := fmt.Sscanf(lines.Text(), "%s %d %d\n", &edge, &about.Submission, &nanoseconds); err != nil {
			return fmt.Errorf("the line %q: %w", lines.Text(), err)
		}
		var noted event.Event = &event.Executed{Subject: about}
		if edge == "ended" {
			noted = &event.Returned{Subject: about}
		}
		env.Recorder.RecordAt(time.Unix(0, nanoseconds).Sub(began), noted)
	}
	return lines.Err()
}
