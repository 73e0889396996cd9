package learn

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"brine/internal/exit"
	"brine/internal/host/atomicfile"
)

// format is the version of the file that this release writes.
const format = 1

const fileName = "traces.json"

// maxBytes and maxStates bound what a stored run can make a minion send.
const maxBytes, maxStates = 64 << 20, 1 << 20

// store is the file in a folder of traces.
type store struct {
	Format int `json:"format"`
	// Trees is the fingerprint of all that was served, the master's options and the release.
	Trees string `json:"trees"`
	// Lessons and Pillars are by the digest of a member.
	Lessons map[string]*lesson      `json:"lessons"`
	Pillars map[string]pillarTraits `json:"pillars,omitempty"`
}

// lesson is what one real minion did, by the key of each call.
type lesson struct {
	Minion string                  `json:"minion"`
	Calls  map[string]*storedTrace `json:"calls"`
}

type storedTrace struct {
	Cold storedRun `json:"cold"`
	Warm storedRun `json:"warm"`
}

type storedRun struct {
	Steps       []storedStep  `json:"steps"`
	Tail        time.Duration `json:"tail"`
	ReturnBytes int           `json:"return_bytes"`
	Out         string        `json:"out,omitempty"`
	// Blocked counts those of States that failed for what the sandbox lacks.
	States  int `json:"states,omitempty"`
	Blocked int `json:"blocked,omitempty"`
	// Failures are the errors of a job that would fail anywhere.
	Failures []string `json:"failures,omitempty"`
	// LeftOut has the commands that cannot be replayed.
	LeftOut map[string]bool `json:"left_out,omitempty"`
}

type storedStep struct {
	Command    string        `json:"command"`
	Pause      time.Duration `json:"pause"`
	Connection int           `json:"connection"`
	// Env and Path are digests. With Missing, the request was for something under Path that is not there.
	Env        string `json:"env,omitempty"`
	Path       string `json:"path,omitempty"`
	Missing    bool   `json:"missing,omitempty"`
	Offset     int64  `json:"offset,omitempty"`
	Gzip       int64  `json:"gzip,omitempty"`
	Refresh    bool   `json:"refresh,omitempty"`
	Target     string `json:"target,omitempty"`
	TargetType string `json:"target_type,omitempty"`
	Bytes      int    `json:"bytes,omitempty"`
}

func newStore(trees string) *store {
	return &store{Format: format, Trees: trees, Lessons: map[string]*lesson{}, Pillars: map[string]pillarTraits{}}
}

// openStore returns an empty one if there are no traces, or if the trees have changed and it may learn again.
func (c *course) openStore() (*store, error) {
	fresh := newStore(c.tree.fingerprint())
	if c.Traces == "" {
		return fresh, nil
	}
	kept, err := readStore(filepath.Join(c.Traces, fileName))
	switch {
	case errors.Is(err, fs.ErrNotExist) && c.MayRun:
		// Better now than after minutes of learning.
		return fresh, fresh.save(c.Traces)
	case errors.Is(err, fs.ErrNotExist):
		return nil, exit.Badf("there are no traces in %s; add --learn --allow-code to make them", c.Traces)
	case err != nil:
		return nil, exit.Badf("--traces: %w", err)
	case kept.Trees == fresh.Trees:
		return kept, nil
	case !c.MayRun:
		return nil, exit.Badf("the trees, the master's options or the release have changed since the traces in %s were learnt; add --learn --allow-code", c.Traces)
	}
	fmt.Fprintln(c.Notices, "The trees, the master's options or the release have changed since the traces were learnt")
	return fresh, nil
}

func readStore(path string) (*store, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	kept := newStore("")
	kept.Format = 0
	if err := json.Unmarshal(data, kept); err != nil {
		return nil, fmt.Errorf("%s is damaged; remove it: %w", path, err)
	}
	if kept.Format < 1 || kept.Format > format {
		return nil, fmt.Errorf("%s has format %d, and this release of brine reads formats 1 to %d", path, kept.Format, format)
	}
	sound := kept.Lessons != nil && kept.Pillars != nil
	for _, l := range kept.Lessons {
		sound = sound && l != nil && !slices.ContainsFunc(slices.Collect(maps.Values(l.Calls)), func(t *storedTrace) bool { return t == nil || !t.Cold.sound() || !t.Warm.sound() })
	}
	if !sound {
		return nil, fmt.Errorf("%s is damaged; remove it", path)
	}
	return kept, nil
}

func (r *storedRun) sound() bool {
	return uint(r.ReturnBytes) <= maxBytes && uint(r.States) <= maxStates && !slices.ContainsFunc(r.Steps, func(s storedStep) bool { return uint(s.Bytes) > maxBytes })
}

func (s *store) save(dir string) error {
	if dir == "" {
		return nil
	}
	data, err := json.Marshal(s)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err == nil {
		err = atomicfile.Write(filepath.Join(dir, fileName), append(data, '\n'), 0o644)
	}
	if err != nil {
		return fmt.Errorf("saving the traces: %w", err)
	}
	return nil
}

func (l *lesson) failed() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(l.Calls)), func(t *storedTrace) bool { return len(t.Cold.Failures)+len(t.Warm.Failures) > 0 })
}

// lacks returns each of the calls that it has no trace of, once.
func (l *lesson) lacks(calls []call) (lacking []call) {
	for _, c := range calls {
		if l.Calls[c.key()] == nil && !slices.ContainsFunc(lacking, func(other call) bool { return other.key() == c.key() }) {
			lacking = append(lacking, c)
		}
	}
	return lacking
}

func (t *storedTrace) String() string {
	if len(t.Warm.Failures) > 0 {
		return "fails: " + strings.Join(t.Warm.Failures, "; ")
	}
	// The return is a request too.
	text := fmt.Sprintf("%d requests cold and %d warm, a return of %s", len(t.Cold.Steps)+1, len(t.Warm.Steps)+1, humanize.IBytes(uint64(t.Warm.ReturnBytes)))
	if t.Warm.States > 0 {
		text += fmt.Sprintf(" with %d states", t.Warm.States)
	}
	return text
}
