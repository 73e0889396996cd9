// Package keys keeps minions' public keys in Salt's pki layout: one file for
// each id, in a folder for each state. The files are the only truth, so a key
// that salt-key moves takes effect at once.
package keys

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"brine/internal/host/atomicfile"
)

// State is what the master thinks of a key, and the name of its folder.
type State string

// The states of a key. A denied key is one that claimed an id already taken.
const (
	Accepted State = "minions"
	Pending  State = "minions_pre"
	Rejected State = "minions_rejected"
	Denied   State = "minions_denied"
)

// States lists every state in the order that Salt reports them.
func States() []State { return []State{Pending, Rejected, Accepted, Denied} }

// Act returns the word that events use for a key entering the state.
func (s State) Act() string {
	switch s {
	case Accepted:
		return "accept"
	case Pending:
		return "pend"
	case Rejected:
		return "reject"
	}
	return "denied"
}

const (
	autosignFolder = "minions_autosign"
	// longestID leaves room for a cache file's suffix in a 255-byte name.
	longestID = 250
)

// ValidID reports whether id can safely name a file. Salt's listings skip
// names that start with a dot, so such a key could never be seen or deleted.
func ValidID(id string) bool {
	return id != "" && id[0] != '.' && len(id) <= longestID && utf8.ValidString(id) &&
		!strings.ContainsFunc(id, func(r rune) bool { return r == '/' || r == '\\' || r < ' ' || r == 0x7f })
}

// Store is a pki folder.
type Store struct {
	dir string

	// changing makes each decision about a key one step.
	changing sync.Mutex

	listing    sync.Mutex
	accepted   []string
	acceptedAt time.Time // the folder's time when accepted was read; zero if that was too fresh to trust
}

// Open returns the store in dir, making its folders if need be.
func Open(dir string) (*Store, error) {
	for _, folder := range append(States(), autosignFolder) {
		if err := os.MkdirAll(filepath.Join(dir, string(folder)), 0o700); err != nil {
			return nil, fmt.Errorf("pki_dir: %w", err)
		}
	}
	return &Store{dir: dir}, nil
}

func (s *Store) path(state State, id string) (string, error) {
	if !ValidID(id) || !slices.Contains(States(), state) {
		return "", fmt.Errorf("%q in %q is not a valid place for a key: %w", id, state, fs.ErrNotExist)
	}
	return s.dir + "/" + string(state) + "/" + id, nil
}

// Read returns a key as it is stored. The error is fs.ErrNotExist if there is none.
func (s *Store) Read(state State, id string) (string, error) {
	path, err := s.path(state, id)
	if err != nil {
		return "", err
	}
	pem, err := os.ReadFile(path)
	return string(pem), err
}

// Stat describes the file of a key, by which a caller can tell that it is unchanged.
func (s *Store) Stat(state State, id string) (fs.FileInfo, error) {
	path, err := s.path(state, id)
	if err != nil {
		return nil, err
	}
	return os.Stat(path)
}

// Write stores a key.
func (s *Store) Write(state State, id, pem string) error {
	path, err := s.path(state, id)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(pem), 0o644)
}

func (s *Store) move(id string, from, to State) error {
	source, err := s.path(from, id)
	if err != nil {
		return err
	}
	destination, err := s.path(to, id)
	if err != nil {
		return err
	}
	return os.Rename(source, destination)
}

// Remove deletes a key if it is there.
func (s *Store) Remove(state State, id string) error {
	path, err := s.path(state, id)
	if err == nil {
		err = os.Remove(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// List returns the ids in a state, sorted.
func (s *Store) List(state State) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, string(state)))
	if err != nil {
		return nil, err
	}
	ids := make([]string, 0, len(entries))
	for _, entry := range entries {
		if ValidID(entry.Name()) && !entry.IsDir() {
			ids = append(ids, entry.Name())
		}
	}
	Sort(ids)
	return ids, nil
}

// Sort orders ids as Salt's listings do: ignoring case.
func Sort(ids []string) {
	slices.SortFunc(ids, func(a, b string) int {
		return cmp.Or(strings.Compare(strings.ToLower(a), strings.ToLower(b)), strings.Compare(a, b))
	})
}

// Local returns the names of the master's own key files.
func (s *Store) Local() ([]string, error) {
	names, err := s.List(".")
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasSuffix(name, ".pem") && !strings.HasSuffix(name, ".pub")
	}), err
}

// ReadLocal returns the content of a file that Local names.
func (s *Store) ReadLocal(name string) (string, error) {
	pem, err := os.ReadFile(filepath.Join(s.dir, filepath.Base(name)))
	return string(pem), err
}

// AcceptedIDs is List(Accepted) for the price of one stat while the folder is
// unchanged. The caller must not change the slice.
func (s *Store) AcceptedIDs() ([]string, error) {
	s.listing.Lock()
	defer s.listing.Unlock()
	folder, err := os.Stat(filepath.Join(s.dir, string(Accepted)))
	if err != nil {
		return nil, err
	}
	if folder.ModTime().Equal(s.acceptedAt) {
		return s.accepted, nil
	}
	s.acceptedAt = time.Time{}
	settled := Settled(folder)
	if s.accepted, err = s.List(Accepted); err == nil && settled {
		s.acceptedAt = folder.ModTime()
	}
	return s.accepted, err
}

// Settled reports whether a further change to a file would show in its time.
// File systems tick coarsely, some by whole seconds.
func Settled(info fs.FileInfo) bool {
	tick := 20 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return time.Since(info.ModTime()).Abs() > tick
}
