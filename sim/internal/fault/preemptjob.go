package fault

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"brine/internal/control"
	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/wait"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/target"
)

const (
	// trapTurn is how long the wait for a job may keep a minion from other faults.
	trapTurn = time.Second
	// admissionTime is how long a minion is given to take in a job, before a suspension counts as having overlapped that.
	admissionTime = time.Second
	// lastDetachingRelease is the last whose jobs are known to leave the minion's process group before they write.
	lastDetachingRelease = 2018
)

// preemptJob takes the processor from a job in the middle of its proc file, as a busy machine
// does for a moment. The job writes every byte itself, and finishes the file when it goes on.
type preemptJob struct {
	minionScope
	Hold time.Duration `yaml:"hold" min:"1ms" max:"24h" doc:"How long a job stays suspended once the next has been sent to its minion. The end of the window releases it sooner."`
}

func newPreemptJob() any { return &preemptJob{Hold: 2 * time.Second} }

func (f *preemptJob) Prepare(setup *Setup) error {
	salt := setup.Target.MinionSalt
	if salt == nil {
		return setup.Target.Require("the fault preempt-job")
	}
	if salt.Release.Major <= lastDetachingRelease {
		return exit.Badf("the fault preempt-job cannot catch the jobs of Salt %s, which detach themselves as they start; torn-proc-file plants what it would provoke", salt.Release)
	}
	for _, group := range f.groups(setup.Start.Scenario) {
		if forks, set := group.Config.Lookup("multiprocessing"); set && !value.Truthy(forks) {
			return exit.Badf("the fault preempt-job needs jobs that are processes, but the group %s turns multiprocessing off", group.Name)
		}
	}
	return claimProcesses(setup, "preempt-job")
}

// A preemption is the fault's work on one minion, whose jobs it suspends one at a time.
type preemption struct {
	*preemptJob
	env    *Env
	minion *target.Daemon
	// next tells that a job has been sent to the minion.
	next chan struct{}
	// overlapped is set once that has happened on any minion while a job was suspended.
	overlapped *atomic.Bool
}

func (f *preemptJob) Inject(ctx context.Context, env *Env) error {
	var overlapped atomic.Bool
	err := f.eachMinion(env, func(minion *target.Daemon) error {
		p := &preemption{f, env, minion, make(chan struct{}, 1), &overlapped}
		p.watchSends()
		if minion.Salt == nil {
			return p.keepGate(ctx)
		}
		return p.suspendProcesses(ctx)
	})
	if err == nil && !overlapped.Load() {
		return env.unlessInterrupted(fmt.Errorf("no job came while another was suspended in the middle of its proc file, which takes a size over %v, "+
			"and jobs that go on for longer than one takes to start", scenarios.Size(control.FirstPage)))
	}
	return err
}

func (p *preemption) watchSends() {
	publishes := map[string]bool{}
	for _, w := range p.env.Scenario().Workloads {
		publishes[w.Name] = string(w.Minions) == p.minion.Group && slices.Contains([]string{"job", "state", "batch"}, w.Kind)
	}
	p.env.Setup.Start.Recorder.Watch(func(record history.Record) {
		if record.Kind == history.Planned && publishes[record.Name] && (record.Minion == "" || record.Minion == p.minion.Minion) {
			select {
			case p.next <- struct{}{}:
			default:
			}
		}
	})
}

func (p *preemption) suspendProcesses(ctx context.Context) (err error) {
	for alive := true; alive && err == nil && ctx.Err() == nil; {
		alive = false
		err = p.env.withCustody(ctx, p.minion.Name, func(*ward) error {
			alive = true
			return p.suspendProcess(ctx)
		})
	}
	return err
}

func (p *preemption) suspendProcess(ctx context.Context) error {
	turn, cancel := context.WithTimeout(ctx, trapTurn)
	defer cancel()
	job, err := p.minion.SuspendWriter(turn, procDir(p.minion), control.FirstPage)
	if job == nil {
		return err
	}
	p.hold(ctx, filepath.Base(job.Path), job.Written == control.FirstPage)
	if err := p.minion.Signal(job.PID, syscall.SIGCONT); !hasEnded(err) {
		return err
	}
	return nil
}

// keepGate holds the built-in minion's jobs, which are goroutines, at the same point.
func (p *preemption) keepGate(ctx context.Context) error {
	listener, err := net.Listen("unix", string(p.minion.JobGate()))
	if err != nil {
		return fmt.Errorf("opening the job gate of %s, which one fault can keep at a time: %w", p.minion.Minion, err)
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	var holding sync.WaitGroup
	defer holding.Wait()
	var busy atomic.Bool
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return err
		}
		if busy.Swap(true) {
			_ = conn.Close()
			continue
		}
		holding.Go(func() {
			defer conn.Close()
			defer busy.Store(false)
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			if jid, unwritten, err := control.ReadWaitingJob(conn); err == nil {
				p.hold(ctx, jid, unwritten > 0)
			}
		})
	}
}

// hold returns when a suspended job is to go on.
func (p *preemption) hold(ctx context.Context, jid string, midway bool) {
	hit := history.Record{Minion: p.minion.Minion, JID: jid, Text: "found already started, as its proc file fits in a page"}
	if !midway {
		p.env.Hit(hit)
		return
	}
	select {
	case <-p.next: // That one may have been admitted already.
	default:
	}
	hit.Text = fmt.Sprintf("suspended %d bytes into its proc file", control.FirstPage)
	p.env.Hit(hit)
	select {
	case <-ctx.Done():
	case <-p.next:
		sent := time.Now()
		if wait.For(ctx, p.Hold) == nil || time.Since(sent) >= admissionTime {
			p.overlapped.Store(true)
		}
	}
}

// procDir is where a minion keeps a file for each running job.
func procDir(minion *target.Daemon) string { return filepath.Join(minion.Root.CacheDir(), "proc") }
