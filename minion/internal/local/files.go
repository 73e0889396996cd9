package local

import (
	"context"
	"io"

	"brine/internal/py/value"
	"brine/internal/salt/roots"
	"brine/minion/internal/job"
)

// files serves the minion's own file_roots.
type files struct {
	roots    *roots.Roots
	hashType string
}

func (f files) Hash(_ context.Context, saltenv, path string) (sum, hashType string, err error) {
	file, found := f.roots.Find(saltenv, path)
	if !found {
		return "", "", job.ErrNotFound
	}
	sum, err = f.roots.Hash(file, f.hashType)
	return sum, f.hashType, err
}

func (f files) Mode(_ context.Context, saltenv, path string) (int64, error) {
	file, found := f.roots.Find(saltenv, path)
	if !found {
		return 0, job.ErrNotFound
	}
	mode, _ := value.From(file.Stat()[0]).(int64)
	return mode, nil
}

func (f files) Fetch(_ context.Context, saltenv, path string, w io.Writer) error {
	file, found := f.roots.Find(saltenv, path)
	if !found {
		return job.ErrNotFound
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(w, content)
	return err
}

func (f files) List(_ context.Context, saltenv, prefix string) ([]string, error) {
	listing, err := f.roots.List(saltenv, prefix)
	return listing.Files, err
}

func (f files) Dirs(_ context.Context, saltenv, prefix string) ([]string, error) {
	listing, err := f.roots.List(saltenv, prefix)
	return listing.Dirs, err
}

func (f files) EmptyDirs(_ context.Context, saltenv, prefix string) ([]string, error) {
	listing, err := f.roots.List(saltenv, prefix)
	return listing.EmptyDirs, err
}

func (f files) Symlinks(_ context.Context, saltenv, prefix string) (*value.Map, error) {
	listing, err := f.roots.List(saltenv, prefix)
	return listing.Links, err
}

func (f files) Envs(context.Context) ([]string, error) { return f.roots.Envs(), nil }
