package history

import (
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// CompressedName takes the place of FileName in the folder of a long run.
const CompressedName = FileName + ".gz"

// longRun is the least load whose history is compressed.
const longRun = 30 * time.Minute

// Create makes the history of a run with a load of that length, unless there is one. All that has been written can be read at any time.
func Create(dir string, load time.Duration) (io.WriteCloser, error) {
	name := FileName
	if load >= longRun {
		name = CompressedName
	}
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil || load < longRun {
		return file, err
	}
	compressor, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // The level is a valid one.
	return compressing{compressor, file}, nil
}

type compressing struct {
	*gzip.Writer
	file *os.File
}

func (c compressing) Write(data []byte) (int, error) {
	n, err := c.Writer.Write(data)
	return n, errors.Join(err, c.Flush())
}

func (c compressing) Close() error { return errors.Join(c.Writer.Close(), c.file.Close()) }

// Open opens the history in a run folder, for NewReader.
func Open(dir string) (io.ReadCloser, error) {
	file, err := os.Open(filepath.Join(dir, CompressedName))
	if errors.Is(err, fs.ErrNotExist) {
		return os.Open(filepath.Join(dir, FileName))
	} else if err != nil {
		return nil, err
	}
	lines, err := gzip.NewReader(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return expanding{lines, file}, nil
}

type expanding struct {
	lines io.Reader
	io.Closer
}

// Read takes a file with no end, as a crash or a run that goes on leaves it, for a history that has none.
func (e expanding) Read(data []byte) (int, error) {
	n, err := e.lines.Read(data)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}
