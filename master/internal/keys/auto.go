package keys

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"brine/internal/py/saltyaml"
	"brine/master/internal/pattern"
)

// Auto is the Policy that Salt's options describe.
type Auto struct {
	// AcceptAll is auto_accept.
	AcceptAll bool
	// SignFile and RejectFile hold a glob or regular expression on each line, or are empty.
	SignFile, RejectFile string
	// An empty file minions_autosign/<id> under PKIDir accepts that id once,
	// if it is younger than TicketLife (0 is for ever).
	PKIDir     string
	TicketLife time.Duration
	Log        *slog.Logger
}

// Rejects reports whether the autoreject_file lists id.
func (a Auto) Rejects(id string) bool { return a.lists(a.RejectFile, id) }

// Accepts reports whether id needs nobody's consent. None does while the
// autoreject_file cannot be read, since it may be listed there.
func (a Auto) Accepts(id string) bool {
	if _, err := readList(a.RejectFile); err != nil {
		return false
	}
	return a.AcceptAll || a.mayGrant(a.SignFile) && a.lists(a.SignFile, id) || a.takeAutosignFile(id)
}

func (a Auto) mayGrant(path string) bool {
	info, err := os.Stat(path)
	if err == nil && info.Mode()&0o022 != 0 {
		a.Log.Warn("Ignoring the autosign_file, because others may write to it", "path", path)
		return false
	}
	return err == nil
}

func (a Auto) lists(path, id string) bool {
	text, err := readList(path)
	if err != nil {
		a.Log.Error("Cannot read a list of minion ids, so it admits no new key", "error", err)
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && pattern.Whole(line, id) {
			return true
		}
	}
	return false
}

// readList takes a file that is absent for an empty one.
func readList(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	text, err := saltyaml.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}

func (a Auto) takeAutosignFile(id string) bool {
	path := filepath.Join(a.PKIDir, autosignFolder, id)
	ticket, err := os.Stat(path)
	return err == nil && os.Remove(path) == nil && (a.TicketLife == 0 || time.Since(ticket.ModTime()) < a.TicketLife)
}
