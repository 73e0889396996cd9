package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"brine/internal/event"
	"brine/internal/salt/pyspy"
	"brine/internal/wait"
	"brine/sim/history"
	"brine/sim/internal/daemon"
)

const (
	// maxProfiled and maxStacks bound the daemons of one role that are sampled, and the stacks that are kept of all.
	maxProfiled, maxStacks = 4, 3000
	// attachPatience is how long the load waits for py-spy to begin.
	attachPatience = 15 * time.Second
	// Workers are caught no more than once in catchGap and maxCatches times, since each catch takes a core for a moment.
	catchGap, maxCatches = 2 * time.Second, 30
	// maxCaught and maxFrames bound the processes of a minion that are caught, and the frames of each.
	maxCaught, maxFrames = 8, 25
)

// Profiler reads the stacks of a deployment's real daemons. A nil one does nothing.
type Profiler struct {
	spy      *pyspy.Spy
	daemons  []*daemon.Daemon
	recorder event.Recorder

	catching   sync.Mutex
	catches    int
	lastCaught time.Time
}

// NewProfiler returns nil for a nil spy.
func NewProfiler(spy *pyspy.Spy, daemons []*daemon.Daemon, recorder event.Recorder) *Profiler {
	if spy == nil {
		return nil
	}
	return &Profiler{spy: spy, recorder: recorder, daemons: slices.DeleteFunc(slices.Clone(daemons), func(d *daemon.Daemon) bool { return d.Builtin })}
}

// Sampling is a profile that is being taken.
type Sampling struct {
	stop     context.CancelFunc
	daemons  sync.WaitGroup
	mu       sync.Mutex
	counts   map[event.Profiled]int64
	problems []error
}

// Sample returns once the daemons in those roles, or in any, are being sampled. The caller must call Stop.
func (p *Profiler) Sample(ctx context.Context, rate int, idle bool, roles ...history.Role) *Sampling {
	s := &Sampling{counts: map[event.Profiled]int64{}}
	if ctx, s.stop = context.WithCancel(ctx); p == nil {
		return s
	}
	var begun sync.WaitGroup
	taken := map[history.Role]int{}
	for _, d := range p.daemons {
		if taken[d.Role]++; taken[d.Role] <= maxProfiled && (len(roles) == 0 || slices.Contains(roles, d.Role)) {
			begun.Add(1)
			s.daemons.Go(func() {
				s.follow(ctx, d, sync.OnceFunc(begun.Done), func(pid int) (*pyspy.Recording, error) { return p.spy.Record(ctx, pid, rate, idle) })
			})
		}
	}
	begun.Wait()
	return s
}

// follow samples each life of a daemon that faults restart.
func (s *Sampling) follow(ctx context.Context, d *daemon.Daemon, begun func(), record func(pid int) (*pyspy.Recording, error)) {
	defer begun()
	for more := true; more; more = wait.For(ctx, time.Second) == nil {
		tree := d.Tree()
		if tree == nil {
			begun()
			continue
		}
		recording, err := record(tree.PID())
		if err != nil {
			s.add(d, nil, err)
			return
		}
		for giveUp := time.Now().Add(attachPatience); !recording.Begun() && time.Now().Before(giveUp) && ctx.Err() == nil; {
			time.Sleep(20 * time.Millisecond)
		}
		begun()
		select {
		case <-tree.Done():
		case <-ctx.Done():
		}
		samples, err := recording.Stop()
		if s.add(d, samples, err); d.Tree() == tree {
			return
		}
	}
}

func (s *Sampling) add(d *daemon.Daemon, samples []pyspy.Sample, problem error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if problem != nil {
		s.problems = append(s.problems, fmt.Errorf("%s: %w", d.Name, problem))
	}
	for _, sample := range samples {
		s.counts[event.Profiled{Role: d.RoleOf(sample.Title), Frames: sample.Frames}] += sample.Count
	}
}

// Stop returns the stacks, the commonest first. Those beyond a bound are counted together.
func (s *Sampling) Stop() ([]*event.Profiled, error) {
	s.stop()
	s.daemons.Wait()
	keys := slices.SortedFunc(maps.Keys(s.counts), func(a, b event.Profiled) int {
		return cmp.Or(cmp.Compare(s.counts[b], s.counts[a]), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Frames, b.Frames))
	})
	var stacks []*event.Profiled
	rare := map[string]*event.Profiled{}
	for i, stack := range keys {
		if stack.Count = s.counts[stack]; i < maxStacks {
			stacks = append(stacks, &stack)
		} else if others := rare[stack.Role]; others != nil {
			others.Count += stack.Count
		} else {
			stack.Frames = "(rare stacks)"
			stacks, rare[stack.Role] = append(stacks, &stack), &stack
		}
	}
	return stacks, errors.Join(s.problems...)
}

// servesRequest is in the stack of a worker's thread that is not waiting for work.
var servesRequest = regexp.MustCompile(`^(_handle_payload|_handle_aes|_handle_clear|handle_message|run_func) `)

// CatchWorkers records what the masters' busy workers are doing, unless that was done a moment ago.
func (p *Profiler) CatchWorkers(ctx context.Context) {
	if p == nil || !p.catching.TryLock() {
		return
	}
	defer p.catching.Unlock()
	if p.catches >= maxCatches || time.Since(p.lastCaught) < catchGap {
		return
	}
	p.catches, p.lastCaught = p.catches+1, time.Now()
	p.catch(ctx, history.RoleMaster, func(_ int, role string) bool {
		return !strings.Contains(role, "MWorkerQueue") && strings.Contains(role, "MWorker")
	},
		func(stack []string) bool { return slices.ContainsFunc(stack, servesRequest.MatchString) })
}

// CatchMinions records what the main thread of each process of the real minions is doing.
func (p *Profiler) CatchMinions(ctx context.Context) {
	if p != nil {
		p.catch(ctx, history.RoleMinion, func(i int, _ string) bool { return i < maxCaught }, func(stack []string) bool { return len(stack) > 0 })
	}
}

func (p *Profiler) catch(ctx context.Context, of history.Role, wanted func(index int, role string) bool, telling func(stack []string) bool) {
	for _, d := range p.daemons {
		if d.Role != of {
			continue
		}
		processes, _ := d.Processes() // One that is down has none.
		for i, process := range processes {
			role, at := d.RoleOf(process.Title), p.recorder.Now()
			if !wanted(i, role) {
				continue
			}
			stacks, _ := p.spy.Dump(ctx, process.PID) // A stack that changes while it is read is not stuck.
			if found := slices.IndexFunc(stacks, telling); found >= 0 {
				frames := stacks[found][:min(len(stacks[found]), maxFrames)]
				p.recorder.RecordAt(at, &event.Caught{Subject: d.Subject, PID: int64(process.PID), Stack: fmt.Sprintf("%s, process %d, was in:\n  %s", role, process.PID, strings.Join(frames, "\n  "))})
			}
		}
	}
}
