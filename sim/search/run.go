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

	"brine/internal/host/atomicfile"
	"brine/internal/salt/realsalt"
	"brine/internal/version"
	"brine/scenarios"
	"brine/sim"
	"brine/sim/result"
	"brine/sim/trial"
)

// overtime is what a run gets beyond its load and drain, to install Salt and bring up the fleet.
const overtime = time.Hour

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.]+`)

// folder is named after all that decides the run, so that a search resumes with no state but its runs.
func (t experiment) folder() string {
	const longestLabel = 40
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", t.scenario, t.options.Args(), t.commit, version.String()))
	label := unsafeInName.ReplaceAllString(t.label, "-")
	return fmt.Sprintf("%s-%x-%d", label[:min(len(label), longestLabel)], sum[:5], t.attempt)
}

// readsOwnFiles reports whether the run depends on files that the user may have edited since an earlier search.
func (t experiment) readsOwnFiles() bool {
	target := t.options.Target
	return target.FileRoot+target.PillarRoot+target.MasterOverlay != "" ||
		t.commit == "" && slices.ContainsFunc([]string{target.Salt, target.SaltMaster, target.SaltMinion}, realsalt.NamesFolder)
}

func (s *search) runOrRecall(ctx context.Context, t experiment) outcome {
	dir, err := filepath.Abs(filepath.Join(s.Run.Dir, t.folder()))
	if err != nil {
		return outcome{err: err}
	}
	o := outcome{dir: filepath.Join(s.Run.Dir, t.folder())}
	run := trial.Trial{Command: append([]string{s.Brine}, s.arguments(dir+".yaml", t.options)...), Dir: dir}
	if saved, ok := run.Resume(); ok && !t.readsOwnFiles() {
		o.result = saved
		s.progressf("%s: %s, in an earlier search", t.label, o)
		return o
	}
	began := time.Now()
	o.result, o.err = s.runAfresh(ctx, run, t.scenario)
	s.progressf("%s: %s, after %.0f s", t.label, o, time.Since(began).Seconds())
	return o
}

// runAfresh saves the scenario beside the run's folder, and makes the run in place of any earlier one.
func (s *search) runAfresh(ctx context.Context, run trial.Trial, text []byte) (*result.Result, error) {
	if ctx.Err() != nil {
		return nil, errors.New("interrupted")
	}
	file := run.Dir + ".yaml"
	scenario, err := scenarios.Parse(file, text, sim.Kinds())
	if err != nil {
		return nil, err
	}
	if err := errors.Join(run.Discard(), os.MkdirAll(s.Run.Dir, 0o755), atomicfile.Write(file, text, 0o644)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, scenario.Duration+scenario.Drain+overtime)
	defer cancel()
	return run.Run(ctx)
}
