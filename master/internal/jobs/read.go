package jobs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"brine/internal/py/value"
	"brine/master/internal/packfile"
)

// Load returns the request that started a job, or nil for an unknown job.
func (c *Cache) Load(jid string) (*value.Map, error) {
	stored, err := packfile.Read(filepath.Join(c.path(jid), loadFile))
	load, _ := stored.(*value.Map)
	return load, ignoreMissing(err)
}

// Minions returns the ids that a job targeted, sorted.
func (c *Cache) Minions(jid string) []string {
	return readIDs(filepath.Join(c.path(jid), minionsFile))
}

// Returns maps each minion that answered a job to its return, retcode, success and out.
func (c *Cache) Returns(jid string) (*value.Map, error) {
	path := c.path(jid)
	entries, err := os.ReadDir(path)
	returns := value.NewMapSized(len(entries))
	for _, entry := range entries {
		if entry.Type()&(fs.ModeDir|fs.ModeSymlink) == 0 || entry.Name()[0] == '.' {
			continue
		}
		stored, err := packfile.Read(filepath.Join(path, entry.Name(), returnFile))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		result, _ := stored.(*value.Map)
		if !result.Has("return") {
			result = value.NewMap("return", stored) // as Salt 2016 wrote it
		}
		if out, err := packfile.Read(filepath.Join(path, entry.Name(), outFile)); err == nil {
			result.Set("out", out)
		}
		returns.Set(entry.Name(), result)
	}
	return returns, ignoreMissing(err)
}

// List returns the id of every cached job, oldest first.
func (c *Cache) List() ([]string, error) {
	var jids []string
	err := c.walk(func(path string) error {
		jid, err := os.ReadFile(filepath.Join(path, jidFile))
		if err == nil {
			jids = append(jids, string(jid))
		}
		return ignoreMissing(err)
	})
	slices.Sort(jids)
	return jids, err
}

// Expire removes the jobs that were published before cutoff.
func (c *Cache) Expire(cutoff time.Time) error {
	return c.walk(func(path string) error {
		info, err := os.Stat(filepath.Join(path, jidFile))
		if errors.Is(err, fs.ErrNotExist) {
			info, err = os.Stat(path)
		}
		if err != nil || !info.ModTime().Before(cutoff) {
			return ignoreMissing(err)
		}
		return os.RemoveAll(path)
	})
}

// walk visits each job's folder. It goes on after an error, so that one bad job does not hide the rest.
func (c *Cache) walk(visit func(path string) error) error {
	shards, first := os.ReadDir(c.dir)
	for _, shard := range shards {
		folders, _ := os.ReadDir(filepath.Join(c.dir, shard.Name()))
		for _, job := range folders {
			if err := visit(filepath.Join(c.dir, shard.Name(), job.Name())); first == nil {
				first = err
			}
		}
	}
	return ignoreMissing(first)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
