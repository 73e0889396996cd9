// Package atomicfile writes files so that no reader ever sees half of one.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces path with data. The file survives the death of this process,
// but not necessarily a power cut: use WriteSynced for what cannot be made again.
// The temporary file's name starts with a dot, so listings should skip those.
func Write(path string, data []byte, mode fs.FileMode) error {
	return write(path, mode, false, writing(data))
}

// WriteWith is Write for content that fill gives.
func WriteWith(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	return write(path, mode, false, fill)
}

// WriteSynced is Write with the data flushed to the disk before it takes the name.
func WriteSynced(path string, data []byte, mode fs.FileMode) error {
	return write(path, mode, true, writing(data))
}

func writing(data []byte) func(io.Writer) error {
	return func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	}
}

func write(path string, mode fs.FileMode, synced bool, fill func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".tmp-*")
	if err != nil {
		return err
	}
	err = errors.Join(fill(file), file.Chmod(mode))
	if synced {
		err = errors.Join(err, file.Sync())
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
