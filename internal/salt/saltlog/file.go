package saltlog

import (
	"os"
	"path/filepath"
	"sync"
)

// followedFile appends to whichever file has its path. Salt's packages rotate
// logs by renaming them and send no signal, so the daemon has to notice.
type followedFile struct {
	path string

	mu     sync.Mutex
	file   *os.File
	opened os.FileInfo
	closed bool
}

func (f *followedFile) open() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o750); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return err
	}
	if f.file != nil {
		_ = f.file.Close()
	}
	f.file = file
	f.opened, err = file.Stat()
	return err
}

func (f *followedFile) Write(line []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if named, _ := os.Stat(f.path); !f.closed && !os.SameFile(named, f.opened) {
		_ = f.open() // The old file is better than none.
	}
	return f.file.Write(line)
}

func (f *followedFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	return f.file.Close()
}
