// Package jobs names jobs and keeps them on disk in the layout of Salt's
// local_cache returner, which Salt's own tools read directly:
//
//	jobs/<hash[:2]>/<hash[2:]>/jid, .load.p, .minions.p, <id>/return.p, <id>/out.p
package jobs

import (
	"crypto"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"brine/internal/host/atomicfile"
	"brine/internal/py/value"
	"brine/master/internal/packfile"
)

const (
	jidFile     = "jid"
	loadFile    = ".load.p"
	minionsFile = ".minions.p"
	noCacheFile = "nocache"
	returnFile  = "return.p"
	outFile     = "out.p"

	// openJobs bounds how many jobs are remembered as having a folder.
	openJobs = 256
	// uncachedReturns is how many returns that are kept off the disk are still known when resent.
	uncachedReturns = 1 << 16
)

// Cache is a job cache.
type Cache struct {
	dir         string
	hash        crypto.Hash
	keepReturns bool
	uncached    *Recent

	mu   sync.Mutex
	open map[string]*folder
}

type folder struct {
	path    string
	noCache bool
	usual   usualReturn
}

// Open returns the cache in dir. Without keepReturns it holds only the jobs themselves.
func Open(dir string, hash crypto.Hash, keepReturns bool) (*Cache, error) {
	cache := &Cache{dir: dir, hash: hash, keepReturns: keepReturns, uncached: NewRecent(uncachedReturns), open: map[string]*folder{}}
	return cache, os.MkdirAll(dir, 0o750)
}

func (c *Cache) digest(text string) string {
	hash := c.hash.New()
	hash.Write([]byte(text))
	return hex.EncodeToString(hash.Sum(nil))
}

func (c *Cache) path(jid string) string {
	sum := c.digest(jid)
	return filepath.Join(c.dir, sum[:2], sum[2:])
}

// Claim takes ids from next until it has one that no cached job bears, which
// keeps ids unique across a restart with the clock set back.
func (c *Cache) Claim(next func() string) (string, error) {
	for {
		jid := next()
		path := c.path(jid)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return "", err
		}
		if err := os.Mkdir(path, 0o750); !errors.Is(err, fs.ErrExist) {
			return jid, err
		}
	}
}

// Save records a job and whom it targets. A jid that is used again, as Salt
// does for the batches of one run, gains the new targets.
func (c *Cache) Save(jid string, load *value.Map, minions []string, noCache bool) error {
	path := c.path(jid)
	if err := os.MkdirAll(path, 0o750); err != nil {
		return err
	}
	err := atomicfile.Write(filepath.Join(path, jidFile), []byte(jid), 0o600)
	if noCache {
		err = errors.Join(err, atomicfile.Write(filepath.Join(path, noCacheFile), nil, 0o600))
	}
	// Salt cannot read a job without this file, even if the list is empty.
	all := slices.Concat(readIDs(filepath.Join(path, minionsFile)), minions)
	slices.Sort(all)
	err = errors.Join(err, packfile.Write(filepath.Join(path, minionsFile), value.From(slices.Compact(all))))
	return errors.Join(err, packfile.Write(filepath.Join(path, loadFile), load))
}

// MarkSent notes that the request with this fingerprint was published under jid, to minions.
func (c *Cache) MarkSent(jid, fingerprint string, minions []string) error {
	return packfile.Write(c.sentPath(jid, fingerprint), value.From(minions))
}

// Sent returns what MarkSent noted, if it did.
func (c *Cache) Sent(jid, fingerprint string) (minions []string, ok bool) {
	path := c.sentPath(jid, fingerprint)
	if _, err := os.Stat(path); err != nil {
		return nil, false
	}
	return readIDs(path), true
}

// Salt skips the names in a job's folder that start with a dot.
func (c *Cache) sentPath(jid, fingerprint string) string {
	return filepath.Join(c.path(jid), ".sent-"+c.digest(fingerprint))
}

// SaveReturn keeps the first return of a minion for a job and reports whether
// this was it. The caller has checked that id can name a file.
func (c *Cache) SaveReturn(jid, id string, load *value.Map) (first bool, err error) {
	if !c.keepReturns {
		return c.uncached.Add(jid, id), nil
	}
	first, err = c.saveReturn(jid, id, load)
	if errors.Is(err, fs.ErrNotExist) {
		// The job expired, or someone emptied the cache, after we last looked.
		c.mu.Lock()
		delete(c.open, jid)
		c.mu.Unlock()
		first, err = c.saveReturn(jid, id, load)
	}
	return first, err
}

func (c *Cache) saveReturn(jid, id string, load *value.Map) (first bool, err error) {
	job, err := c.folderFor(jid, load)
	if err != nil {
		return false, err
	}
	if job.noCache || id == jidFile || id == noCacheFile {
		return c.uncached.Add(jid, id), nil
	}
	stored, err := packReturn(load)
	if err == nil {
		err = job.store(id, stored)
	}
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err == nil, nil
	}
	return false, fmt.Errorf("store the return of %s for job %s: %w", id, jid, err)
}

// folderFor makes a record for a job that this master never published, such as a scheduled one.
func (c *Cache) folderFor(jid string, load *value.Map) (*folder, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if job, ok := c.open[jid]; ok {
		return job, nil
	}
	job := &folder{path: c.path(jid)}
	if _, err := os.Stat(filepath.Join(job.path, loadFile)); err != nil {
		if err := c.Save(jid, load, nil, false); err != nil {
			return nil, err
		}
	}
	_, err := os.Stat(filepath.Join(job.path, noCacheFile))
	job.noCache = err == nil
	if len(c.open) >= openJobs {
		clear(c.open)
	}
	c.open[jid] = job
	return job, nil
}

// readIDs returns the list of ids in a file, or none if it cannot be read.
func readIDs(path string) []string {
	stored, _ := packfile.Read(path)
	return value.NewMap("ids", stored).Strings("ids")
}
