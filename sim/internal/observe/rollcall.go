package observe

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"brine/internal/event"
	"brine/internal/salt/client"
	"brine/internal/wait"
	"brine/sim/internal/deploy"
)

// pingTimeout keeps a frozen master from holding a ping for long.
const pingTimeout = 5 * time.Second

// RollCall tracks which minions have yet to answer a ping.
type RollCall struct {
	listener *Listener
	mu       sync.Mutex
	// awaited has, for each master, the minions to ping through it, and whether they must answer through each one.
	awaited []map[string]bool
}

// RollCall starts an empty one. A listener can call one at a time.
func (l *Listener) RollCall() *RollCall {
	roll := &RollCall{listener: l, awaited: make([]map[string]bool, len(l.masters))}
	for i := range roll.awaited {
		roll.awaited[i] = map[string]bool{}
	}
	return roll
}

// Add awaits an answer of each of these minions, through each master or through any.
func (c *RollCall) Add(ids []string, throughEach bool) {
	for _, awaited := range c.awaited {
		for _, id := range ids {
			awaited[id] = throughEach
		}
	}
}

// answer calls first, under the lock, if the answer was awaited.
func (c *RollCall) answer(from event.Subject, first func(event.Subject)) {
	master, minion := from.Master, from.Minion
	c.mu.Lock()
	defer c.mu.Unlock()
	throughEach, awaited := c.awaited[master][minion]
	if !awaited {
		return
	}
	for i := range c.awaited {
		if i == master || !throughEach {
			delete(c.awaited[i], minion)
		}
	}
	first(from)
}

func (c *RollCall) absentFrom(master int) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.awaited[master]))
}

// Absent lists those that are still awaited.
func (c *RollCall) Absent() []string {
	var all []string
	for master := range c.awaited {
		all = append(all, c.absentFrom(master)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Call pings the absent through every master at an interval, until stop is called.
func (c *RollCall) Call(ctx context.Context, every time.Duration, answered func(event.Subject)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	c.listener.setOnPing(func(from event.Subject) { c.answer(from, answered) })
	var pinging sync.WaitGroup
	for _, master := range c.listener.masters {
		pinging.Go(func() {
			for ctx.Err() == nil {
				if absent := c.absentFrom(master.Index); len(absent) > 0 {
					ask(ctx, master, absent, "test.ping")
				}
				_ = wait.For(ctx, every)
			}
		})
	}
	return func() {
		cancel()
		pinging.Wait()
		c.listener.setOnPing(nil)
	}
}

// ask ignores failure: the master may be down, or not know the minions yet, and then nobody answers.
func ask(ctx context.Context, master *deploy.Master, ids []string, function string) {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	_, _ = master.Publish(ctx, client.Job{Target: ids, TargetType: "list", Function: function})
}

// AwaitLastPing returns once no answer to a ping has come for a while, or has tried ten times.
func (l *Listener) AwaitLastPing(ctx context.Context, quiet time.Duration) {
	var answered atomic.Bool
	l.setOnPing(func(event.Subject) { answered.Store(true) })
	defer l.setOnPing(nil)
	for range 10 {
		if wait.For(ctx, quiet) != nil || !answered.Swap(false) {
			return
		}
	}
}
