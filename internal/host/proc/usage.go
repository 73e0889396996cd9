package proc

import "time"

// Process is one live member of a tree.
type Process struct {
	PID, Parent int
	// Title is the command line, which Salt rewrites to name each process's role.
	Title string
	// Stopped is true while a signal holds the process.
	Stopped bool
	// Busy is true if its main thread is running, or waits only for a core or the disk.
	Busy bool
	// CPU is the user and system time of the process itself.
	CPU time.Duration
	// ChildCPU is that of its ended descendants. A tree's first process also answers for ended orphans.
	ChildCPU time.Duration
	// Waited is how long its live threads have been ready to run without a core.
	Waited time.Duration
	// Memory is the proportional set size in bytes, so that pages shared after a fork count once.
	Memory int64
	// FileMemory is the part of Memory that holds files, such as the program. It moves as other processes map them.
	FileMemory int64
	// Heap is its resident memory that holds no file. Unlike Memory, it stays as it is when a relative forks, ends or writes to a shared page.
	Heap        int64
	Descriptors int
	// DeadChild is one of its children that has ended and has not been waited for, or 0.
	DeadChild int
	resident  int64
}

// Writer is a process that has been suspended in the middle of a new file.
type Writer struct {
	PID     int
	Path    string
	Written int64
}

// Processes lists the live processes, parents first, without Waited, Memory and Descriptors. It needs Linux.
func (t *Tree) Processes() ([]Process, error) { return t.list(false) }

// Measure is Processes with Waited, Memory and Descriptors, which cost about a millisecond a process.
func (t *Tree) Measure() ([]Process, error) { return t.list(true) }

func (t *Tree) list(measured bool) ([]Process, error) {
	if isClosed(t.gone) {
		return nil, nil
	}
	return listTree(t.watchdog.Process.Pid, t.pid, measured)
}

// CPU is the user and system time of the whole tree so far, ended processes included.
// While the tree runs, it needs Linux.
func (t *Tree) CPU() (time.Duration, error) {
	total, err := treeCPU(t.watchdog.Process.Pid)
	if isClosed(t.gone) {
		state := t.reaper.ProcessState
		return state.UserTime() + state.SystemTime(), nil
	}
	return total, err
}
