package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"brine/internal/host/self"
)

// Observable is true where trees can be listed and measured.
const Observable = true

// tick is the unit of CPU time in /proc, on every architecture that Go supports.
const tick = 10 * time.Millisecond

// lastingExecutable names this binary even after its file has been replaced or deleted.
const lastingExecutable = "/proc/self/exe"

// adoptOrphans keeps within the tree those processes that detach themselves, as Salt's jobs do.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// endUnadopted has nothing to do, since every descendant was adopted and reaped.
func endUnadopted(int) {}

func programAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func signalTree(watchdog, first int, signal syscall.Signal) {
	// The group goes first, in one step, so that no parent sees a child die and replaces it.
	// The session shows that the group's number has not passed to a stranger.
	if session, err := unix.Getsid(first); err == nil && session == watchdog {
		_ = syscall.Kill(-first, signal)
	} else {
		first = 0
	}
	for _, pid := range descendants(watchdog) {
		if group, err := syscall.Getpgid(pid); err == nil && group != first {
			_ = syscall.Kill(pid, signal)
		}
	}
}

// descendants lists the processes below root, parents first.
func descendants(root int) []int {
	children := listedChildren
	if _, err := os.Stat("/proc/thread-self/children"); err != nil || !self.Serves.Load() {
		byParent := scanParents(root)
		children = func(pid int) []int { return byParent[pid] }
	}
	found, seen := []int{root}, map[int]bool{root: true}
	for i := 0; i < len(found); i++ {
		for _, child := range children(found[i]) {
			if !seen[child] {
				found, seen[child] = append(found, child), true
			}
		}
	}
	return found[1:]
}

