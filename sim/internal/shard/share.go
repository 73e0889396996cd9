package shard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"brine/internal/host/proc"
	"brine/internal/wait"
	"brine/internal/wire/netconn"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/swarm"
	"brine/sim/internal/target"
	"brine/sim/internal/wiring"
	"brine/sim/internal/workload"
)

// starting is how many of the whole fleet may be signing in at once, as in one process.
const starting = 16

var errRunEnded = errors.New("the run has ended")

// share is an agent's end: its part of one run.
type share struct {
	offer
	*broker
	// life ends when the agent leaves the run. From then on it answers no poll, so the run uses nothing that comes later.
	life  context.Context
	leave context.CancelCauseFunc

	recorder *history.Recorder
	outbox   outbox
	polledAt atomic.Int64
	admitted atomic.Bool
	up       atomic.Bool
	failure  atomic.Pointer[error]
	echo     atomic.Pointer[net.Conn]

	// minions is set once env and drivers are.
	minions atomic.Pointer[swarm.Swarm]
	env     workload.Env
	drivers map[int]*workload.Driver

	// working ends when the minions are to stop, and stopped is closed once they have.
	working context.Context
	stop    context.CancelCauseFunc
	stopped chan struct{}
}

func newShare(life context.Context, leave context.CancelCauseFunc, b *broker, taken offer) (*share, error) {
	clock, err := history.NewRecorder(io.Discard, history.Header{})
	if err != nil {
		return nil, err
	}
	s := &share{offer: taken, broker: b, life: life, leave: leave, recorder: clock.Fork(), drivers: map[int]*workload.Driver{}, stopped: make(chan struct{})}
	s.working, s.stop = context.WithCancelCause(life)
	s.recorder.Watch(s.outbox.add)
	return s, errors.Join(
		answer(b.conn, s.subject(verbPoll), s.report), answer(b.conn, s.subject(verbSend), s.carryOut),
		answer(b.conn, s.subject(verbCollect), s.collect), answer(b.conn, s.subject(verbStop), s.halt),
		answer(b.conn, s.subject(verbDismiss), s.dismiss),
	)
}

func (s *share) join(allowed string) (*Assignment, error) {
	host, _ := os.Hostname()
	assignment, err := askPatiently[Assignment](s.life, s.conn, s.subject(verbJoin), hello{Release: release(), Host: host, Master: allowed, Clock: s.recorder.Now()})
	if err != nil || assignment.Direct == "" {
		return &assignment, err
	}
	// The run has checked this too, but where an agent connects is for its own flags to say.
	for _, masters := range assignment.Masters {
		for _, master := range masters {
			if master.Host != allowed || assignment.Can.Manage {
				return nil, fmt.Errorf("the run names the master %q, which --master does not", master.Host)
			}
		}
	}
	return &assignment, nil
}

// run returns once the agent has left the run, with nil if that was because the run ended.
func (s *share) run(a *Assignment, kinds scenarios.Kinds, say func(string)) error {
	var tending sync.WaitGroup
	tending.Go(func() { s.leave(s.outbox.ship(s.life, s.broker, s.recordsQueue())) })
	tending.Go(s.watch)
	if err := s.work(a, kinds, say); err != nil && s.working.Err() == nil {
		s.failure.Store(&err)
	}
	close(s.stopped)
	tending.Wait()
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	if errors.Is(context.Cause(s.working), errRunEnded) {
		return nil
	}
	return context.Cause(s.life)
}

func (s *share) work(a *Assignment, kinds scenarios.Kinds, say func(string)) error {
	scenario, err := scenarios.Parse("scenario.yaml", a.Scenario, kinds)
	if err == nil {
		err = s.prepareDrivers(a, scenario)
	}
	if err != nil {
		return err
	}
	wires := wiring.New(wiring.Config{OnLoss: s.leave})
	defer wires.Close()
	dial := wires.Dial
	if a.Direct == "" {
		tunnel, err := s.tunnel(s.subject(verbToAgent), s.subject(verbToRun), nil, func(err error) { s.leave(fmt.Errorf("the run: %w", err)) })
		if err != nil {
			return err
		}
		context.AfterFunc(s.life, tunnel.Close)
		echo, err := tunnel.Dial(s.working, "tcp", echoAddress)
		if err != nil {
			return err
		}
		s.echo.Store(&echo)
		dial = tunnel.Dial
	}
	minions, err := swarm.New(s.swarmConfig(a, scenario, dial))
	if err != nil {
		return err
	}
	defer minions.Close()
	if a.Direct != "" {
		if err := wires.Provide(minions.Need()); err != nil {
			return err
		}
	}
	s.env.Swarm = minions
	s.minions.Store(minions)
	say(fmt.Sprintf("took share %d of the run %s: %d minions", s.Index, s.Run, minions.Progress().Planned))
	if err := minions.Start(s.working); err != nil {
		return err
	}
	s.up.Store(true)
	<-s.working.Done()
	return nil
}

