package fault

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"brine/internal/control"
	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/sim/history"
	"brine/sim/internal/target"
)

// workerScope chooses some of each chosen master's workers.
type workerScope struct {
	masterScope
	Count int `yaml:"count" min:"1" doc:"How many of each master's workers. By default, all."`
}

func (s workerScope) claim(setup *Setup, kind string) error {
	if err := s.masterScope.claim(setup, kind); err != nil {
		return err
	}
	salt, workers := setup.Target.MasterSalt, setup.Target.Workers(setup.Start.Scenario)
	switch {
	case s.Count > workers:
		return exit.Badf("the fault %s has a count of %d, but a master has only %d workers", kind, s.Count, workers)
	case salt != nil && !proc.Observable:
		return exit.Badf("the fault %s needs Linux, to find real Salt's workers", kind)
	case salt != nil && !salt.Versions.Titles:
		return exit.Badf("the fault %s finds workers by their titles: install setproctitle for the Salt in %s", kind, salt.Dir)
	}
	return nil
}

// A crew is one master's workers, for one fault. Pause and kill return how many they reached.
type crew interface {
	pause(count int) (int, error)
	resume() error
	kill(count int) (int, error)
	// whole reports whether every killed worker has been replaced.
	whole() bool
}

func crewOf(master *target.Master) crew {
	if master.ControlSocket != "" {
		return &builtinCrew{socket: control.Client(master.ControlSocket)}
	}
	return &saltCrew{master: master.Daemon}
}

// strikeWorkers records a hit for each worker that strike reaches, and that each may have held a request.
func strikeWorkers(env *Env, hit history.Record, strike func() (int, error)) error {
	began := env.Now()
	reached, err := strike()
	now := env.Now()
	for range reached {
		env.Hit(hit)
		env.record(history.Hindered, history.Record{At: now, Took: now - began, Master: hit.Master, Link: history.LinkWorker, Outcome: cmp.Or(hit.Outcome, history.Lost)})
	}
	return err
}

// commandPatience bounds a command to the built-in master. Nothing else cuts one short, or its effect would be unknown.
const commandPatience = 30 * time.Second

type builtinCrew struct {
	socket control.Client
	paused int
}

func command(send func(context.Context, int) (int, error), count int) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandPatience)
	defer cancel()
	return send(ctx, count)
}

func (c *builtinCrew) pause(count int) (_ int, err error) {
	c.paused, err = command(c.socket.PauseWorkers, count)
	return c.paused, err
}

func (c *builtinCrew) resume() (err error) {
	if c.paused > 0 {
		_, err = command(c.socket.ResumeWorkers, c.paused)
	}
	return err
}

func (c *builtinCrew) kill(count int) (int, error) { return command(c.socket.KillWorkers, count) }

func (*builtinCrew) whole() bool { return true }

type saltCrew struct {
	master         *target.Daemon
	paused, killed []int
	// strength is the most workers that have been seen at once.
	strength int
}

func (c *saltCrew) pause(count int) (_ int, err error) {
	c.paused, err = c.signal(count, syscall.SIGSTOP)
	return len(c.paused), err
}

func (c *saltCrew) resume() error {
	var problems []error
	for _, pid := range c.paused {
		if err := c.master.Signal(pid, syscall.SIGCONT); !hasEnded(err) {
			problems = append(problems, err)
		}
	}
	return errors.Join(problems...)
}

func (c *saltCrew) kill(count int) (int, error) {
	killed, err := c.signal(count, syscall.SIGKILL)
	c.killed = append(c.killed, killed...)
	return len(killed), err
}

func (c *saltCrew) whole() bool {
	workers, err := c.living()
	return err == nil && len(workers) >= c.strength
}

// living leaves out a killed worker that has yet to go.
func (c *saltCrew) living() ([]proc.Process, error) {
	workers, err := c.master.Workers()
	c.strength = max(c.strength, len(workers))
	return slices.DeleteFunc(workers, func(worker proc.Process) bool { return slices.Contains(c.killed, worker.PID) }), err
}

// signal reaches count workers, or all for 0, and returns their ids. It stops none that is stopped already.
func (c *saltCrew) signal(count int, signal syscall.Signal) (reached []int, _ error) {
	workers, err := c.living()
	if err != nil {
		return nil, err
	}
	for _, worker := range workers {
		if (worker.Stopped && signal == syscall.SIGSTOP) || (count > 0 && len(reached) == count) {
			continue
		}
		if err := c.master.Signal(worker.PID, signal); err == nil {
			reached = append(reached, worker.PID)
		} else if !hasEnded(err) {
			return reached, err
		}
	}
	return reached, nil
}

func hasEnded(err error) bool {
	return errors.Is(err, os.ErrProcessDone) || errors.Is(err, syscall.ESRCH)
}
