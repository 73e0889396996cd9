package core

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"brine/internal/control"
	"brine/internal/host/atomicfile"
	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
)

// Store is what a real minion keeps in its cachedir. A nil Store keeps nothing.
type Store struct {
	// Gate lets a run suspend a job in the middle of its proc file.
	Gate control.JobGate

	procDir, unsentDir string
	taken              atomic.Bool
}

// OpenStore creates the folders that it needs.
func OpenStore(cacheDir string) (*Store, error) {
	s := &Store{procDir: filepath.Join(cacheDir, "proc"), unsentDir: filepath.Join(cacheDir, "unsent")}
	return s, errors.Join(os.MkdirAll(s.procDir, 0o700), os.MkdirAll(s.unsentDir, 0o700))
}

// ClearStaleProcs removes the proc files of processes that have ended.
func (s *Store) ClearStaleProcs() error {
	paths, err := listFiles(s.procDir)
	for _, path := range paths {
		// An earlier process may have had this one's pid, as it does in a container.
		if record, unreadable := readRecord(path); unreadable != nil || !isOthers(record) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

// procPath refuses a jid that is not a plain file name, as it comes from outside.
func (s *Store) procPath(jid string) (string, error) {
	if jid == "" || jid[0] == '.' || strings.ContainsAny(jid, "/\\\x00") {
		return "", fmt.Errorf("the jid %.40q cannot name a file", jid)
	}
	return filepath.Join(s.procDir, jid), nil
}

func (s *Store) writeProc(jid string, record *value.Map, inPlace bool) error {
	path, err := s.procPath(jid)
	if err != nil {
		return err
	}
	packed, err := pack.Encode(record)
	if err != nil {
		return err
	}
	fill := func(file io.Writer) error { return s.Gate.Write(file, jid, packed) }
	if inPlace {
		return writeInPlace(path, fill)
	}
	return atomicfile.WriteWith(path, 0o600, fill)
}

func (s *Store) removeProc(jid string) {
	if s == nil {
		return
	}
	if path, err := s.procPath(jid); err == nil {
		_ = os.Remove(path) // The next start clears what is left.
	}
}

// othersJobs lists the jobs of other live processes, such as `brine call`. A
// file that does not decode is no job.
func (s *Store) othersJobs(ours func(jid string) bool) ([]*value.Map, error) {
	if s == nil {
		return nil, nil
	}
	paths, err := listFiles(s.procDir)
	var records []*value.Map
	for _, path := range paths {
		if ours(filepath.Base(path)) {
			continue
		}
		if record, err := readRecord(path); err == nil && isOthers(record) {
			records = append(records, record)
		}
	}
	return records, err
}

func isOthers(record *value.Map) bool {
	pid, _ := record.Int("pid")
	return pid > 0 && int(pid) != os.Getpid() && !errors.Is(syscall.Kill(int(pid), 0), syscall.ESRCH)
}

// keepUnsent saves a return for the minion's next start.
func (s *Store) keepUnsent(fields *value.Map) (path string, err error) {
	packed, err := pack.Encode(fields)
	if err != nil {
		return "", err
	}
	path = filepath.Join(s.unsentDir, fmt.Sprintf("%d-%.8s.p", time.Now().UnixNano(), crypt.NewNonce()))
	return path, atomicfile.WriteSynced(path, packed, 0o600)
}

// unsentReturn is a saved return, and the file that holds it until a master does.
type unsentReturn struct {
	path   string
	fields *value.Map
}

// takeUnsent gives the saved returns to its first caller. One that does not decode is left out.
func (s *Store) takeUnsent() ([]unsentReturn, error) {
	if s == nil || s.taken.Swap(true) {
		return nil, nil
	}
	paths, problems := listFiles(s.unsentDir)
	var returns []unsentReturn
	for _, path := range paths[:min(len(paths), maxUnsent)] {
		fields, err := readRecord(path)
		if err == nil {
			returns = append(returns, unsentReturn{path, fields})
		}
		problems = errors.Join(problems, err)
	}
	return returns, problems
}

// listFiles leaves out the files that are still being written under a temporary name.
func listFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		if entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func readRecord(path string) (*value.Map, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	record, err := pack.DecodeMap(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return record, nil
}
