package simulated

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"brine/internal/wire/crypt"
	"brine/minion/internal/job"
	"brine/minion/internal/release"
)

const (
	// maxCachedFiles bounds what one minion remembers. Beyond it, it starts cold again.
	maxCachedFiles = 10_000
	maxDocument    = 16 << 20
)

type fileID struct{ saltenv, path string }

func parseURL(url, saltenv string) (fileID, bool) {
	path, ok := strings.CutPrefix(url, "salt://")
	path, chosen, _ := strings.Cut(path, "?saltenv=")
	if chosen != "" {
		saltenv = chosen
	}
	return fileID{saltenv, path}, ok
}

// cachedFile is all that a simulated minion keeps of a file.
type cachedFile struct {
	sum string
	// document is set for an SLS, a top file or a template.
	document *document
	// changed is whether the fetch that returned this had to download it.
	changed bool
}

type fileCache struct {
	mu    sync.Mutex
	files map[fileID]cachedFile
}

func (f *fileCache) get(file fileID) cachedFile {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.files[file]
}

func (f *fileCache) put(file fileID, cached cachedFile) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.files == nil || len(f.files) >= maxCachedFiles {
		f.files = map[fileID]cachedFile{}
	}
	f.files[file] = cached
}

// fetch makes the requests of Salt's cp.cache_file: it asks for the hash, and
// downloads the file unless it has it. With read, it also scans the file.
func (c *call) fetch(ctx context.Context, files job.Files, file fileID, read bool) (cachedFile, error) {
	sum, hashType, err := files.Hash(ctx, file.saltenv, file.path)
	if c.host.Release().FindsFiles && (err == nil || errors.Is(err, job.ErrNotFound)) {
		// Only the request matters: the answer is a mode for a file that is never written.
		_, _ = files.Mode(ctx, file.saltenv, file.path)
	}
	if err != nil {
		return cachedFile{}, err
	}
	if cached := c.executor.files.get(file); cached.sum == sum && (cached.document != nil || !read) {
		return cached, nil
	}
	text, err := download(ctx, files, file, sum, hashType, read)
	if err != nil {
		return cachedFile{}, err
	}
	cached := cachedFile{sum: sum}
	if read {
		cached.document = c.executor.model.documents.scan(sum, text)
	}
	c.executor.files.put(file, cached)
	cached.changed = true
	return cached, nil
}

// nextStage returns the file server for a further stage of a state run.
func (c *call) nextStage() (files job.Files, done func()) {
	if c.host.Release().FileConnections == release.PerStage {
		return c.host.SeparateFiles()
	}
	return c.host.Files(), func() {}
}

// download checks a file against its hash, and returns its text if asked to keep it.
func download(ctx context.Context, files job.Files, file fileID, sum, hashType string, keep bool) ([]byte, error) {
	algorithm, err := crypt.HashType(hashType)
	if err != nil {
		return nil, err
	}
	var text boundedBuffer
	hash := algorithm.New()
	var sink io.Writer = hash
	if keep {
		sink = io.MultiWriter(hash, &text)
	}
	if err := files.Fetch(ctx, file.saltenv, file.path, sink); err != nil {
		return nil, err
	}
	if hex.EncodeToString(hash.Sum(nil)) != sum {
		return nil, fmt.Errorf("salt://%s does not match the hash that the master gave for it", file.path)
	}
	return text.kept.Bytes(), nil
}

type boundedBuffer struct{ kept bytes.Buffer }

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if b.kept.Len()+len(data) > maxDocument {
		return 0, fmt.Errorf("a state file may have at most %d bytes", maxDocument)
	}
	return b.kept.Write(data)
}
