package wait

import (
	"runtime"
	"slices"
	"sync"
)

// wakesPerRound keeps the cores busy between two rounds of the scheduler.
const wakesPerRound = 16

// line is the process's own, since it shares out the process's cores. It has one entry for each goroutine that waits.
var line struct {
	sync.Mutex
	waiting []func()
	moving  bool
}

// InTurn calls wake, which must not block, after those that came before it, and no faster than the cores get through what they woke.
//
// To wake a whole fleet at once starts every job before any ends. Each then needs fresh memory, finds it cold at every
// step, and holds up all else in the process. The line waits for the cores alone, never for a master.
func InTurn(wake func()) {
	line.Lock()
	defer line.Unlock()
	if line.waiting = append(line.waiting, wake); !line.moving {
		line.moving = true
		go moveLine()
	}
}

// Turn returns once all that were in line have been woken. Whoever measures the stalls of this process must include it.
func Turn() {
	line.Lock()
	moving := line.moving
	line.Unlock()
	if moving {
		reached := make(chan struct{})
		InTurn(func() { close(reached) })
		<-reached
	}
}

func moveLine() {
	for {
		line.Lock()
		waiting := line.waiting
		line.waiting, line.moving = nil, len(waiting) > 0
		line.Unlock()
		if len(waiting) == 0 {
			return
		}
		for round := range slices.Chunk(waiting, wakesPerRound) {
			for _, wake := range round {
				wake()
			}
			runtime.Gosched()
		}
	}
}
