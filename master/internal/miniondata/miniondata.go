// Package miniondata keeps each minion's grains, pillar and mine, in the layout
// of Salt 3008 (<bank>/<id>.p). It also reads that of earlier releases
// (minions/<id>/data.p and mine.p), so that an existing master's cache carries over.
package miniondata

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"brine/internal/py/value"
	"brine/master/internal/packfile"
)

// Bank is a kind of data, and the name of its folder.
type Bank string

// The banks.
const (
	Grains Bank = "grains"
	Pillar Bank = "pillar"
	Mine   Bank = "mine"
)

func banks() []Bank { return []Bank{Grains, Pillar, Mine} }

// Store is the minion data in a cache folder. Callers pass only ids that can
// name a file, and never change a map once it is stored or fetched.
type Store struct {
	dir string

	// updating makes a read, change and write of the mine one step.
	updating sync.Mutex

	// Only what has been read is held in memory: most fleets are never targeted by grain.
	mu   sync.Mutex
	read map[string]remembered
}

type remembered struct {
	file fs.FileInfo
	data *value.Map
}

// Open returns the store under Salt's cachedir.
func Open(dir string) (*Store, error) {
	for _, bank := range banks() {
		if err := os.MkdirAll(filepath.Join(dir, string(bank)), 0o750); err != nil {
			return nil, err
		}
	}
	return &Store{dir: dir, read: map[string]remembered{}}, nil
}

func (s *Store) path(bank Bank, id string) string {
	return s.dir + "/" + string(bank) + "/" + id + ".p"
}

// Get returns a minion's data, or nil if there is none that can be read.
func (s *Store) Get(bank Bank, id string) *value.Map {
	if data, ok := s.load(s.path(bank, id)); ok {
		return data
	}
	if bank == Mine {
		data, _ := s.load(filepath.Join(s.dir, "minions", id, "mine.p"))
		return data
	}
	both, _ := s.load(filepath.Join(s.dir, "minions", id, "data.p"))
	return both.Map(string(bank))
}

// load checks the file each time, because salt-key and salt-run remove these files too.
func (s *Store) load(path string) (*value.Map, bool) {
	file, err := os.Stat(path)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		delete(s.read, path)
		return nil, false
	}
	if known, ok := s.read[path]; ok && os.SameFile(known.file, file) && known.file.ModTime().Equal(file.ModTime()) {
		return known.data, true
	}
	stored, _ := packfile.Read(path)
	data, ok := stored.(*value.Map)
	if ok {
		s.read[path] = remembered{file, data}
	}
	return data, ok
}

// Put replaces a minion's data.
func (s *Store) Put(bank Bank, id string, data *value.Map) error {
	path := s.path(bank, id)
	err := packfile.Write(path, data)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.read, path)
	return err
}

// Update stores what change makes of a copy of a minion's data.
func (s *Store) Update(bank Bank, id string, change func(data *value.Map) *value.Map) error {
	s.updating.Lock()
	defer s.updating.Unlock()
	return s.Put(bank, id, change(s.Get(bank, id).Copy()))
}

// Forget removes all that is known of a minion.
func (s *Store) Forget(id string) error {
	paths := []string{filepath.Join(s.dir, "minions", id, "data.p"), filepath.Join(s.dir, "minions", id, "mine.p")}
	for _, bank := range banks() {
		paths = append(paths, s.path(bank, id))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var failed error
	for _, path := range paths {
		delete(s.read, path)
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			failed = errors.Join(failed, err)
		}
	}
	return failed
}
