package hostfs

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Content opens bytes, which may be too many to hold in memory, for reading.
type Content func() (io.ReadCloser, error)

// File is the content of a file.
func File(path string) Content {
	return func() (io.ReadCloser, error) { return os.Open(path) }
}

// Text is content held in memory.
func Text(text string) Content {
	return func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
}

func (c Content) copyTo(w io.Writer) error {
	reader, err := c()
	if err != nil {
		return err
	}
	defer reader.Close()
	_, err = io.Copy(w, reader)
	return err
}

func (c Content) head(limit int64) (string, error) {
	reader, err := c()
	if err != nil {
		return "", err
	}
	defer reader.Close()
	data, err := io.ReadAll(io.LimitReader(reader, limit))
	return string(data), err
}

// Same reports whether a and b hold the same bytes.
func Same(a, b Content) (bool, error) {
	first, errA := Digest(a, "sha256")
	second, errB := Digest(b, "sha256")
	return first == second, errors.Join(errA, errB)
}

// Replace gives path new content, so that a reader sees all of the old or all of
// the new. A file keeps its owner and mode. A new one gets perm, less the umask.
func Replace(path string, content Content, perm fs.FileMode) error {
	return ReplaceWith(path, perm, content.copyTo)
}

// ReplaceWith is Replace for content that write produces. If write fails, path stays as it was.
func ReplaceWith(path string, perm fs.FileMode, write func(io.Writer) error) error {
	old, err := Stat(path, false)
	inherit := err == nil && !old.IsLink()
	if inherit {
		perm = 0o600
	}
	draft := filepath.Join(filepath.Dir(path), ".tmp-"+rand.Text())
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: errors.Unwrap(err)}
	}
	defer os.Remove(draft)
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	if inherit {
		if _, err := (Perms{int64(old.Uid), int64(old.Gid), old.Perm()}).Apply(draft, false); err != nil {
			return err
		}
	}
	return os.Rename(draft, path)
}