func listedChildren(pid int) []int {
	var children []int
	dir := fmt.Sprintf("/proc/%d/task", pid)
	threads, _ := os.ReadDir(dir)
	for _, thread := range threads {
		text, _ := os.ReadFile(filepath.Join(dir, thread.Name(), "children"))
		for field := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(field); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

// scanParents reads every process of the host, for kernels that keep no lists of children and for
// trees that adopt no orphans. A member of root's group whose parent is outside it counts as root's child.
func scanParents(root int) map[int][]int {
	byParent := map[int][]int{}
	all, _ := procfs.AllProcs()
	slices.SortFunc(all, func(a, b procfs.Proc) int { return a.PID - b.PID })
	for _, process := range all {
		if stat, err := process.Stat(); err == nil {
			if group, _ := syscall.Getpgid(stat.PPID); stat.PGRP == root && group != root {
				stat.PPID = root
			}
			byParent[stat.PPID] = append(byParent[stat.PPID], process.PID)
		}
	}
	return byParent
}

func listTree(watchdog, first int, measured bool) ([]Process, error) {
	adopter, _ := inspect(watchdog, false)
	var processes []Process
	for _, pid := range descendants(watchdog) {
		process, err := inspect(pid, measured)
		if err != nil {
			// It has ended. Its parent is known until that has waited for it.
			if parent := slices.IndexFunc(processes, func(p Process) bool { return p.PID == process.Parent }); parent >= 0 {
				processes[parent].DeadChild = pid
			}
			continue
		}
		// An adopted orphan is listed before it once process ids have wrapped around.
		if pid == first {
			process.ChildCPU += adopter.ChildCPU
			processes = slices.Insert(processes, 0, process)
		} else {
			processes = append(processes, process)
		}
	}
	return processes, nil
}

// treeCPU reads each process's own clock, which is not rounded to ticks. It counts one that has ended and not been waited for.
func treeCPU(watchdog int) (total time.Duration, _ error) {
	for i, pid := range append([]int{watchdog}, descendants(watchdog)...) {
		entry, _ := procfs.NewProc(pid)
		if stat, err := entry.Stat(); err == nil {
			total += time.Duration(stat.CUTime+stat.CSTime) * tick
		}
		// This is the id that clock_getcpuclockid gives.
		var own unix.Timespec
		if i > 0 && unix.ClockGettime(int32(^pid<<3|2), &own) == nil {
			total += time.Duration(own.Nano())
		}
	}
	return total, nil
}

// Confine keeps every thread of the tree, and those that it starts later, on one of the cores that
// this process may use. Any two that are given the same lot share that core, and a negative one frees them. It needs Linux.
func (t *Tree) Confine(lot int) error {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(os.Getpid(), &allowed); err != nil {
		return err
	}
	for core, place, chosen := 0, 0, lot%allowed.Count(); lot >= 0 && allowed.Count() > 1; core++ {
		if allowed.IsSet(core) {
			if place++; place-1 != chosen {
				allowed.Clear(core)
			}
		}
	}
	for _, pid := range descendants(t.watchdog.Process.Pid) {
		threads, _ := procfs.AllThreads(pid)
		for _, thread := range threads {
			if err := unix.SchedSetaffinity(thread.PID, &allowed); err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
		}
	}
	return nil
}

// OpenStderr gives a new reader to the pipe that the tree was started with as Stderr. It needs Linux.
func (t *Tree) OpenStderr() (*os.File, error) {
	if isClosed(t.gone) {
		return nil, os.ErrNotExist
	}
	// The watchdog's, since the program may have replaced its own.
	return os.Open(fmt.Sprintf("/proc/%d/fd/2", t.watchdog.Process.Pid))
}

// MeasureFrom is Tree.Measure for a process that someone else started. It needs Linux.
func MeasureFrom(pid int) ([]Process, error) {
	first, err := inspect(pid, true)
	if err != nil {
		return nil, err
	}
	rest, err := listTree(pid, pid, true)
	return append([]Process{first}, rest...), err
}

// Find describes any process, without Memory and Descriptors. It needs Linux.
func Find(pid int) (Process, error) { return inspect(pid, false) }

// Self measures this process, whose memory is its whole resident size. It needs Linux.
func Self() (Process, error) {
	self, err := inspect(os.Getpid(), false)
	self.Memory, self.Descriptors = self.resident, descriptorsOf(self.PID)
	return self, err
}

func inspect(pid int, measured bool) (Process, error) {
	entry, err := procfs.NewProc(pid)
	if err != nil {
		return Process{}, err
	}
	stat, err := entry.Stat()
	if err != nil {
		return Process{}, err
	}
	if stat.State == "Z" {
		return Process{Parent: stat.PPID}, os.ErrProcessDone
	}
	words, _ := entry.CmdLine()
	process := Process{
		PID: pid, Parent: stat.PPID,
		Title:    strings.TrimSpace(strings.Join(words, " ")),
		Stopped:  stat.State == "T",
		Busy:     stat.State == "R" || stat.State == "D",
		CPU:      time.Duration(stat.UTime+stat.STime) * tick,
		ChildCPU: time.Duration(stat.CUTime+stat.CSTime) * tick,
		resident: int64(stat.ResidentMemory()),
	}
	if !measured {
		return process, nil
	}
	process.Memory = process.resident
	if !isLargeBrine(entry, process.Memory) {
		readShares(&process)
	}
	process.Descriptors, process.Waited = descriptorsOf(pid), waitOf(pid)
	return process, nil
}

// readShares parses the file itself, since the library leaves out Pss_File.
func readShares(process *Process) {
	rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", process.PID))
	for name, figure := range map[string]*int64{"\nPss:": &process.Memory, "\nPss_File:": &process.FileMemory, "\nAnonymous:": &process.Heap} {
		var kibibytes int64
		_, rest, _ := strings.Cut(string(rollup), name)
		if _, err := fmt.Sscan(rest, &kibibytes); err == nil {
			*figure = kibibytes << 10
		}
	}
}

// isLargeBrine picks out a process that shares next to nothing, and whose pages would take a tenth of a second to walk.
func isLargeBrine(entry procfs.Proc, resident int64) bool {
	const large = 256 << 20
	if resident < large {
		return false
	}
	theirs, _ := entry.Executable()
	ours, err := os.Executable()
	return err == nil && theirs == ours
}
