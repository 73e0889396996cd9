package simulated

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/trace"
	"brine/internal/wait"
	"brine/minion/internal/job"
)

// repertoire is what one minion can replay, and what it has not run yet.
type repertoire struct {
	traces trace.Repertoire
	cold   bool
	// warmed has the key of each call that a cold minion has made.
	warmed sync.Map
}

// Replay has the executor answer the calls of a repertoire as the real minion did. It must come before any job.
func (e *Executor) Replay(traces trace.Repertoire, cold bool) {
	if len(traces) > 0 {
		e.repertoire = &repertoire{traces: traces, cold: cold}
	}
}

// function returns the replay of a job, if it has one.
func (r *repertoire) function(j *job.Job) (function, bool) {
	if r == nil {
		return function{}, false
	}
	key := trace.Key(j.Fun, j.Arg)
	learnt := r.traces[key]
	return function{anything, func(ctx context.Context, c *call) (any, error) {
		if strings.HasPrefix(j.Fun, "state.") && !c.args.Extra.Bool("concurrent") {
			if conflict, err := c.takeStateTurn(ctx); conflict != nil || err != nil {
				return conflict, err
			}
			defer func() { <-c.executor.stateRun }()
		}
		if _, warm := r.warmed.LoadOrStore(key, nil); r.cold && !warm {
			return c.replay(ctx, &learnt.Cold)
		}
		return c.replay(ctx, &learnt.Warm)
	}}, learnt != nil
}

// shortestPause is below what a timer can keep to. Shorter pauses are saved up.
const shortestPause = 5 * time.Millisecond

func (c *call) replay(ctx context.Context, run *trace.Run) (any, error) {
	c.out, c.retcode = run.Out, run.Retcode
	pace := 1.0
	if c.draw.time > 0 {
		// A behaviour's time takes the place of the minion's own, which was that of a test run.
		pace, c.draw.time = float64(c.draw.time)/float64(max(run.Pauses(), 1)), 0
	}
	connections := map[int]Connection{}
	defer func() {
		for _, open := range connections {
			open.Close()
		}
	}()
	var owed time.Duration
	for _, step := range run.Steps {
		if owed += time.Duration(pace * float64(step.Pause)); owed >= shortestPause {
			if err := wait.For(ctx, owed); err != nil {
				return nil, err
			}
			owed = 0
		}
		if connections[step.Connection] == nil {
			connections[step.Connection] = c.host.Connect()
		}
		err := c.replayStep(ctx, connections[step.Connection], step)
		if broken, is := errors.AsType[pillarErrors](err); is {
			c.retcode, c.draw = retcodePillarFailed, draw{}
			return broken.answer(), nil
		} else if err != nil {
			return nil, err
		}
		if step.Last {
			connections[step.Connection].Close()
			delete(connections, step.Connection)
		}
	}
	return run.Return, wait.For(ctx, owed+time.Duration(pace*float64(run.Tail)))
}

// pillarErrors are those that the master put in a pillar that it could not render.
type pillarErrors []any

func (pillarErrors) Error() string { return "Pillar failed to render with the following messages:" }

func (e pillarErrors) answer() []any { return append([]any{e.Error()}, e...) }

func (c *call) replayStep(ctx context.Context, connection Connection, step trace.Step) (err error) {
	fields := step.Fields
	switch step.Command {
	case "_auth":
		return connection.SignIn(ctx)
	case "_pillar":
		request := c.pillarRequest()
		request.CleanCache = fields.Bool("clean_cache")
		pillar, err := c.host.FetchPillar(ctx, request)
		if faults := pillar.List("_errors"); len(faults) > 0 && !c.args.Extra.Bool("force") {
			return pillarErrors(faults)
		}
		return err
	case "_minion_event":
		return c.host.FireEvent(ctx, "brine/replayed", value.NewMap("text", filler(step.Bytes)))
	case "_master_tops", "_ext_nodes":
		// The grains are a few KiB of the request, and the rest is options that no master reads.
		const grainsBytes = 3 << 10
		fields = value.NewMap("opts", value.NewMap("id", c.host.ID(), "grains", c.host.Grains(), "pillar", value.NewMap(), "others", filler(max(step.Bytes-grainsBytes, 0))))
	}
	_, err = connection.Request(ctx, step.Command, fields)
	return err
}
