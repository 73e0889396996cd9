package search

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"brine/internal/child"
	"brine/internal/host/atomicfile"
	"brine/internal/salt/realsalt"
	"brine/internal/version"
	"brine/scenarios"
	"brine/sim"
	"brine/sim/result"
)

// overtime is what a run gets beyond its load and drain, to install Salt and bring up the fleet.
const overtime = time.Hour

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.]+`)

// folder is named after all that decides the run, so that a search resumes with no state but its runs.
func (t trial) folder() string {
	const longestLabel = 40
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", t.scenario, t.options.Args(), t.commit, version.String()))
	label := unsafeInName.ReplaceAllString(t.label, "-")
	return fmt.Sprintf("%s-%x-%d", label[:min(len(label), longestLabel)], sum[:5], t.attempt)
}

// readsOwnFiles reports whether the run depends on files that the user may have edited since an earlier search.
func (t trial) readsOwnFiles() bool {
	target := t.options.Target
	return target.FileRoot+target.PillarRoot+target.MasterOverlay != "" ||
		t.commit == "" && slices.ContainsFunc([]string{target.Salt, target.SaltMaster, target.SaltMinion}, realsalt.NamesFolder)
}

func (s *search) runOrRecall(ctx context.Context, t trial) outcome {
	dir, err := filepath.Abs(filepath.Join(s.Run.Dir, t.folder()))
	if err != nil {
		return outcome{err: err}
	}
	o := outcome{dir: filepath.Join(s.Run.Dir, t.folder())}
	if saved, err := result.Load(dir); err == nil && saved.Complete && saved.Verdict != result.Inconclusive && !t.readsOwnFiles() {
		o.result = saved
		s.progressf("%s: %s, in an earlier search", t.label, o)
		return o
	}
	began := time.Now()
	if o.err = s.execute(ctx, t, dir); o.err == nil {
		o.result, o.err = result.Load(dir)
	}
	s.progressf("%s: %s, after %.0f s", t.label, o, time.Since(began).Seconds())
	return o
}

func (s *search) execute(ctx context.Context, t trial, dir string) error {
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	file, log := dir+".yaml", dir+".log"
	scenario, err := scenarios.Parse(file, t.scenario, sim.Kinds())
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(dir), os.RemoveAll(log), os.MkdirAll(s.Run.Dir, 0o755)); err != nil {
		return err
	}
	if err := atomicfile.Write(file, t.scenario, 0o644); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, scenario.Duration+scenario.Drain+overtime)
	defer cancel()
	return child.Run(ctx, slices.Concat([]string{s.Brine}, s.arguments(file, t.options), []string{"--out", dir}), log)
}
