package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"brine/internal/exit"
	"brine/internal/host/proc"
)

// cloneFolder is where, in the search's folder, commits are checked out.
const cloneFolder = "bisected-salt"

var (
	firstNewCommit = regexp.MustCompile(`(?m)^([0-9a-f]{40,}) is the first '?new'? commit`)
	bareCommit     = regexp.MustCompile(`(?m)^[0-9a-f]{40,}$`)
)

func git(ctx context.Context, dir string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	err := proc.Run(ctx, proc.Spec{Argv: append([]string{"git", "-C", dir}, args...), Env: []string{"LC_ALL=C"}, Stdout: &stdout, Stderr: &stderr})
	if err != nil {
		err = fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(stdout.String()+stderr.String()), err)
	}
	return strings.TrimSpace(stdout.String()), err
}

// commitOf also finds a release by its tag.
func commitOf(ctx context.Context, checkout, revision string) (string, error) {
	for _, name := range []string{"v" + revision, revision} {
		if commit, err := git(ctx, checkout, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}"); err == nil {
			return commit, nil
		}
	}
	return "", exit.Badf("%s has no revision %s; git fetch --tags may bring it", checkout, revision)
}

// commits leaves the choice of commits to git bisect, which knows about merges. It works in a clone.
func (b *bisection) commits(ctx context.Context, checkout, goodName, badName string) error {
	good, goodErr := commitOf(ctx, checkout, goodName)
	bad, badErr := commitOf(ctx, checkout, badName)
	if err := cmp.Or(goodErr, badErr); err != nil {
		return err
	}
	if good == bad {
		return exit.Badf("%s and %s are the same commit", goodName, badName)
	}
	if b.sought == nil {
		// This lists a descendant before its ancestor, and otherwise the later one first.
		latest, err := git(ctx, checkout, "rev-list", "--date-order", "--max-count=1", good, bad)
		if err != nil {
			return err
		}
		b.fix = latest == good
	}
	clone, err := b.clone(ctx, checkout, cloneFolder)
	if err != nil {
		return err
	}
	defer os.RemoveAll(clone)
	err = b.confirmEnds(good, bad, func(commit string) series {
		if _, err := git(ctx, clone, "checkout", "--quiet", "--force", "--detach", commit); err != nil {
			return series{{err: err}}
		}
		return b.probe(ctx, b.trialAt(clone, commit))
	})
	if err != nil {
		return err
	}
	first, last := byAge(b.fix, good, bad)
	return b.followGit(ctx, clone, first, last)
}

func (b *bisection) clone(ctx context.Context, checkout, folder string) (string, error) {
	clone, err := filepath.Abs(filepath.Join(b.Run.Dir, folder))
	if err != nil {
		return "", err
	}
	if err := errors.Join(os.RemoveAll(clone), os.MkdirAll(b.Run.Dir, 0o755)); err != nil {
		return "", err
	}
	_, err = git(ctx, checkout, "clone", "--quiet", "--shared", "--no-checkout", ".", clone)
	return clone, err
}

func (b *bisection) trialAt(clone, commit string) experiment {
	const shortCommit = 12
	t := b.trialOn(clone, b.scenario)
	t.label, t.commit = commit[:shortCommit], commit
	return t
}

func (b *bisection) followGit(ctx context.Context, clone, first, last string) error {
	is, _ := b.verbs()
	said, err := git(ctx, clone, "bisect", "start", "--term-old", string(older), "--term-new", string(newer), last, first, "--")
	for err == nil && !firstNewCommit.MatchString(said) {
		step, _, _ := strings.Cut(said, "\n")
		b.progressf("%s", step)
		var commit string
		if commit, err = git(ctx, clone, "rev-parse", "HEAD"); err == nil {
			said, err = git(ctx, clone, "bisect", string(b.place(ctx, b.trialAt(clone, commit))))
		}
	}
	if err == nil {
		commit := firstNewCommit.FindStringSubmatch(said)[1]
		subject, err := git(ctx, clone, "log", "--max-count=1", "--format=%s", commit)
		return cmp.Or(b.answer(fmt.Sprintf("%s is the first commit that %s: %s", commit, is, subject)), err)
	}
	if suspects := bareCommit.FindAllString(said, -1); len(suspects) > 0 {
		lines := append([]string{fmt.Sprintf("The first commit that %s is one of:", is)}, suspects...)
		return cmp.Or(b.answer(lines...), exit.Silently(exit.Inconclusive))
	}
	return err
}
