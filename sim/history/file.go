package history

import (
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// RestName is the compressed file in which a very long history goes on from the end of FileName.
const RestName = FileName + ".rest.gz"

// mostPlain is more than any run but a soak writes, so that programs which read FileName alone have the whole.
const mostPlain = 512 << 20

// Create makes the history of a run, unless there is one. All that has been written can be read at any time.
func Create(dir string) (io.WriteCloser, error) { return create(dir, mostPlain) }

func create(dir string, room int) (io.WriteCloser, error) {
	file, err := createNew(dir, FileName)
	return &growing{dir: dir, file: file, room: room}, err
}

func createNew(dir, name string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
}

type growing struct {
	dir  string
	file *os.File
	// room is what may still be written before rest takes over.
	room int
	rest *gzip.Writer
}

func (g *growing) Write(data []byte) (int, error) {
	if g.room > 0 {
		g.room -= len(data)
		return g.file.Write(data)
	}
	if g.rest == nil {
		next, err := createNew(g.dir, RestName)
		if err = errors.Join(err, g.file.Close()); err != nil {
			return 0, err
		}
		g.file = next
		g.rest, _ = gzip.NewWriterLevel(next, gzip.BestSpeed) // The level is a valid one.
	}
	n, err := g.rest.Write(data)
	return n, errors.Join(err, g.rest.Flush())
}

func (g *growing) Close() (err error) {
	if g.rest != nil {
		err = g.rest.Close()
	}
	return errors.Join(err, g.file.Close())
}

// Open opens the whole history in a run folder, for NewReader.
func Open(dir string) (io.ReadCloser, error) {
	// Once the rest exists the plain part is whole, so a run that goes on cannot leave a gap between them.
	rest, restErr := os.Open(filepath.Join(dir, RestName))
	plain, err := os.Open(filepath.Join(dir, FileName))
	if errors.Is(restErr, fs.ErrNotExist) {
		return plain, err
	}
	both := &expanding{plain: plain, rest: rest}
	var lines *gzip.Reader
	if err = errors.Join(err, restErr); err == nil {
		lines, err = gzip.NewReader(rest)
	}
	if err != nil {
		_ = both.Close()
		return nil, err
	}
	both.lines = io.MultiReader(plain, lines)
	return both, nil
}

type expanding struct {
	lines       io.Reader
	plain, rest *os.File
}

// Read takes a file with no end, as a crash or a run that goes on leaves it, for a history that has none.
func (e *expanding) Read(data []byte) (int, error) {
	n, err := e.lines.Read(data)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

func (e *expanding) Close() error { return errors.Join(e.plain.Close(), e.rest.Close()) }