// prepareDrivers makes the same drivers as the run has. Here their changes to the target go nowhere.
func (s *share) prepareDrivers(a *Assignment, scenario *scenarios.Scenario) (err error) {
	s.env = workload.Env{Recorder: s.recorder, Running: &target.Running{Masters: make([]*target.Master, scenario.Master.Count)}}
	start := target.NewSetup(scenario, "", nil)
	for _, i := range a.Workloads {
		if i < 0 || i >= len(scenario.Workloads) {
			return fmt.Errorf("the scenario has no workload %d", i)
		}
		w := scenario.Workloads[i]
		s.drivers[i], err = w.Options.(workload.Workload).Prepare(&workload.Setup{
			Workload: w, Group: *scenario.Group(w.Minions), Seed: a.Seed, Run: s.Run, Target: &target.Target{Can: a.Can}, Start: start,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *share) swarmConfig(a *Assignment, scenario *scenarios.Scenario, dial netconn.Dial) swarm.Config {
	agents := max(a.Agents, 1)
	config := swarm.Config{
		Transport: a.Transport, Release: a.Release, Resilient: a.Resilient, Quirks: a.Quirks, OwnMaster: a.Can.Manage, AnswerAll: a.AnswerAll,
		Starting: max(starting/agents, 1), Run: s.Run, Seed: a.Seed, Recorder: s.recorder, Dial: dial,
	}
	unannounced := 0
	for _, group := range scenario.Minions {
		if first, count := shareOf(group, s.Index, agents); count > 0 && !group.Real() {
			group.Ramp, group.Count = group.Ramp*scenarios.Rate(count)/scenarios.Rate(group.Count), count
			config.Groups = append(config.Groups, swarm.Group{Group: group, First: first, Masters: a.Masters[group.Name]})
			unannounced += count
		}
	}
	if !a.Can.Manage {
		config.BeforeSignIn = func(id, publicKey string) (err error) {
			s.recorder.Record(history.Record{Kind: keyMade, Minion: id, Text: publicKey})
			for unannounced--; unannounced == 0 && !s.admitted.Load() && err == nil; {
				err = wait.For(s.working, pollEvery)
			}
			return err
		}
	}
	return config
}

// watch samples the agent's process, and leaves a run that has stopped polling.
func (s *share) watch() {
	before, _ := proc.Self()
	// Counting rounds, and not time, keeps an agent that was frozen from blaming the run.
	for silent, polledAt := time.Duration(0), int64(0); wait.For(s.life, time.Second) == nil; {
		if silent += time.Second; s.polledAt.Load() != polledAt {
			silent, polledAt = 0, s.polledAt.Load()
		}
		if silent > patience {
			s.leave(fmt.Errorf("the run has been silent for %v", patience))
		}
		if self, err := proc.Self(); err == nil {
			s.recorder.Record(history.Record{Kind: history.Sampled, Name: s.name(), Usage: &history.Usage{
				Role: history.RoleGenerator, PID: self.PID, Title: "brine agent", CPU: self.CPU - before.CPU, Memory: self.Memory, Descriptors: self.Descriptors,
			}})
		}
	}
}

func (s *share) report(p poll) (status, error) {
	// A congested tunnel must slow the answer, and so count as a stall of brine's, or the master would get the blame.
	if echo := s.echo.Load(); echo != nil {
		if err := roundTrip(*echo); err != nil {
			s.leave(fmt.Errorf("the tunnel has closed: %w", err))
		}
	}
	if s.life.Err() != nil {
		return status{}, fmt.Errorf("it left the run: %w", context.Cause(s.life))
	}
	now := status{Up: s.up.Load(), Records: s.outbox.count()}
	if p.Admitted {
		s.admitted.Store(true)
	}
	if minions := s.minions.Load(); minions != nil {
		progress := minions.Progress()
		if now.Keyed, now.Ready = progress.Keyed, progress.Ready; progress.Obstacle != nil && !now.Up {
			now.Obstacle = progress.Obstacle.Error()
		}
	}
	if failure := s.failure.Load(); failure != nil {
		now.Failure = (*failure).Error()
	}
	now.Clock = s.recorder.Now()
	s.polledAt.Store(int64(now.Clock))
	return now, nil
}

func (s *share) carryOut(o order) (workload.Ending, error) {
	if minions := s.minions.Load(); minions == nil || minions.Member(o.Minion) == nil || s.drivers[o.Workload] == nil {
		return workload.Ending{}, fmt.Errorf("it has no minion %s for workload %d", o.Minion, o.Workload)
	}
	driver, submission := s.drivers[o.Workload], &workload.Submission{Record: history.Record{Submission: o.Submission}, Turn: o.Turn}
	driver.Plan(submission, o.Minion)
	return driver.Send(s.working, &s.env, submission), nil
}

func (s *share) collect(nothing) (_ nothing, err error) {
	if s.minions.Load() == nil {
		return nothing{}, nil
	}
	for _, driver := range s.drivers {
		if driver.Collect != nil {
			err = errors.Join(err, driver.Collect(&s.env))
		}
	}
	return nothing{}, err
}

func (s *share) halt(nothing) (nothing, error) {
	s.stop(errRunEnded)
	select {
	case <-s.stopped:
	case <-s.life.Done():
	}
	return nothing{}, nil
}

func (s *share) dismiss(nothing) (nothing, error) {
	s.leave(errRunEnded)
	return nothing{}, nil
}
