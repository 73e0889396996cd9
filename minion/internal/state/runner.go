// Package state runs compiled states: requisites, conditions, and the state modules file, cmd and test.
package state

import (
	"context"
	"slices"
	"time"

	"brine/internal/py/value"
	"brine/minion/internal/filecache"
	"brine/minion/internal/highstate"
)

// Minion is what states need of the execution modules.
type Minion interface {
	// Call runs an execution function, and also returns the retcode that it set.
	Call(function string, args []any, kwargs *value.Map) (result any, retcode int, err error)
	// Template renders text, which came from source, with a template engine.
	Template(engine, text string, source filecache.Source, variables *value.Map) (string, error)
}

// Runner holds what one state run needs.
type Runner struct {
	Minion         Minion
	Files          filecache.Cache
	Grains, Pillar *value.Map
	// Test reports what would change, and changes nothing.
	Test bool
	// FailHard ends the run at the first failure.
	FailHard bool
	// Finished, if not nil, is told each state's entry in the answer.
	Finished func(chunk *highstate.Chunk, entry *value.Map)
}

type run struct {
	Runner
	outcomes map[*highstate.Chunk]outcome
	// calls counts calls, not states: a state that reacts to a watch is called twice.
	calls int
}

// Run runs chunks, each of which must come after those that it needs, and
// returns Salt's answer. Its only error is the end of ctx.
func (r Runner) Run(ctx context.Context, chunks []*highstate.Chunk) (*value.Map, error) {
	current := run{Runner: r, outcomes: map[*highstate.Chunk]outcome{}}
	answer := value.NewMap()
	for _, chunk := range chunks {
		started := time.Now()
		result := current.decide(ctx, chunk)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		current.outcomes[chunk] = result
		entry := result.entry(chunk, current.calls, started)
		current.calls++
		answer.Set(chunk.Key(), entry)
		if r.Finished != nil {
			r.Finished(chunk, entry)
		}
		if result.verdict == failure && r.stopsAt(chunk) {
			break
		}
	}
	return answer, nil
}

func (r Runner) stopsAt(chunk *highstate.Chunk) bool {
	if own, given := chunk.Args.Lookup("failhard"); given {
		return !r.Test && value.Truthy(own)
	}
	return !r.Test && r.FailHard
}

func (r *run) decide(ctx context.Context, chunk *highstate.Chunk) outcome {
	c, err := r.prepare(ctx, chunk)
	if err != nil {
		return failed(err)
	}
	if skipped, skip := r.unmetRequisites(chunk); skip {
		return skipped
	}
	if c.function.run == nil {
		return notFound(chunk)
	}
	result := c.attempt(c.function.run)
	if len(r.changedWatches(chunk)) == 0 || result.changes.Len() > 0 || result.skipWatch || c.function.react == nil {
		return result
	}
	r.calls++
	return c.attempt(c.function.react)
}

// Succeeded reports whether the answer to a state run holds states and no failure.
func Succeeded(answer *value.Map) bool {
	return answer.Len() > 0 && !slices.ContainsFunc(answer.Names(), func(key string) bool { return answer.Map(key).Get("result") == false })
}

// WithNeeds returns the chunks of one ID and all that they need, still in order.
func WithNeeds(chunks []*highstate.Chunk, id string) []*highstate.Chunk {
	wanted := map[*highstate.Chunk]bool{}
	for _, chunk := range slices.Backward(chunks) {
		if chunk.ID == id || wanted[chunk] {
			wanted[chunk] = true
			for _, need := range chunk.Needs {
				wanted[need.Chunk] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(chunks), func(chunk *highstate.Chunk) bool { return !wanted[chunk] })
}
