// Package learn finds out what real minions ask of a master on the user's trees, for simulated ones to ask again.
//
// It sorts the members into kinds, runs one real minion of each kind in a sandbox, under a master of its own, and notes
// the requests. What it keeps has digests in place of paths, and sizes in place of contents.
package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"brine/internal/exit"
	"brine/internal/host/machine"
	"brine/internal/salt/trace"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/secret"
)

// mostAtOnce bounds the real minions that run side by side, one for each core.
const mostAtOnce = 4

// Config says what to learn from.
type Config struct {
	Scenario *scenarios.Scenario
	Target   deploy.Target
	Estate   deploy.Estate
	Secrets  *secret.Values
	// Traces, unless "", is the folder that keeps what was learnt. Without MayRun, it must hold all that is needed.
	Traces string
	MayRun bool
	// Dir gets the daemons' folders for a while, and their logs.
	Dir     string
	Notices io.Writer
}

// Outcome is what a run takes from learning.
type Outcome struct {
	// Repertoires are by id.
	Repertoires map[string]trace.Repertoire
	// Longest is the most time that a job spent on the minion.
	Longest time.Duration
	Caveats []history.Caveat
}

// course is one bout of learning.
type course struct {
	Config
	tree *tree
	// school is started when it is first needed.
	school  func() (*school, error)
	started *school

	mu    sync.Mutex
	store *store
}

// Fleet learns what the scenario's simulated minions are to do, as far as that is not in the traces.
func Fleet(ctx context.Context, config Config) (_ *Outcome, err error) {
	if config.Estate.MinionSalt == nil {
		return nil, exit.Badf("--learn and --traces go by a real minion of Salt's, so they need --salt or --salt-minion")
	}
	members := membersOf(config.Scenario, config.Estate.MinionSalt.Release)
	if len(members) == 0 {
		return nil, exit.Badf("--learn and --traces are for simulated minions, and the scenario has none")
	}
	c := &course{Config: config}
	c.school = sync.OnceValues(func() (_ *school, err error) {
		c.started, err = openSchool(ctx, config)
		return c.started, err
	})
	defer func() {
		if c.started != nil {
			err = errors.Join(err, c.started.Stop())
		}
	}()
	if c.tree, err = c.readTree(ctx, members[0]); err != nil {
		return nil, err
	}
	if c.store, err = c.openStore(); err != nil {
		return nil, err
	}
	if err := c.lookAtPillars(ctx, members); err != nil {
		return nil, err
	}
	kinds, untold := sortIntoKinds(members, c.tree, c.store.Pillars)
	if err := c.learnKinds(ctx, kinds); err != nil {
		return nil, err
	}
	return c.outcome(kinds, untold), nil
}

func (c *course) learnKinds(ctx context.Context, kinds []*kind) error {
	var wanting []*kind
	for _, k := range kinds {
		k.calls = callsOf(c.Scenario, k.members)
		if i := slices.IndexFunc(k.members, func(m *member) bool { return c.store.Lessons[m.digest] != nil }); i >= 0 {
			k.model = k.members[i]
		}
		known := c.store.Lessons[k.model.digest]
		if known != nil && c.MayRun && known.failed() {
			// The cause may have been outside the trees, and may have gone.
			delete(c.store.Lessons, k.model.digest)
			known = nil
		}
		if known == nil || len(known.lacks(k.calls)) > 0 {
			wanting = append(wanting, k)
		}
	}
	if len(wanting) == 0 {
		return nil
	} else if !c.MayRun {
		return exit.Badf("the traces in %s lack what a minion like %s does in this scenario; add --learn --allow-code", c.Traces, wanting[0].model.id)
	}
	box, err := findSandbox(ctx, c.Estate, c.Notices)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.Notices, "Learning from a real minion, in a sandbox, for %d of the fleet's %d kinds\n", len(wanting), len(kinds))
	learning, ctx := errgroup.WithContext(ctx)
	learning.SetLimit(min(machine.Cores(), mostAtOnce))
	for _, k := range wanting {
		learning.Go(func() error { return c.learnKind(ctx, box, k) })
	}
	return learning.Wait()
}

func (c *course) learnKind(ctx context.Context, box *classroom, k *kind) error {
	school, err := c.school()
	if err != nil {
		return err
	}
	pillar, err := school.pillarOf(ctx, k.model)
	if err != nil {
		return err
	}
	c.mu.Lock()
	learnt := &lesson{Minion: k.model.id, Calls: map[string]*storedTrace{}}
	maps.Copy(learnt.Calls, cmp.Or(c.store.Lessons[k.model.digest], learnt).Calls)
	c.mu.Unlock()
	notes := notebook{c.tree, c.Secrets.With(pillar)}
	for _, wanted := range learnt.lacks(slices.Concat(k.calls, ownCalls(k.model.group.Config, pillar))) {
		cold, warm, err := box.watch(ctx, school, k.model, wanted)
		if err != nil {
			return fmt.Errorf("learning what %s does for %s: %w", k.model.id, notes.secrets.Redact(wanted.function), err)
		}
		seen := &storedTrace{Cold: notes.take(cold), Warm: notes.take(warm)}
		learnt.Calls[wanted.key()] = seen
		fmt.Fprintf(c.Notices, "  %s (%d like it), %s: %s\n", k.model.id, len(k.members), notes.secrets.Redact(wanted.function), seen)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.store.Lessons[k.model.digest] = learnt
	return c.store.save(c.Traces)
}

func (c *course) outcome(kinds []*kind, untold []string) *Outcome {
	outcome := &Outcome{Repertoires: map[string]trace.Repertoire{}}
	var blocked, states int
	var example string
	leftOut := map[string]bool{}
	for _, k := range kinds {
		repertoire := trace.Repertoire{}
		for key, stored := range c.store.Lessons[k.model.digest].Calls {
			learnt := &trace.Trace{Cold: stored.Cold.replay(c.tree), Warm: stored.Warm.replay(c.tree)}
			repertoire[key], outcome.Longest = learnt, max(outcome.Longest, learnt.Cold.Pauses(), learnt.Warm.Pauses())
			if states, blocked = states+stored.Warm.States, blocked+stored.Warm.Blocked; stored.Warm.Blocked > 0 {
				example = min(cmp.Or(example, k.model.id), k.model.id)
			}
			maps.Copy(leftOut, stored.Warm.LeftOut)
		}
		for _, m := range k.members {
			outcome.Repertoires[m.id] = repertoire
		}
	}
	add := func(applies bool, name, format string, args ...any) {
		if applies {
			outcome.Caveats = append(outcome.Caveats, history.Caveat{Name: name, Text: fmt.Sprintf(format, args...)})
		}
	}
	add(true, "learnt", "Simulated minions replayed what a real one asked for with test=True, for each of %d kinds. Their time on the minion is that of a test run.", len(kinds))
	add(blocked > 0, "sandboxed-states", "%d of the %d states that were learnt failed in the sandbox, which has no network and runs no services, as on %s. "+
		"They count as successes, so that the states that need them ran.", blocked, states, example)
	add(len(untold) > 0, "merged-kinds", "To keep to %d kinds, members were not told apart by: %s.", maxKinds, strings.Join(untold[:min(len(untold), 8)], ", "))
	add(len(leftOut) > 0, "requests-left-out", "These requests are not replayed, as their arguments may be secret: %s.", strings.Join(slices.Sorted(maps.Keys(leftOut)), ", "))
	return outcome
}
