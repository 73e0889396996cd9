package agents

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

	"brine/internal/event"
	"brine/internal/host/proc"
	"brine/internal/wait"
	"brine/internal/wire/crypt"
	"brine/internal/wire/netconn"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/fleet/wiring"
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

	recorder event.Recorder
	outbox   outbox
	polledAt atomic.Int64
	admitted atomic.Bool
	up       atomic.Bool
	failure  atomic.Pointer[error]
	echo     atomic.Pointer[net.Conn]

	// minions is set once env and drivers are.
	minions atomic.Pointer[swarm.Swarm]
	env     workload.Env
	drivers []*workload.Driver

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
	s := &share{offer: taken, broker: b, life: life, leave: leave, stopped: make(chan struct{})}
	s.working, s.stop = context.WithCancelCause(life)
	s.recorder = event.NewRecorder(clock).Divert(s.outbox.add)
	return s, errors.Join(
		answer(b.conn, s.subject(verbPoll), s.report), answer(b.conn, s.subject(verbSend), s.carryOut),
		answer(b.conn, s.subject(verbCollect), s.collect), answer(b.conn, s.subject(verbStop), s.halt),
		answer(b.conn, s.subject(verbDismiss), s.dismiss), answer(b.conn, s.subject(verbSteer), s.steer), answer(b.conn, s.subject(verbSabotage), s.sabotage),
	)
}

func (s *share) join(allowed string) (*assignment, error) {
	host, _ := os.Hostname()
	given, err := askPatiently[assignment](s.life, s.conn, s.subject(verbJoin), hello{Release: release(), Host: host, Master: allowed, Clock: s.recorder.Now()})
	if err != nil || given.Direct == "" {
		return &given, err
	}
	// The run has checked this too, but where an agent connects is for its own flags to say.
	if given.Direct != allowed || given.Offer.TakesAnyKey() {
		return nil, fmt.Errorf("the run names the master %q, which --master does not", given.Direct)
	}
	for _, masters := range given.Routes {
		for i := range masters {
			masters[i].Host = allowed
		}
	}
	return &given, nil
}

// run returns once the agent has left the run, with nil if that was because the run ended.
func (s *share) run(a *assignment, kinds scenarios.Kinds, say func(string)) error {
	var helpers sync.WaitGroup
	helpers.Go(func() { s.leave(s.outbox.forward(s.life, s.broker, s.recordsQueue())) })
	helpers.Go(s.watch)
	if err := s.work(a, kinds, say); err != nil && s.working.Err() == nil {
		s.failure.Store(&err)
	}
	close(s.stopped)
	helpers.Wait()
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	if errors.Is(context.Cause(s.working), errRunEnded) {
		return nil
	}
	return context.Cause(s.life)
}

func (s *share) work(a *assignment, kinds scenarios.Kinds, say func(string)) error {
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
	config := s.swarmConfig(a, scenario, dial)
	if config.Repertoires, err = s.fetchTraces(a.TraceBytes); err != nil {
		return err
	}
	if a.Offer.Private {
		if config.Key, err = crypt.GenerateKey(); err != nil {
			return err
		}
	}
	minions, err := swarm.New(config)
	if err != nil {
		return err
	}
	defer minions.Close()
	if a.Direct != "" {
		if err := wires.Provide(minions.Need()); err != nil {
			return err
		}
	}
	s.env = workload.Env{Recorder: s.recorder, Swarm: minions}
	s.minions.Store(minions)
	say(fmt.Sprintf("took share %d of the run %s: %d minions", s.Index, s.Run, minions.Progress().Planned))
	if err := minions.Start(s.working); err != nil {
		return err
	}
	s.up.Store(true)
	<-s.working.Done()
	return nil
}

// prepareDrivers makes the same drivers as the run has.
func (s *share) prepareDrivers(a *assignment, scenario *scenarios.Scenario) error {
	for _, w := range scenario.Workloads {
		driver, err := workload.Prepare(w, workload.Setup{Scenario: scenario, Seed: a.Seed, Run: s.Run, Offer: a.Offer})
		if err != nil {
			return err
		}
		if !driver.ByMember && !driver.Joins {
			driver = &workload.Driver{}
		}
		s.drivers = append(s.drivers, driver)
	}
	return nil
}

func (s *share) swarmConfig(a *assignment, scenario *scenarios.Scenario, dial netconn.Dial) swarm.Config {
	agents, config := max(a.Agents, 1), a.Swarm(scenario.Minions, s.Run, s.recorder, dial)
	whole := config.Groups
	config.Starting, config.Groups = max(starting/agents, 1), nil
	for _, group := range whole {
		if first, count := shareOf(group.Group, s.Index, agents); count > 0 {
			group.Ramp, group.First, group.Count = group.Ramp*scenarios.Rate(count)/scenarios.Rate(group.Count), first, count
			config.Groups = append(config.Groups, group)
		}
	}
	if !a.Offer.TakesAnyKey() {
		config.Admit = s.awaitAdmission
	}
	return config
}

// awaitAdmission hands the keys to the run, which gives the master those of all agents at once, and a newcomer's as it comes.
func (s *share) awaitAdmission(ctx context.Context, keys map[string]string) (err error) {
	if s.admitted.Load() {
		_, err = askPatiently[nothing](ctx, s.conn, s.subject(verbAdmit), keys)
		return err
	}
	for id, key := range keys {
		s.recorder.Record(&event.KeyMade{Subject: event.Subject{Minion: id}, PublicKey: key})
	}
	for !s.admitted.Load() && err == nil {
		err = wait.For(ctx, pollEvery)
	}
	return err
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
			s.recorder.Record(&event.Sampled{Daemon: s.name(), Usage: &history.Usage{
				Role: history.RoleGenerator, PID: self.PID, Title: "brine agent", CPU: self.CPU - before.CPU, Memory: self.Memory, Descriptors: self.Descriptors,
			}})
		}
	}
}

func (s *share) report(p poll) (status, error) {
	// A congested tunnel, or minions that wait for a core, must slow the answer, and so count as a stall of brine's, or the master would get the blame.
	if echo := s.echo.Load(); echo != nil {
		if err := roundTrip(*echo); err != nil {
			s.leave(fmt.Errorf("the tunnel has closed: %w", err))
		}
	}
	wait.Turn()
	if s.life.Err() != nil {
		return status{}, fmt.Errorf("it left the run: %w", context.Cause(s.life))
	}
	now := status{Up: s.up.Load(), Records: s.outbox.count()}
	if p.Admitted {
		s.admitted.Store(true)
	}
	if minions := s.minions.Load(); minions != nil {
		progress := minions.Progress()
		if now.Keyed, now.Ready, now.Unsettled = progress.Keyed, progress.Ready, progress.Unsettled; progress.Obstacle != nil && !now.Up {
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
	if _, err := s.holder(o.Minion); err != nil || uint(o.Workload) >= uint(len(s.drivers)) || s.drivers[o.Workload].Send == nil {
		return workload.Ending{}, fmt.Errorf("it has no minion %s for workload %d", o.Minion, o.Workload)
	}
	env := s.env
	env.Newcomer = o.Newcomer
	driver, submission := s.drivers[o.Workload], &workload.Submission{Planned: event.Planned{Subject: event.Subject{Submission: o.Submission}}, Turn: o.Turn}
	driver.Plan(submission, o.Minion)
	return driver.Send(s.working, &env, submission), nil
}

func (s *share) collect(nothing) (nothing, error) {
	if s.minions.Load() == nil {
		return nothing{}, nil
	}
	return nothing{}, workload.Collect(s.drivers, &s.env)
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
