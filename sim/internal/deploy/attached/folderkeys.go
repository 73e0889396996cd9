package attached

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"brine/internal/salt/saltconf"
	"brine/internal/wire/crypt"
)

// folderKeys changes a local master's pki folder directly. A master reads it afresh for
// each sign-in, and rotates its key only when a tool such as salt-key asks it to.
type folderKeys struct {
	pki, cache string
	added      map[string]string
}

func newFolderKeys(config *saltconf.Config) *folderKeys {
	pki := config.PKIDir()
	if config.Has("cluster_id") {
		pki = config.String("cluster_pki_dir", pki)
	}
	return &folderKeys{pki: pki, cache: config.CacheDir(), added: map[string]string{}}
}

func (k *folderKeys) known(context.Context) ([]string, error) {
	var ids []string
	for _, folder := range keyFolders() {
		entries, err := os.ReadDir(filepath.Join(k.pki, folder))
		if err != nil && (folder == "minions" || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
		for _, entry := range entries {
			ids = append(ids, entry.Name())
		}
	}
	return ids, nil
}

func (k *folderKeys) add(_ context.Context, keys map[string]string) error {
	for id, key := range keys {
		path := filepath.Join(k.pki, "minions", id)
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		_, err = file.WriteString(key)
		// The master may run as another user, whatever this one's umask is.
		if err := errors.Join(err, file.Chmod(0o644), file.Close()); err != nil {
			return errors.Join(err, os.Remove(path))
		}
		k.added[id] = key
	}
	return nil
}

func (k *folderKeys) remove(context.Context) (left []string, last error) {
	for id, key := range k.added {
		if err := k.removeOne(id, key); err != nil {
			left, last = append(left, id), err
		}
	}
	return left, last
}

// removeOne leaves a key that someone has replaced in the meantime, and what is cached for its minion.
func (k *folderKeys) removeOne(id, key string) error {
	var paths []string
	foreign := false
	for _, folder := range keyFolders() {
		path := filepath.Join(k.pki, folder, id)
		if held, err := os.ReadFile(path); err == nil && crypt.CleanKey(string(held)) == crypt.CleanKey(key) {
			paths = append(paths, path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			foreign = true
		}
	}
	if !foreign {
		// Left behind, these would make the master expect answers from minions that are gone.
		for _, cached := range []string{"minions/" + id, "sessions/" + id, "grains/" + id + ".p", "pillar/" + id + ".p", "mine/" + id + ".p"} {
			paths = append(paths, filepath.Join(k.cache, cached))
		}
	}
	var errs []error
	for _, path := range paths {
		errs = append(errs, os.RemoveAll(path))
	}
	return errors.Join(errs...)
}
