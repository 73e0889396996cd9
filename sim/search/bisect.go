package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/exit"
	"brine/internal/salt/realsalt"
	"brine/scenarios"
	"brine/sim/result"
)

// Range is where a bisection looks. Either end may be the older.
type Range struct {
	// Good passes and Bad fails. They are releases, or with a Checkout any two revisions.
	Good, Bad string
	// Among, if set, are the only releases to try between them.
	Among []string
	// Checkout is a git repository of Salt, which is only read.
	Checkout string
}

// side is which end of the range a release or commit behaves like. The values are git bisect's words.
type side string

const (
	older   side = "old"
	newer   side = "new"
	neither side = "skip"
)

type bisection struct {
	*search
	scenario []byte
	// fix is set if the newer end is the one that passes.
	fix bool
	// sought are the failures of the bad end.
	sought  []failure
	skipped []string
	// cost names the figure, if it is a growth in that which counts as a failure.
	cost string
}

// Bisect finds the release, and then the commit, at which a scenario's verdict changes.
func Bisect(ctx context.Context, options Options, scenario *scenarios.Scenario, within Range) error {
	return (&bisection{search: newSearch(options), scenario: scenario.YAML()}).answerFor(ctx, within)
}

func (b *bisection) answerFor(ctx context.Context, within Range) error {
	err := b.bisect(ctx, within)
	if ctx.Err() != nil {
		err = &exit.Error{Code: exit.Inconclusive, Err: fmt.Errorf("interrupted; to resume, give --out %s", b.Run.Dir)}
	}
	return errors.Join(err, b.answer(b.skipped...))
}

func (b *bisection) bisect(ctx context.Context, within Range) error {
	good, goodErr := realsalt.ParseRelease(within.Good)
	bad, badErr := realsalt.ParseRelease(within.Bad)
	if within.Checkout != "" {
		if _, err := git(ctx, within.Checkout, "rev-parse", "--git-dir"); err != nil {
			return exit.Badf("--checkout: %w", err)
		}
	}
	switch err := cmp.Or(goodErr, badErr); {
	case err != nil && within.Checkout == "":
		return exit.Badf("--good and --bad take releases, or with --checkout any revisions: %w", err)
	case err != nil && len(within.Among) > 0:
		return exit.Badf("--among needs releases for --good and --bad: %w", err)
	case err != nil:
		return b.commits(ctx, within.Checkout, within.Good, within.Bad)
	case good == bad:
		return exit.Badf("--good and --bad are both %s", good)
	}
	b.fix = good.Compare(bad) > 0
	first, last := byAge(b.fix, good, bad)
	releases, err := candidates(first, last, within.Among)
	if err != nil {
		return err
	}
	before, after, err := b.releases(ctx, releases)
	if within.Checkout == "" || before == "" {
		return err
	}
	goodTag, badTag := byAge(b.fix, "v"+before, "v"+after)
	return b.commits(ctx, within.Checkout, goodTag, badTag)
}

// byAge turns the good and the bad end into the older and the newer, and back.
func byAge[T any](fix bool, a, b T) (T, T) {
	if fix {
		return b, a
	}
	return a, b
}

// candidates lists the releases from first to last.
func candidates(first, last realsalt.Release, among []string) (names []string, err error) {
	releases := realsalt.Between(first, last)
	if len(among) > 0 {
		releases = []realsalt.Release{first, last}
	}
	for _, name := range among {
		release, err := realsalt.ParseRelease(name)
		if err != nil {
			return nil, exit.Badf("--among: %w", err)
		}
		if release.Compare(first) > 0 && release.Compare(last) < 0 {
			releases = append(releases, release)
		}
	}
	slices.SortFunc(releases, realsalt.Release.Compare)
	for _, release := range slices.Compact(releases) {
		names = append(names, release.String())
	}
	return names, nil
}

