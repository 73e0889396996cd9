package run

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"brine/internal/salt/client"
	"brine/internal/wait"
	"brine/sim/internal/target"
)

// pingTimeout keeps a frozen master from holding a ping for long.
const pingTimeout = 5 * time.Second

// rollCall tracks which minions have yet to answer a ping.
type rollCall struct {
	mu sync.Mutex
	// awaited has, for each master, the minions to ping through it, and whether they must answer through each one.
	awaited []map[string]bool
}

func newRollCall(masters int) *rollCall {
	roll := &rollCall{awaited: make([]map[string]bool, masters)}
	for i := range roll.awaited {
		roll.awaited[i] = map[string]bool{}
	}
	return roll
}

func (c *rollCall) add(ids []string, throughEach bool) {
	for _, awaited := range c.awaited {
		for _, id := range ids {
			awaited[id] = throughEach
		}
	}
}

// answer calls first, under the lock, if the answer was awaited.
func (c *rollCall) answer(master int, minion string, first func(master int, minion string)) {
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
	first(master, minion)
}

func (c *rollCall) absentFrom(master int) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.awaited[master]))
}

func (c *rollCall) absent() []string {
	var all []string
	for master := range c.awaited {
		all = append(all, c.absentFrom(master)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// callRoll pings the absent through every master at an interval, until stop is called.
func (r *Run) callRoll(ctx context.Context, roll *rollCall, every time.Duration, answered func(master int, minion string)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	r.env.Listener.OnPing(func(master int, minion string) { roll.answer(master, minion, answered) })
	var pinging sync.WaitGroup
	for _, master := range r.env.Running.Masters {
		pinging.Go(func() {
			for ctx.Err() == nil {
				if absent := roll.absentFrom(master.Index); len(absent) > 0 {
					ping(ctx, master, absent)
				}
				_ = wait.For(ctx, every)
			}
		})
	}
	return func() {
		cancel()
		pinging.Wait()
		r.env.Listener.OnPing(nil)
	}
}

// ping ignores failure: the master may be down, or not know the minions yet, and then nobody answers.
func ping(ctx context.Context, master *target.Master, ids []string) {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	job := client.Job{Target: ids, TargetType: "list", Function: "test.ping"}
	if master.Client != nil {
		_, _ = master.Client.Publish(ctx, job)
	} else {
		_, _, _ = master.API.LocalAsync(ctx, job)
	}
}
