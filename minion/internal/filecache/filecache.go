// Package filecache keeps copies of the file server's files under the minion's cachedir.
package filecache

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/salt/render"
	"brine/internal/wire/crypt"
	"brine/minion/internal/hostfs"
	"brine/minion/internal/job"
)

// Source is a file on the file server or, if Local, on the minion.
type Source struct {
	Saltenv, Path string
	Local         bool
}

// Parse reads a salt:// or file:// URL, or an absolute path. saltenv applies
// unless the URL ends in "?saltenv=".
func Parse(url, saltenv string) (Source, error) {
	if path, ok := strings.CutPrefix(url, "salt://"); ok {
		if before, env, found := strings.Cut(path, "?saltenv="); found {
			path, saltenv = before, env
		}
		return Source{Saltenv: saltenv, Path: strings.TrimLeft(path, "/")}, nil
	}
	if path := strings.TrimPrefix(url, "file://"); filepath.IsAbs(path) {
		return Source{Saltenv: saltenv, Path: path, Local: true}, nil
	}
	if scheme, _, found := strings.Cut(url, "://"); found {
		// The rest of the URL may hold a password.
		return Source{}, pycall.Failf("brine does not fetch %s:// sources: use salt:// or an absolute path", scheme)
	}
	return Source{}, pycall.Failf("Source '%s' is neither a salt:// URL nor an absolute path", url)
}

// Cache fetches a file only when its copy differs from the server's.
type Cache struct {
	job.Files
	// Dir is the minion's cachedir.
	Dir string
}

// Place returns where the copy of source belongs, and false if that would be outside the cache.
func (c Cache) Place(source Source) (string, bool) {
	return filepath.Join(c.Dir, "files", source.Saltenv, source.Path), filepath.IsLocal(source.Saltenv) && filepath.IsLocal(source.Path)
}

// Get returns the path of an up-to-date copy of source, or job.ErrNotFound.
func (c Cache) Get(ctx context.Context, source Source) (string, error) {
	if source.Local {
		if !hostfs.IsFile(source.Path) {
			return "", job.ErrNotFound
		}
		return source.Path, nil
	}
	path, inside := c.Place(source)
	if !inside {
		return "", job.ErrNotFound
	}
	sum, hashType, err := c.Hash(ctx, source.Saltenv, source.Path)
	if err != nil {
		return "", err
	}
	if held, err := hostfs.Digest(hostfs.File(path), hashType); err == nil && held == sum {
		return path, nil
	}
	if err := c.makeRoom(path); err != nil {
		return "", err
	}
	return path, hostfs.ReplaceWith(path, 0o600, func(w io.Writer) error {
		return c.download(ctx, source, w, sum, hashType)
	})
}

// download fails if what arrives is not what the server announced, as when
// the file is edited between two chunks.
func (c Cache) download(ctx context.Context, source Source, w io.Writer, sum, hashType string) error {
	algorithm, err := crypt.HashType(hashType)
	if err != nil {
		return err
	}
	digest := algorithm.New()
	if err := c.Fetch(ctx, source.Saltenv, source.Path, io.MultiWriter(w, digest)); err != nil {
		return err
	}
	if hostfs.Hex(digest) != sum {
		return pycall.Failf("salt://%s does not match its hash: it changed on the way", source.Path)
	}
	return nil
}

// makeRoom clears away copies of what was a folder and is now a file, or the reverse.
func (c Cache) makeRoom(path string) error {
	var err error
	if hostfs.IsDir(path) {
		err = os.RemoveAll(path)
	}
	for dir := filepath.Dir(path); len(dir) > len(c.Dir); dir = filepath.Dir(dir) {
		if hostfs.IsFile(dir) {
			err = os.Remove(dir)
		}
	}
	return errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700))
}

// Read returns the content of source, or job.ErrNotFound.
func (c Cache) Read(ctx context.Context, source Source) (string, error) {
	path, err := c.Get(ctx, source)
	if err != nil {
		return "", err
	}
	return hostfs.Read(path)
}

// States lists the SLS names of an environment.
func (c Cache) States(ctx context.Context, saltenv string) ([]string, error) {
	paths, err := c.List(ctx, saltenv, "")
	return render.Names(paths), err
}

// Lister is List, Dirs or EmptyDirs of a file server.
type Lister func(ctx context.Context, saltenv, prefix string) ([]string, error)

// Below returns what list finds inside the folder dir, relative to it. Names
// that would lead out of a destination folder are left out.
func Below(ctx context.Context, list Lister, dir Source) ([]string, error) {
	root := strings.TrimRight(dir.Path, "/")
	paths, err := list(ctx, dir.Saltenv, root)
	var names []string
	for _, path := range paths {
		if name, ok := strings.CutPrefix(path, root+"/"); (ok || root == "") && filepath.IsLocal(name) {
			names = append(names, name)
		}
	}
	return names, err
}

// Join returns the source called name inside the folder s.
func (s Source) Join(name string) Source {
	s.Path = filepath.Join(s.Path, name)
	return s
}

// URL returns the salt:// URL of a source on the file server.
func (s Source) URL() string { return "salt://" + s.Path + "?saltenv=" + s.Saltenv }

// StMode returns the st_mode of source, or job.ErrNotFound.
func (c Cache) StMode(ctx context.Context, source Source) (int64, error) {
	if !source.Local {
		return c.Mode(ctx, source.Saltenv, source.Path)
	}
	info, err := hostfs.Stat(source.Path, true)
	if err != nil {
		return 0, job.ErrNotFound
	}
	return int64(info.Mode), nil
}
