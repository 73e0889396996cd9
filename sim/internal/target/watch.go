package target

import (
	"context"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"brine/internal/host/proc"
	"brine/sim/history"
)

const (
	samplePeriod = time.Second
	logPeriod    = 200 * time.Millisecond
)

// generatorName is the name under which brine's own process is sampled.
const generatorName = "brine"

// every calls do each period until ctx ends.
func every(ctx context.Context, period time.Duration, do func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			do()
		}
	}
}

// Sample records what every daemon and brine itself use now. The target does so each
// second by itself; a run may add a sample at a moment that matters, such as the load's start.
func (r *Running) Sample() {
	for _, daemon := range r.Daemons() {
		daemon.sample()
	}
	r.sampleOthers()
}

// Follow has a process that does part of brine's work sampled as the generator's.
func (r *Running) Follow(name string, tree *proc.Tree) { r.helpers.Store(name, tree) }

// sampleOthers samples the processes that are not daemons of this run.
func (r *Running) sampleOthers() {
	recorder := r.setup.Recorder
	if self, err := proc.Self(); err == nil {
		self.Title = generatorName
		recordSamples(recorder, history.Record{Name: generatorName}, []proc.Process{self}, history.Usage{Role: history.RoleGenerator, Goroutines: runtime.NumGoroutine()})
	}
	for name, tree := range r.helpers.Range {
		processes, _ := tree.(*proc.Tree).Measure()
		recordSamples(recorder, history.Record{Name: name.(string)}, processes, history.Usage{Role: history.RoleGenerator})
	}
	if config := r.target.running; config != nil {
		if pid := runningPID(config); pid != 0 {
			processes, _ := proc.MeasureFrom(pid)
			// A live master's cache may be huge, and is not brine's to walk each second.
			recordSamples(recorder, history.Record{Name: masterName(0)}, processes, history.Usage{Role: history.RoleMaster})
		}
	}
}

func (d *Daemon) sample() {
	tree := d.current()
	if tree == nil {
		return
	}
	whole := history.Usage{Role: d.Role}
	if d.Role != history.RoleAPI {
		whole.CacheFiles = d.cacheFiles.count(d.Root.CacheDir(), d.exact)
	}
	var processes []proc.Process
	if d.exact {
		processes, _ = tree.Measure()
		whole.Goroutines = d.goroutines()
	} else {
		// Walking the pages of Salt's processes each second would cost more than a fleet's returns do.
		processes, _ = d.estimator.Measure(tree, d.Role == history.RoleMinion)
	}
	recordSamples(d.recorder, history.Record{Name: d.Name, Master: d.Master, Minion: d.Minion}, processes, whole)
}

// goroutines is 0 for Salt, and for a master that is frozen.
func (d *Daemon) goroutines() (count int) {
	if d.control != "" {
		ctx, cancel := context.WithTimeout(context.Background(), samplePeriod/10)
		defer cancel()
		count, _ = d.control.Goroutines(ctx)
	}
	return count
}

// recordSamples gives the first process what is known only of the whole daemon.
func recordSamples(recorder *history.Recorder, record history.Record, processes []proc.Process, whole history.Usage) {
	record.Kind, record.At = history.Sampled, recorder.Now()
	for _, process := range processes {
		record.Usage = &history.Usage{
			Role: whole.Role, PID: process.PID, Title: shortTitle(process.Title), CPU: process.CPU, ChildCPU: process.ChildCPU,
			Memory: process.Memory, FileMemory: process.FileMemory, Descriptors: process.Descriptors,
			CacheFiles: whole.CacheFiles, Goroutines: whole.Goroutines,
		}
		if whole.Role == history.RoleMinion {
			record.Usage.Waited = process.Waited
		}
		recorder.Record(record)
		whole = history.Usage{Role: whole.Role}
	}
}

// cacheCount counts the files in a cache. Unless a check needs every count, that of
// a large fleet is walked less often, so that sampling keeps to a small part of a core.
type cacheCount struct {
	mu    sync.Mutex
	files int
	at    time.Time
}

func (c *cacheCount) count(dir string, always bool) int {
	const filesPerSecond = 500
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
