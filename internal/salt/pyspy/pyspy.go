// Package pyspy reads the stacks of Salt's processes with py-spy, which never pauses them.
package pyspy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"brine/internal/host/proc"
	"brine/internal/salt/realsalt"
)

const requirement = "py-spy==0.4.4"

// patience bounds a dump, and the writing of a recording.
const patience = 30 * time.Second

// Spy is an installed py-spy.
type Spy struct{ program string }

// Obstacle says why this user cannot read the memory of a daemon here, or is nil.
func Obstacle() error {
	if !proc.Observable {
		return errors.New("profiling needs Linux")
	}
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // A kernel without Yama has no such limit.
	return obstacleAt(strings.TrimSpace(string(scope)), os.Geteuid() == 0)
}

func obstacleAt(scope string, root bool) error {
	switch {
	case scope == "3":
		return errors.New("this kernel lets no process read another, until it restarts with kernel.yama.ptrace_scope below 3")
	case scope == "" || scope == "0" || root:
		return nil
	}
	return fmt.Errorf("kernel.yama.ptrace_scope is %s, so only root may read a daemon's stacks; run: sudo sysctl kernel.yama.ptrace_scope=0", scope)
}

// Install gets py-spy into brine's cache, unless it is there.
func Install(ctx context.Context) (*Spy, error) {
	if err := Obstacle(); err != nil {
		return nil, err
	}
	bin, err := realsalt.InstallTool(ctx, requirement)
	return &Spy{filepath.Join(bin, "py-spy")}, err
}

// Sample is a stack that was seen Count times.
type Sample struct {
	// Title is the command line of the process.
	Title string
	// Frames are functions, each as "name (file)", from the outermost, with semicolons between them.
	Frames string
	Count  int64
}

// Recording samples a process and its descendants.
type Recording struct {
	tree *proc.Tree
	dir  string
}

// Record samples running threads rate times a second, and with idle those that wait too. The caller must call Stop.
func (s *Spy) Record(ctx context.Context, pid, rate int, idle bool) (*Recording, error) {
	dir, err := os.MkdirTemp("", "brine-profile")
	if err != nil {
		return nil, err
	}
	argv := []string{
		s.program, "record", "--pid", strconv.Itoa(pid), "--rate", strconv.Itoa(rate), "--output", filepath.Join(dir, "stacks"),
		"--subprocesses", "--nonblocking", "--nolineno", "--format", "raw",
	}
	if idle {
		argv = append(argv, "--idle")
	} else if threads, _ := s.threads(ctx, pid); len(threads) == 0 || threads[0].ID == 0 {
		// Before Python 3.11 it cannot ask the system about a thread, and would take most that wait for running.
		argv = append(argv, "--gil")
	}
	tree, err := proc.Start(proc.Spec{Argv: argv, Log: filepath.Join(dir, "log")})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return &Recording{tree, dir}, nil
}

// Begun reports whether it has found its way around the processes and is sampling, or has ended.
func (r *Recording) Begun() bool {
	select {
	case <-r.tree.Done():
		return true
	default:
		return strings.Contains(proc.Tail(filepath.Join(r.dir, "log"), 20), "Sampling process")
	}
}

// Stop returns what was sampled.
func (r *Recording) Stop() ([]Sample, error) {
	defer os.RemoveAll(r.dir)
	_ = r.tree.Signal(syscall.SIGINT) // It ends by itself with its process.
	select {
	case <-r.tree.Done():
	case <-time.After(patience):
	}
	r.tree.Kill()
	text, err := os.ReadFile(filepath.Join(r.dir, "stacks"))
	if err != nil {
		return nil, fmt.Errorf("py-spy recorded nothing: %s", proc.Tail(filepath.Join(r.dir, "log"), 5))
	}
	return parse(string(text)), nil
}

// sampleLine leaves out the ancestors that come before the process itself.
var sampleLine = regexp.MustCompile(`(?m)^(?:process \d+:"(.*?)";)+([^"\n]+) (\d+)$`)

func parse(text string) (samples []Sample) {
	for _, match := range sampleLine.FindAllStringSubmatch(text, -1) {
		count, _ := strconv.ParseInt(match[3], 10, 64)
		samples = append(samples, Sample{match[1], match[2], count})
	}
	return samples
}

type thread struct {
	ID     int `json:"os_thread_id"`
	Frames []struct {
		Name string
		File string `json:"short_filename"`
		Line int
	}
}

func (s *Spy) threads(ctx context.Context, pid int) (threads []thread, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var printed, complaint bytes.Buffer
	argv := []string{s.program, "dump", "--pid", strconv.Itoa(pid), "--nonblocking", "--json"}
	if err := proc.Run(ctx, proc.Spec{Argv: argv, Stdout: &printed, Stderr: &complaint}); err != nil {
		return nil, fmt.Errorf("py-spy: %w: %s", err, &complaint)
	}
	err = json.Unmarshal(printed.Bytes(), &threads)
	return threads, err
}

// Dump returns each thread's stack, the main one first, as lines of "name (file:line)" from the innermost.
func (s *Spy) Dump(ctx context.Context, pid int) ([][]string, error) {
	threads, err := s.threads(ctx, pid)
	stacks := make([][]string, len(threads))
	for i, thread := range threads {
		outermost := ""
		for _, frame := range thread.Frames {
			stacks[i], outermost = append(stacks[i], fmt.Sprintf("%s (%s:%d)", frame.Name, frame.File, frame.Line)), frame.Name
		}
		if thread.ID == pid || thread.ID == 0 && outermost == "<module>" {
			stacks[0], stacks[i] = stacks[i], stacks[0]
		}
	}
	return stacks, err
}
