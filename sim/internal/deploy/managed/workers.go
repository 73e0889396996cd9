package managed

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"syscall"
	"time"

	"brine/internal/control"
	"brine/internal/host/proc"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

func (d *deployment) Workers(master int) deploy.WorkerPool {
	if d.masterSalt == nil {
		return &builtinPool{socket: d.masters[master].control}
	}
	return &saltPool{master: d.masters[master].daemon}
}

// commandPatience bounds a command to the built-in master. Nothing else cuts one short, or its effect would be unknown.
const commandPatience = 30 * time.Second

type builtinPool struct {
	socket control.Client
	paused int
}

func command(send func(context.Context, int) (int, error), count int) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandPatience)
	defer cancel()
	return send(ctx, count)
}

func (p *builtinPool) Pause(count int) (_ int, err error) {
	p.paused, err = command(p.socket.PauseWorkers, count)
	return p.paused, err
}

func (p *builtinPool) Resume() (err error) {
	if p.paused > 0 {
		_, err = command(p.socket.ResumeWorkers, p.paused)
	}
	return err
}

func (p *builtinPool) Kill(count int) (int, error) { return command(p.socket.KillWorkers, count) }

func (*builtinPool) Whole() bool { return true }

type saltPool struct {
	master         *daemon.Daemon
	paused, killed []int
	// strength is the most workers that have been seen at once.
	strength int
}

func (p *saltPool) Pause(count int) (_ int, err error) {
	p.paused, err = p.signal(count, syscall.SIGSTOP)
	return len(p.paused), err
}

func (p *saltPool) Resume() error {
	var problems []error
	for _, pid := range p.paused {
		if err := p.master.Signal(pid, syscall.SIGCONT); !daemon.HasEnded(err) {
			problems = append(problems, err)
		}
	}
	return errors.Join(problems...)
}

func (p *saltPool) Kill(count int) (int, error) {
	killed, err := p.signal(count, syscall.SIGKILL)
	p.killed = append(p.killed, killed...)
	return len(killed), err
}

func (p *saltPool) Whole() bool {
	workers, err := p.living()
	return err == nil && len(workers) >= p.strength
}

// living leaves out a killed worker that has yet to go.
func (p *saltPool) living() ([]proc.Process, error) {
	workers, err := workersOf(p.master)
	p.strength = max(p.strength, len(workers))
	return slices.DeleteFunc(workers, func(worker proc.Process) bool { return slices.Contains(p.killed, worker.PID) }), err
}

// signal reaches count workers, or all for 0, and returns their ids. It stops none that is stopped already.
func (p *saltPool) signal(count int, signal syscall.Signal) (reached []int, _ error) {
	workers, err := p.living()
	if err != nil {
		return nil, err
	}
	for _, worker := range workers {
		if (worker.Stopped && signal == syscall.SIGSTOP) || (count > 0 && len(reached) == count) {
			continue
		}
		if err := p.master.Signal(worker.PID, signal); err == nil {
			reached = append(reached, worker.PID)
		} else if !daemon.HasEnded(err) {
			return reached, err
		}
	}
	return reached, nil
}

// workerTitle matches "MWorker-0" and "MWorker-default-0", and not the queue that feeds them.
var workerTitle = regexp.MustCompile(`\bMWorker(-\S+)?$`)

func workersOf(master *daemon.Daemon) ([]proc.Process, error) {
	processes, err := master.Processes()
	workers := slices.DeleteFunc(processes, func(process proc.Process) bool { return !workerTitle.MatchString(process.Title) })
	// A child that a worker has forked bears its title.
	var own []proc.Process
	for _, worker := range workers {
		if !slices.ContainsFunc(workers, func(other proc.Process) bool { return other.PID == worker.Parent }) {
			own = append(own, worker)
		}
	}
	return own, err
}
