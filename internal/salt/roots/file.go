package roots

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"brine/internal/memo"
	"brine/internal/py/saltyaml"
	"brine/internal/wire/crypt"
)

// File is a regular file that Find found.
type File struct {
	// Path is its place on disk, and Rel its cleaned path within the environment.
	Path, Rel string
	Info      fs.FileInfo

	// With ConfineLinks, a link swapped in after Find still cannot lead out of root.
	root, resolved string
}

// Open opens the file for reading.
func (f File) Open() (*os.File, error) {
	if f.root != "" {
		return os.OpenInRoot(f.root, f.resolved)
	}
	return os.Open(f.Path)
}

// Chunk reads up to size bytes from offset. Past the end it returns none, and no error.
func (f File) Chunk(offset int64, size int) ([]byte, error) {
	if offset < 0 || size < 0 {
		return nil, fmt.Errorf("%s: cannot read %d bytes at offset %d", f.Rel, size, offset)
	}
	file, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, max(0, min(int64(size), info.Size()-offset)))
	n, err := file.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// ReadAll reads the whole file, if it holds at most limit bytes.
func (f File) ReadAll(limit int) ([]byte, error) {
	data, err := f.Chunk(0, limit+1)
	if len(data) > limit {
		return nil, fmt.Errorf("%s: larger than the limit of %d bytes", f.Rel, limit)
	}
	return data, err
}

// Stat returns the list that Salt sends for a file: mode, inode, device, links,
// owner, group, size and three times, all of which are the time of modification here.
func (f File) Stat() []any {
	stat, ok := f.Info.Sys().(*syscall.Stat_t)
	if !ok {
		return nil
	}
	modified := f.Info.ModTime().Unix()
	return []any{
		int64(stat.Mode), int64(stat.Ino), int64(stat.Dev), int64(stat.Nlink), int64(stat.Uid), int64(stat.Gid),
		f.Info.Size(), modified, modified, modified,
	}
}

// settleTime outlasts the tick of the clock that stamps files.
const settleTime = 50 * time.Millisecond

// Settled reports whether what is read from the file from now on may be cached
// until Unchanged says otherwise. One written a moment ago could be written again under the same time stamp.
func (f File) Settled() bool { return time.Since(f.Info.ModTime()).Abs() > settleTime }

// Unchanged reports whether f is the same file as earlier, with the same size and time of modification.
func (f File) Unchanged(earlier File) bool {
	return earlier.Info != nil && os.SameFile(f.Info, earlier.Info) &&
		f.Info.Size() == earlier.Info.Size() && f.Info.ModTime().Equal(earlier.Info.ModTime())
}

// cacheBytes bounds each of the two caches.
const cacheBytes = 16 << 20

type digestKey struct{ path, kind string }

// derived is something worked out from one version of a file.
type derived struct {
	file File
	text string
}

func cached[K comparable](cache *memo.Cache[K, derived], key K, f File, derive func() (string, error)) (string, error) {
	if known, _ := cache.Get(key); f.Unchanged(known.file) {
		return known.text, nil
	}
	settled := f.Settled()
	text, err := derive()
	if err == nil && settled {
		cache.Put(key, derived{f, text}, len(text)+len(f.Path))
	}
	return text, err
}

// Hash returns a file's digest in hexadecimal, reading it only if it has changed.
func (r *Roots) Hash(f File, kind string) (string, error) {
	return cached(r.digests, digestKey{f.Path, kind}, f, func() (string, error) { return digest(f, kind) })
}

// Text returns a file as saltyaml.Source decodes it, reading it only if it has changed.
func (r *Roots) Text(f File) (string, error) {
	return cached(r.texts, f.Path, f, func() (string, error) {
		data, err := f.ReadAll(saltyaml.MaxBytes)
		if err != nil {
			return "", err
		}
		return saltyaml.Source(f.Rel, data)
	})
}

func digest(f File, kind string) (string, error) {
	algorithm, err := crypt.HashType(kind)
	if err != nil {
		return "", err
	}
	file, err := f.Open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := algorithm.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