// releases narrows a list, oldest first, down to the two between which the verdict changes.
func (b *bisection) releases(ctx context.Context, names []string) (before, after string, err error) {
	good, bad := byAge(b.fix, names[0], names[len(names)-1])
	err = b.confirmEnds(good, bad, func(name string) series { return b.probe(ctx, b.trialOn(name, b.scenario)) })
	if err != nil {
		return "", "", err
	}
	low, high := narrow(len(names), func(i, left int) side {
		if ctx.Err() != nil {
			return neither
		}
		b.progressf("Trying %s, of %d releases left", names[i], left)
		return b.place(ctx, b.trialOn(names[i], b.scenario))
	})
	if ctx.Err() != nil {
		return "", "", ctx.Err()
	}
	before, after = names[low], names[high]
	is, was := b.verbs()
	if high-low == 1 {
		return before, after, b.answer(fmt.Sprintf("%s is the first release that %s. The one before it in the search, %s, %s.", after, is, before, was))
	}
	line := fmt.Sprintf("The first release that %s is one of %s. %s %s.", is, strings.Join(names[low+1:high+1], ", "), before, was)
	return before, after, cmp.Or(b.answer(line), exit.Silently(exit.Inconclusive))
}

// verbs say what the newer and the older end do.
func (b *bisection) verbs() (is, was string) {
	names := make([]string, len(b.sought))
	for i, f := range b.sought {
		names[i] = f.String()
	}
	was, is = byAge(b.fix, "passes", "fails "+strings.Join(names, " or "))
	if b.cost != "" {
		was, is = byAge(b.fix, "has the lower "+names[0], "has the higher "+names[0])
	}
	return is, was
}

// narrow finds the last older and the first newer of n items, whose ends are known. All between the two are neither.
func narrow(n int, place func(i, left int) side) (low, high int) {
	low, high = 0, n-1
	skipped := map[int]bool{}
	for {
		var open []int
		for i := low + 1; i < high; i++ {
			if !skipped[i] {
				open = append(open, i)
			}
		}
		if len(open) == 0 {
			return low, high
		}
		switch i := open[len(open)/2]; place(i, len(open)) {
		case older:
			low = i
		case newer:
			high = i
		default:
			skipped[i] = true
		}
	}
}

// confirmEnds takes neither end on trust, and learns from the bad one which failure is meant.
func (b *bisection) confirmEnds(good, bad string, probe func(name string) series) error {
	for _, end := range []struct {
		name string
		want result.Verdict
	}{{bad, result.Fail}, {good, result.Pass}} {
		worst := probe(end.name).worst()
		if worst.err != nil {
			return fmt.Errorf("%s could not be run: %w", end.name, worst.err)
		}
		if worst.verdict() != end.want {
			return &exit.Error{Code: exit.Inconclusive, Err: fmt.Errorf("%s should %s for there to be a change to find, and its verdict is %s", end.name, end.want, worst)}
		}
		if b.sought == nil {
			b.sought = worst.failures()
		}
	}
	return nil
}

// probe stops at the first failure, since one proves the bug, while a pass may be luck.
func (b *bisection) probe(ctx context.Context, t experiment) series {
	return b.repeat(ctx, t, func(runs series) bool { return runs.worst().verdict() == result.Fail })
}

func (b *bisection) place(ctx context.Context, t experiment) side {
	passing, failing := byAge(b.fix, older, newer)
	worst := b.probe(ctx, t).worst()
	switch {
	case worst.verdict() == result.Pass:
		return passing
	case slices.ContainsFunc(b.sought, worst.shows):
		return failing
	case worst.verdict() == result.Fail:
		b.skipped = append(b.skipped, fmt.Sprintf("Skipped %s: it fails in another way: %s", t.label, worst.reason()))
	case ctx.Err() == nil:
		b.skipped = append(b.skipped, fmt.Sprintf("Skipped %s: %s", t.label, worst))
	}
	return neither
}
