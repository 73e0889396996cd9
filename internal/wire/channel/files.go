package channel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"brine/internal/py/value"
)

// maxFileSize ends a transfer from a master that never sends the last chunk.
const maxFileSize = 64 << 30

// ErrNotFound means that the file server has no such file.
var ErrNotFound = errors.New("no such file on the file server")

// Sender makes one sealed request, as Conn.Send does with some patience.
type Sender func(ctx context.Context, cmd string, fields *value.Map) (any, error)

// Files is the master's file server. Paths have no "salt://".
type Files struct{ Send Sender }

func (f Files) about(ctx context.Context, cmd, saltenv, path string) (*value.Map, error) {
	reply, err := f.Send(ctx, cmd, value.NewMap("path", path, "saltenv", saltenv))
	found, _ := reply.(*value.Map)
	return found, err
}

func notFound(saltenv, path string) error {
	return fmt.Errorf("%w: %s in %s", ErrNotFound, path, saltenv)
}

// Hash returns a file's hex digest and the name of the hash.
func (f Files) Hash(ctx context.Context, saltenv, path string) (sum, hashType string, err error) {
	found, err := f.about(ctx, "_file_hash", saltenv, path)
	if err == nil && found.Text("hsum") == "" {
		err = notFound(saltenv, path)
	}
	return found.Text("hsum"), found.Text("hash_type"), err
}

// Mode returns a file's st_mode on the master.
func (f Files) Mode(ctx context.Context, saltenv, path string) (int64, error) {
	found, err := f.about(ctx, "_file_find", saltenv, path)
	if err != nil {
		return 0, err
	}
	if found != nil && found.Text("path") == "" {
		return 0, notFound(saltenv, path)
	}
	if stat := found.List("stat"); len(stat) > 0 {
		if mode, ok := stat[0].(int64); ok {
			return mode, nil
		}
	}
	return 0, fmt.Errorf("%w: it does not tell the mode of %s", ErrRefused, path)
}

// Fetch copies a file to w. Like Salt, it asks until a chunk is empty.
func (f Files) Fetch(ctx context.Context, saltenv, path string, w io.Writer) error {
	return f.FetchSized(ctx, saltenv, path, maxFileSize, w)
}

// FetchSized is Fetch for a file whose size is known, and spares the last request.
func (f Files) FetchSized(ctx context.Context, saltenv, path string, size int64, w io.Writer) error {
	for offset := int64(0); offset < maxFileSize; {
		reply, err := f.Send(ctx, "_serve_file", value.NewMap("path", path, "saltenv", saltenv, "loc", offset))
		if err != nil {
			return err
		}
		chunk, _ := reply.(*value.Map)
		data, ok := chunk.Get("data").(string)
		if !ok {
			return fmt.Errorf("%w: it sent %.80s for a part of %s", ErrRefused, value.Repr(reply), path)
		}
		if chunk.Text("dest") == "" {
			return notFound(saltenv, path)
		}
		if _, err := io.WriteString(w, data); err != nil {
			return err
		}
		if offset += int64(len(data)); data == "" || (offset >= size && size < maxFileSize) {
			return nil
		}
	}
	return fmt.Errorf("%s is larger than %d bytes", path, int64(maxFileSize))
}

// List returns the sorted paths of the files under prefix.
func (f Files) List(ctx context.Context, saltenv, prefix string) ([]string, error) {
	return f.names(ctx, "_file_list", value.NewMap("saltenv", saltenv, "prefix", prefix))
}

// Dirs is List for folders.
func (f Files) Dirs(ctx context.Context, saltenv, prefix string) ([]string, error) {
	return f.names(ctx, "_dir_list", value.NewMap("saltenv", saltenv, "prefix", prefix))
}

// EmptyDirs is List for folders that hold nothing.
func (f Files) EmptyDirs(ctx context.Context, saltenv, prefix string) ([]string, error) {
	return f.names(ctx, "_file_list_emptydirs", value.NewMap("saltenv", saltenv, "prefix", prefix))
}

// Envs names the environments.
func (f Files) Envs(ctx context.Context) ([]string, error) { return f.names(ctx, "_file_envs", nil) }

// Symlinks maps the links under prefix to their targets.
func (f Files) Symlinks(ctx context.Context, saltenv, prefix string) (*value.Map, error) {
	reply, err := f.Send(ctx, "_symlink_list", value.NewMap("saltenv", saltenv, "prefix", prefix))
	links, ok := reply.(*value.Map)
	if err == nil && !ok {
		err = fmt.Errorf("%w: it answered _symlink_list with %.80s", ErrRefused, value.Repr(reply))
	}
	return links, err
}

func (f Files) names(ctx context.Context, cmd string, fields *value.Map) ([]string, error) {
	reply, err := f.Send(ctx, cmd, fields)
	if err != nil {
		return nil, err
	}
	list, ok := reply.([]any)
	if !ok {
		return nil, fmt.Errorf("%w: it answered %s with %.80s", ErrRefused, cmd, value.Repr(reply))
	}
	names := make([]string, len(list))
	for i, name := range list {
		names[i] = value.Str(name)
	}
	slices.Sort(names)
	return names, nil
}
