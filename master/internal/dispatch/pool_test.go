package dispatch

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEveryTaskIsAnsweredOrLostExactlyOnce(t *testing.T) {
	const tasks = 5000
	for name, start := range map[string]func(context.Context, int) *Pool{"idle": Start, "round-robin": StartRoundRobin} {
		ctx, stop := context.WithCancel(context.Background())
		pool, random := start(ctx, 4), rand.New(rand.NewPCG(1, 2))
		var ends [tasks]atomic.Int32
		var open sync.WaitGroup
		for i := range tasks {
			end := func() {
				ends[i].Add(1)
				open.Done()
			}
			open.Add(1)
			[]func(Task){pool.Submit, pool.SubmitCostly}[i%2](Task{Work: func(context.Context) func() { return end }, Lost: end})
			if random.IntN(20) == 0 {
				[]func(int) int{pool.Pause, pool.Resume, pool.Kill}[random.IntN(3)](random.IntN(3))
			}
		}
		pool.Resume(0)
		open.Wait()
		stop()
		pool.Wait()
		for i := range ends {
			if ends[i].Load() != 1 {
				t.Fatalf("%s: task %d ended %d times", name, i, ends[i].Load())
			}
		}
	}
}

func TestAStormOfCostlyTasksDoesNotBuryAPlainOne(t *testing.T) {
	const storm = 10_000
	ctx, stop := context.WithCancel(context.Background())
	pool := Start(ctx, 1)
	defer pool.Wait()
	defer stop()
	pool.Pause(0)
	served, before := 0, make(chan int, 1)
	task := func(reply func()) Task {
		return Task{Work: func(context.Context) func() { return reply }, Lost: func() {}}
	}
	for range storm {
		pool.SubmitCostly(task(func() { served++ }))
	}
	pool.Submit(task(func() { before <- served }))
	pool.Resume(0)
	if waited := <-before; waited > 100 {
		t.Errorf("the cheap task waited for %d others", waited)
	}
}
