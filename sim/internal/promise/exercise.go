package promise

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/internal/wait"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/marker"
	"brine/sim/internal/observe"
	"brine/sim/internal/workload"
)

const (
	// defaultPatience is how long one step waits for what it expects.
	defaultPatience = 30 * time.Second
	// atOnce bounds the exercises under way, so that Salt's own short timers hold on a small machine.
	atOnce = 6
	// linger is how long a repeated or stray event has to show, after the last exercise.
	linger = time.Second
	// maxShown bounds a value in the history.
	maxShown = 300
)

// tour is one submission: each of the exercises once.
type tour struct {
	*workload.Env
	*roster
	setup      *workload.Setup
	ctx        context.Context
	submission int64
	// first is set for the first tour of a run.
	first    bool
	master   *deploy.Master
	patience time.Duration
	bus      *observe.Transcript
	marks    atomic.Int64
	// refreshes is shared by those that refresh a pillar, and held alone to target by pillar. Salt 3008 drops its copy
	// of a minion's pillar while it compiles the next, and meanwhile leaves that minion out of such a target.
	refreshes sync.RWMutex
}

// exercise is one script at work. After its first difference, each of its steps does nothing,
// since what follows would only repeat that finding, slowly.
type exercise struct {
	*tour
	script
	began time.Duration
	// difference is the first, and trouble what brine itself could not do.
	difference string
	trouble    error
	// afterwards has the comparisons that must wait until nothing more can come.
	afterwards []func()
}

func (t *tour) goThrough(scripts []script) workload.Ending {
	var stop func()
	t.bus, stop = t.Listener.Transcribe(topicsOf)
	defer stop()
	alone := func(s script) bool { return s.alone }
	all := t.together(slices.DeleteFunc(slices.Clone(scripts), alone))
	for _, s := range scripts {
		if alone(s) {
			t.Stalls.Await(t.ctx, t.patience, func() bool { return t.Listener.Outstanding() == 0 })
			all = append(all, t.together([]script{s})...)
		}
	}
	return t.ending(all)
}

// together runs scripts side by side, and then makes the comparisons that had to wait.
func (t *tour) together(scripts []script) (all []*exercise) {
	var running errgroup.Group
	running.SetLimit(atOnce)
	for _, s := range scripts {
		e := &exercise{tour: t, script: s}
		all = append(all, e)
		running.Go(func() error {
			e.began = t.Recorder.Now()
			e.run(e)
			return nil
		})
	}
	_, _ = running.Wait(), wait.For(t.ctx, linger)
	for _, e := range all {
		for _, compare := range e.afterwards {
			compare()
		}
	}
	return all
}

func (t *tour) ending(all []*exercise) workload.Ending {
	if t.bus.Overflowed() {
		return workload.Ending{Outcome: history.Shed, Problem: "the bus carried more events than brine keeps; use a smaller fleet"}
	}
	for _, e := range all {
		if e.trouble != nil {
			return workload.Ending{Outcome: history.Shed, Problem: e.name + ": " + e.trouble.Error()}
		}
	}
	for _, e := range all {
		if e.difference != "" {
			return workload.Ending{Outcome: history.Failed, Problem: e.name + ": " + e.difference}
		}
	}
	if t.ctx.Err() != nil {
		return workload.Ending{Outcome: history.Unknown}
	}
	return workload.Ending{Outcome: history.OK}
}

// mark returns a word that nothing else in the run has.
func (t *tour) mark() string { return fmt.Sprintf("s%dm%d", t.submission, t.marks.Add(1)) }

func (e *exercise) stopped() bool {
	return e.difference != "" || e.trouble != nil || e.ctx.Err() != nil || e.bus.Overflowed()
}

// must notes a failure of brine's own, which ends the exercise with no finding.
func (e *exercise) must(err error) { e.trouble = cmp.Or(e.trouble, err) }

// question says what a comparison is about. Its check is by default the exercise's own.
type question struct {
	check, cause, minion, jid, what string
}

