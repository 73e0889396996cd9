package daemon

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"brine/internal/event"
)

// jobCache follows the jobs in a master's cache. A large one is looked at less often.
type jobCache struct {
	mu sync.Mutex
	at time.Time
	// came has when each job came in, by the file from which Salt takes its age.
	came map[string]time.Time
}

func (c *jobCache) look(dir string, master event.Subject, recorder event.Recorder) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.at).Seconds()*filesPerSecond < float64(len(c.came)) {
		return
	}
	files, _ := fs.Glob(os.DirFS(dir), "jobs/*/*/jid")
	cached, evicted := &event.JobsCached{Subject: master}, &event.JobsEvicted{Subject: master}
	came := make(map[string]time.Time, len(files))
	for _, file := range files {
		if info, err := os.Stat(filepath.Join(dir, file)); err == nil {
			came[file] = info.ModTime()
			cached.Count, cached.Oldest = cached.Count+1, max(cached.Oldest, time.Since(info.ModTime()))
		}
	}
	for file, since := range c.came {
		if _, kept := came[file]; kept {
			continue
		}
		// The listing is silent about a folder that it could not read.
		if _, err := os.Stat(filepath.Join(dir, file)); errors.Is(err, fs.ErrNotExist) {
			if evicted.Count++; evicted.Count == 1 || time.Since(since) < evicted.Youngest {
				evicted.Youngest = time.Since(since)
			}
		}
	}
	c.at, c.came = time.Now(), came
	if recorder.Record(cached); evicted.Count > 0 {
		recorder.Record(evicted)
	}
}

// maxWeighed bounds the time that it takes to measure a job cache.
const maxWeighed = 50_000

// MeasureJobCache records how much of the disk a master's jobs take, unless they have too many files.
func (d *Daemon) MeasureJobCache() {
	const blockSize = 512
	var bytes, seen int64
	jobs := filepath.Join(d.Root.CacheDir(), "jobs")
	err := filepath.WalkDir(jobs, func(path string, entry fs.DirEntry, err error) error {
		if seen++; err != nil || seen > maxWeighed {
			return cmp.Or(err, fs.ErrInvalid)
		}
		// The 256 folders that jobs are sorted into do not grow in number.
		if info, err := entry.Info(); err == nil && path != jobs && filepath.Dir(path) != jobs {
			bytes += info.Sys().(*syscall.Stat_t).Blocks * blockSize
		}
		return nil
	})
	if err == nil {
		d.Recorder.Record(&event.JobsStored{Subject: d.Subject, Bytes: bytes})
	}
}
