package daemon

import (
	"context"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"brine/internal/event"
	"brine/internal/host/proc"
	"brine/sim/history"
)

// goroutinesPatience is a small part of the time between samples.
const goroutinesPatience = 100 * time.Millisecond

// filesPerSecond bounds the work of walking a cache.
const filesPerSecond = 500

// Sample records what its processes use now, and returns their memory.
func (d *Daemon) Sample() int64 {
	tree := d.current()
	if tree == nil {
		return 0
	}
	whole := history.Usage{Role: d.Role}
	if d.Role != history.RoleAPI {
		whole.CacheFiles = d.cacheFiles.count(d.Root.CacheDir(), d.ExactSamples)
	}
	var processes []proc.Process
	if d.ExactSamples {
		processes, _ = tree.Measure()
		whole.Goroutines = d.goroutines()
	} else {
		// Walking the pages of Salt's processes each second would cost more than a fleet's returns do.
		processes, _ = d.estimator.Measure(tree, d.Role == history.RoleMinion)
	}
	for i := range processes {
		// Only exact figures show a small leak, and Go's collector takes and gives back memory in swings that would feign one.
		if d.Builtin || !d.ExactSamples {
			processes[i].Heap = 0
		}
	}
	memory := RecordSamples(d.Recorder, event.Sampled{Subject: d.Subject, Daemon: d.Name}, processes, whole)
	if d.FollowsJobs {
		d.jobCache.look(d.Root.CacheDir(), d.Subject, d.Recorder)
	}
	return memory
}

// goroutines is 0 for Salt, and for a master that is frozen.
func (d *Daemon) goroutines() (count int) {
	if d.Goroutines != nil {
		ctx, cancel := context.WithTimeout(context.Background(), goroutinesPatience)
		defer cancel()
		count, _ = d.Goroutines(ctx)
	}
	return count
}

// RecordSamples gives the first process what is known only of the whole daemon. It returns the memory of all.
func RecordSamples(recorder event.Recorder, sample event.Sampled, processes []proc.Process, whole history.Usage) (memory int64) {
	sample.At = recorder.Now()
	for _, process := range processes {
		sample.Usage = &history.Usage{
			Role: whole.Role, PID: process.PID, Title: shortTitle(process.Title), CPU: process.CPU, ChildCPU: process.ChildCPU,
			Parent: process.Parent, DeadChild: process.DeadChild,
			Memory: process.Memory, FileMemory: process.FileMemory, Heap: process.Heap, Descriptors: process.Descriptors,
			CacheFiles: whole.CacheFiles, Goroutines: whole.Goroutines,
		}
		if whole.Role == history.RoleMinion {
			sample.Usage.Waited = process.Waited
		}
		recorder.Record(&sample)
		whole, memory = history.Usage{Role: whole.Role}, memory+process.Memory
	}
	return memory
}

// cacheCount counts the files in a cache. Unless a check needs every count, that of
// a large fleet is walked less often, so that sampling keeps to a small part of a core.
type cacheCount struct {
	mu    sync.Mutex
	files int
	at    time.Time
}

func (c *cacheCount) count(dir string, always bool) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !always && c.files > filesPerSecond && time.Since(c.at).Seconds()*filesPerSecond < float64(c.files) {
		return history.NotCounted
	}
	c.files, c.at = countCacheFiles(dir), time.Now()
	return c.files
}

// countCacheFiles leaves out the job cache, which grows by design.
func countCacheFiles(dir string) int {
	count, jobs := 0, filepath.Join(dir, "jobs")
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if path == jobs {
			return filepath.SkipDir
		}
		if entry != nil && !entry.IsDir() {
			count++
		}
		return nil
	})
	return count
}

// shortTitle keeps the program and the role that Salt appends to its command line. The rest
// is the same in every sample, or is a job's arguments, which may be secret.
func shortTitle(title string) string {
	words := strings.Fields(title)
	if len(words) > 1 && strings.HasPrefix(filepath.Base(words[0]), "python") && strings.HasPrefix(filepath.Base(words[1]), "salt") {
		words = words[1:]
	}
	if len(words) == 0 {
		return ""
	}
	program := filepath.Base(words[0])
	if config := slices.Index(words, "-c"); strings.HasPrefix(program, "salt-") && config > 0 && config+2 < len(words) {
		return program + " " + strings.Join(words[config+2:], " ")
	}
	return program
}

var workerNumber = regexp.MustCompile(`-\d+$`)

// RoleOf names a kind of process of this daemon, such as "master MWorker-default", given the command line of one.
func (d *Daemon) RoleOf(title string) string {
	_, role, _ := strings.Cut(shortTitle(title), " ")
	// A job's process has its jid in the title.
	if d.Role == history.RoleMinion && strings.ContainsAny(role, "0123456789") {
		role = "job"
	}
	last := role[strings.LastIndex(role, " ")+1:]
	return strings.TrimSpace(string(d.Role) + " " + workerNumber.ReplaceAllString(last, ""))
}
