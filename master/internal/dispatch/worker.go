package dispatch

import (
	"context"
	"sync"
)

// worker is a goroutine that can be paused and killed as a process can.
type worker struct {
	ctx  context.Context
	kill context.CancelFunc
	// nudge wakes an idle worker so that it notices a pause.
	nudge chan struct{}

	mu      sync.Mutex
	resumed chan struct{} // nil unless paused
}

func (p *Pool) startWorkers(count int) {
	p.workers = make([]*worker, count)
	for slot := range p.workers {
		p.startWorker(slot)
	}
}

// startWorker needs p.mu, unless the pool is not shared yet.
func (p *Pool) startWorker(slot int) {
	w := &worker{nudge: make(chan struct{}, 1)}
	w.ctx, w.kill = context.WithCancel(p.ctx)
	p.workers[slot] = w
	cheap, costly := p.cheap, p.costly
	if p.inTurn != nil {
		cheap = p.inTurn[slot]
	}
	p.running.Go(func() { w.run(cheap, costly) })
}

func (w *worker) run(cheap, costly <-chan Task) {
	for w.mayGoOn() {
		select {
		case task := <-cheap:
			w.serve(task)
		case task := <-costly:
			w.serve(task)
		case <-w.nudge:
		case <-w.ctx.Done():
		}
	}
}

func (w *worker) serve(task Task) {
	var reply func()
	if w.mayGoOn() {
		reply = task.Work(w.ctx)
	}
	if !w.mayGoOn() {
		task.Lost()
	} else if reply != nil {
		reply()
	}
}

// mayGoOn waits out a pause and reports whether the worker is still alive.
func (w *worker) mayGoOn() bool {
	w.mu.Lock()
	resumed := w.resumed
	w.mu.Unlock()
	if resumed != nil {
		select {
		case <-resumed:
		case <-w.ctx.Done():
		}
	}
	return w.ctx.Err() == nil
}

func (w *worker) pause() (changed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.resumed != nil {
		return false
	}
	w.resumed = make(chan struct{})
	select {
	case w.nudge <- struct{}{}:
	default:
	}
	return true
}

func (w *worker) resume() (changed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.resumed == nil {
		return false
	}
	close(w.resumed)
	w.resumed = nil
	return true
}

// Pause stops count running workers, or all if count is 0, and returns how
// many it stopped. A paused worker keeps the request that it holds.
func (p *Pool) Pause(count int) int {
	return p.change(count, func(slot int) bool { return p.workers[slot].pause() })
}

// Resume undoes Pause for count workers, or all if count is 0.
func (p *Pool) Resume(count int) int {
	return p.change(count, func(slot int) bool { return p.workers[slot].resume() })
}

// Kill replaces count workers, or all if count is 0. Each loses the request
// that it holds and, under round-robin dispatch, those already dealt to it.
func (p *Pool) Kill(count int) int {
	return p.change(count, func(slot int) bool {
		p.workers[slot].kill()
		if p.inTurn != nil {
			discardQueued(p.inTurn[slot])
		}
		p.startWorker(slot)
		return true
	})
}

func discardQueued(queue chan Task) {
	for range len(queue) {
		select {
		case task := <-queue:
			task.Lost()
		default:
		}
	}
}

func (p *Pool) change(count int, apply func(slot int) bool) (changed int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for slot := range p.workers {
		if p.ctx.Err() != nil || count > 0 && changed == count {
			break
		}
		if apply(slot) {
			changed++
		}
	}
	return changed
}
