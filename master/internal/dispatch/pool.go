// Package dispatch hands requests to the master's workers.
//
//	Submit ──> queue ────────┬─> idle worker ──> reply
//	SubmitCostly ──> queue ──┘        └─ Aside ──> slow lane ──> reply
//
// Workers draw evenly on both queues, so a storm of sign-ins does not bury a
// return, and what may block for long leaves the workers for the slow lane.
package dispatch

import (
	"context"
	"sync"
	"sync/atomic"
)

const (
	// queueSize leaves room for a request from each minion of the largest fleet.
	queueSize = 1 << 16
	// slowLaneWidth bounds the descriptors and child processes of slow tasks.
	slowLaneWidth = 512
)

// Work does a request's work and returns what sends its reply, or nil. The two
// are apart so that a worker that is killed in between loses the reply.
type Work func(ctx context.Context) (reply func())

// Task is one request.
type Task struct {
	Work Work
	// Lost is called in place of the reply if the request dies with a worker.
	Lost func()
}

// Pool is a fixed number of workers.
type Pool struct {
	ctx     context.Context
	running sync.WaitGroup

	cheap, costly chan Task
	slow          chan Work

	// inTurn is set, and the queues above unused, for round-robin dispatch.
	inTurn []chan Task
	turn   atomic.Uint64

	mu      sync.Mutex
	workers []*worker
}

// Start returns a pool in which each request goes to an idle worker. It runs until ctx ends.
func Start(ctx context.Context, workers int) *Pool {
	p := &Pool{
		ctx:    ctx,
		cheap:  make(chan Task, queueSize),
		costly: make(chan Task, queueSize),
		slow:   make(chan Work, queueSize),
	}
	p.running.Go(p.runSlowLane)
	p.startWorkers(workers)
	return p
}

// StartRoundRobin returns a pool that works as Salt's does: requests are dealt
// in turn, busy or not, and a slow task keeps its worker.
func StartRoundRobin(ctx context.Context, workers int) *Pool {
	p := &Pool{ctx: ctx, inTurn: make([]chan Task, workers)}
	for i := range p.inTurn {
		p.inTurn[i] = make(chan Task, queueSize/workers+1)
	}
	p.startWorkers(workers)
	return p
}

// Wait returns once the pool's context has ended and every task has stopped.
func (p *Pool) Wait() { p.running.Wait() }

// Submit queues task. It blocks while the queue is full, which slows the sender down.
func (p *Pool) Submit(task Task) { p.enqueue(p.cheap, task) }

// SubmitCostly is Submit for a task that takes much CPU and comes in storms.
func (p *Pool) SubmitCostly(task Task) { p.enqueue(p.costly, task) }

func (p *Pool) enqueue(queue chan Task, task Task) {
	if p.inTurn != nil {
		queue = p.inTurn[(p.turn.Add(1)-1)%uint64(len(p.inTurn))]
	}
	select {
	case queue <- task:
	case <-p.ctx.Done():
		task.Lost()
	}
}

// Aside lets a running task finish with rest, which may block for long, without
// keeping its worker. The task returns the reply that Aside gives it. With the
// slow lane full, ok is false and rest will not run.
func (p *Pool) Aside(ctx context.Context, rest Work) (reply func(), ok bool) {
	if p.inTurn != nil {
		return rest(ctx), true
	}
	select {
	case p.slow <- rest:
		return nil, true
	default:
		return nil, false
	}
}

func (p *Pool) runSlowLane() {
	slots := make(chan struct{}, slowLaneWidth)
	for {
		select {
		case slots <- struct{}{}:
		case <-p.ctx.Done():
			return
		}
		select {
		case work := <-p.slow:
			p.running.Go(func() {
				defer func() { <-slots }()
				if reply := work(p.ctx); reply != nil && p.ctx.Err() == nil {
					reply()
				}
			})
		case <-p.ctx.Done():
			return
		}
	}
}
