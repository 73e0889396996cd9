package daemon

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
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