func about(cause, what string, args ...any) question {
	return question{cause: cause, what: fmt.Sprintf(what, args...)}
}

func (q question) under(check string) question {
	q.check = check
	return q
}

func (q question) on(minion, jid string) question {
	q.minion, q.jid = minion, jid
	return q
}

// expect records one comparison.
func (e *exercise) expect(q question, want, got any) {
	e.record(q, show(want), show(got), e.began, history.OK)
}

// eventually looks again and again until it sees what it expects or patience runs out, and records the last look.
func (e *exercise) eventually(q question, want any, look func() any) {
	began, expected, observed, outcome := e.Recorder.Now(), show(want), "", history.Unknown
	// Some looks are jobs, so they come ever less often.
	var next time.Duration
	if e.Stalls.Await(e.ctx, e.patience, func() bool {
		if now := e.Recorder.Now(); now >= next && !e.stopped() {
			observed, next = show(look()), now+(now-began)/4
		}
		return observed == expected || e.stopped()
	}) {
		outcome = history.OK
	} else if !e.stopped() {
		observed = show(look())
	}
	e.record(q, expected, observed, began, outcome)
}

func (e *exercise) record(q question, expected, observed string, began time.Duration, outcome history.Outcome) {
	if e.stopped() {
		return
	}
	now := e.Recorder.Now()
	e.Recorder.RecordAt(now, &event.Compared{
		Subject: event.Subject{Minion: q.minion, JID: q.jid}, Check: cmp.Or(q.check, e.check), Cause: q.cause, What: q.what,
		Expected: expected, Observed: observed, Took: now - began, Outcome: outcome,
	})
	if expected != observed {
		e.difference = fmt.Sprintf("%s was %s, and should be %s", q.what, observed, expected)
	}
}

// show gives equal values equal text, and keeps that short.
func show(v any) string {
	text := value.Repr(sorted(value.From(v)))
	if len(text) <= maxShown {
		return text
	}
	return fmt.Sprintf("%s… (%d bytes, digest %x)", strings.ToValidUTF8(text[:maxShown], ""), len(text), uint64(marker.Digest(text)))
}

// sorted orders the keys of maps, which Python 2 and JSON do not keep.
func sorted(v any) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = sorted(value.From(item))
		}
		return items
	case *value.Map:
		ordered := value.NewMap()
		for _, name := range slices.Sorted(slices.Values(v.Names())) {
			ordered.Set(name, sorted(value.From(v.Get(name))))
		}
		return ordered
	}
	return v
}

// pick returns some entries of a map, with None for one that it lacks.
func pick(from *value.Map, names ...string) *value.Map {
	picked := value.NewMap()
	for _, name := range names {
		picked.Set(name, from.Get(name))
	}
	return picked
}

// orError lets an error take the place of an answer, which then differs from any that is expected.
func orError(answer any, err error) any {
	if err != nil {
		return "an error: " + err.Error()
	}
	return answer
}

// within bounds one request by twice the patience, which is what stalls can stretch that to.
func (e *exercise) within() (context.Context, context.CancelFunc) {
	return context.WithTimeout(e.ctx, 2*e.patience)
}

// ask makes one request, and records what it gave as an answer that should be want.
func (e *exercise) ask(q question, want any, request func(context.Context) (any, error)) {
	if e.stopped() {
		return
	}
	ctx, cancel := e.within()
	defer cancel()
	began, outcome := e.Recorder.Now(), history.OK
	answer, err := request(ctx)
	if err != nil {
		outcome = history.Unknown
	}
	e.record(q, show(want), show(orError(answer, err)), began, outcome)
}

// poll turns a request into a look for eventually.
func (e *exercise) poll(request func(context.Context) (any, error)) func() any {
	return func() any {
		ctx, cancel := e.within()
		defer cancel()
		return orError(request(ctx))
	}
}

// line is a simulated minion's own way to the first master.
func (e *exercise) line(id string) swarm.Line {
	line, err := e.Swarm.Member(id).Line(0)
	e.must(err)
	return line
}
