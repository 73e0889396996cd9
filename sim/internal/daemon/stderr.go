package daemon

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"brine/internal/host/proc"
)

// pipeToLog returns the writing end of a pipe that is copied to the log. The caller holds mu.
func (d *Daemon) pipeToLog() (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if err := d.copyToLog(reader); err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	return writer, nil
}

// copyToLog takes over the reader of the daemon's stderr. The caller holds mu.
func (d *Daemon) copyToLog(reader *os.File) error {
	log, err := os.OpenFile(d.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return errors.Join(err, reader.Close())
	}
	d.stderr = reader
	d.helpers.Go(func() {
		_, _ = io.Copy(log, reader)
		_, _ = reader.Close(), log.Close()
	})
	return nil
}

// BreakStderr closes the reader of the daemon's stderr, until mend is called or the
// daemon starts again. The daemon needs PipeStderr, and mend needs Linux.
func (d *Daemon) BreakStderr() (mend func() error, _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	tree := d.tree
	if tree == nil {
		return nil, fmt.Errorf("%s: %w", d.Name, ErrDown)
	}
	if d.stderr == nil {
		return nil, fmt.Errorf("the stderr of %s is not a pipe", d.Name)
	}
	return func() error { return d.mendStderr(tree) }, d.stderr.Close()
}

func (d *Daemon) mendStderr(broken *proc.Tree) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.tree != broken {
		return nil
	}
	reader, err := broken.OpenStderr()
	if errors.Is(err, fs.ErrNotExist) {
		return nil // It has died, which is recorded.
	} else if err != nil {
		return err
	}
	return d.copyToLog(reader)
}
