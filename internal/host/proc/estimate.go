package proc

import (
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

// Estimator measures a tree at a fraction of Measure's cost. The zero Estimator is ready for use.
type Estimator struct {
	mu sync.Mutex
	at time.Time
	// shared is, by process, how much less than its resident size it answered for at that time.
	shared map[int]int64
}

// Measure is Tree.Measure every 15 s. In between, memory follows each process's resident size, and Waited is 0 unless asked for.
func (e *Estimator) Measure(t *Tree, waits bool) ([]Process, error) {
	const period = 15 * time.Second
	e.mu.Lock()
	defer e.mu.Unlock()
	processes, err := t.Processes()
	fresh := time.Since(e.at) < period
	for i := 0; fresh && i < len(processes); i++ {
		p := &processes[i]
		var shared int64
		shared, fresh = e.shared[p.PID]
		p.Memory, p.Descriptors = max(p.resident-shared, 0), descriptorsOf(p.PID)
		if waits {
			p.Waited = waitOf(p.PID)
		}
	}
	if fresh {
		return processes, err
	}
	processes, err = t.Measure()
	e.at, e.shared = time.Now(), map[int]int64{}
	for _, p := range processes {
		e.shared[p.PID] = p.resident - p.Memory
	}
	return processes, err
}

func descriptorsOf(pid int) (count int) {
	if entry, err := procfs.NewProc(pid); err == nil {
		count, _ = entry.FileDescriptorsLen()
	}
	return count
}

func waitOf(pid int) (waited time.Duration) {
	threads, _ := procfs.AllThreads(pid)
	for _, thread := range threads {
		if scheduled, err := thread.Schedstat(); err == nil {
			waited += time.Duration(scheduled.WaitingNanoseconds)
		}
	}
	return waited
}
