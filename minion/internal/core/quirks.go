package core

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"

	"brine/internal/wire/pack"
)

// Quirks swap in the mechanisms behind known bugs of Salt's minion.
type Quirks struct {
	// ProcFileRace writes proc files in place, and counts jobs toward the cap by decoding them all.
	ProcFileRace bool
	// EscapingJobError, if set, is the stderr to which a scheduled job prints an error that it did not expect.
	EscapingJobError io.Writer
	// FailbackToDeadMaster fails back without a look at the first master, and then waits for it.
	FailbackToDeadMaster bool
	// SignInOnEveryRequest keeps no credentials between requests, like a job process that inherits none.
	SignInOnEveryRequest bool
}

func (q Quirks) writesInPlace() bool { return q.ProcFileRace || q.EscapingJobError != nil }

// writeInPlace lets readers see the file from its creation on.
func writeInPlace(path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Close())
}

// decodeAllProcs counts the proc files, and fails at one that is half written. Like Salt, it passes over an empty one.
func (s *Store) decodeAllProcs() (count int, err error) {
	paths, err := listFiles(s.procDir)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) || (err == nil && len(data) == 0) {
			continue
		}
		if err == nil {
			_, err = pack.Decode(data)
		}
		if err != nil {
			return 0, fmt.Errorf("%s: %w", path, err)
		}
		count++
	}
	return count, err
}

// hasRoomByProcFiles misses the jobs that have yet to write their files, and
// drops the job in hand at the first file that does not decode.
func (m *Minion) hasRoomByProcFiles(t *task) (room, ok bool) {
	count, err := m.config.Store.decodeAllProcs()
	if err != nil {
		m.config.Logger.Error("Could not deserialize msgpack message. Unpack failed: incomplete input", "jid", t.jid, "error", err)
		return false, false
	}
	return count < m.settings.processCountMax || m.jobs.capped == 0, true
}

// checkProcFilesCarelessly starts a scheduled job as Salt 2016 does. The minion
// waits while the job reads every proc file. An error there is printed; if the
// printing fails too, nothing ends the job, and the minion goes on waiting for it.
// The spin is an imitation: in Salt the forked job falls back into its copy of
// the minion's event loop, and a goroutine has no such copy.
func (l *link) checkProcFilesCarelessly() (ok bool) {
	m := l.minion
	if m.config.Store == nil {
		return true
	}
	m.pause.hold()
	defer m.pause.release()
	_, err := m.config.Store.decodeAllProcs()
	if err == nil {
		return true
	}
	_, escaped := fmt.Fprintln(m.config.Quirks.EscapingJobError, "A scheduled job could not start:", err)
	for escaped != nil && l.life.Err() == nil {
		runtime.Gosched()
	}
	return false
}
