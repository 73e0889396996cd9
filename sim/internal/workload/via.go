package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/wait"
	"brine/sim/history"
	"brine/sim/internal/marker"
)

// viaClient leaves the jid to the master and never resends, so that the master's own jids are what is tested.
func viaClient(ctx context.Context, c *call) Ending {
	timed, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	published, err := c.master.Publish(timed, c.job)
	if err != nil {
		return c.turnedDown(ctx, err)
	}
	c.published(published.JID)
	switch missing, failed := c.returns.Wait(timed); {
	case len(missing) > 0:
		return Ending{Outcome: history.Unknown, Problem: "no return from " + some(missing)}
	case len(failed) > 0:
		return Ending{Outcome: history.Failed, Problem: "the job failed on " + some(failed)}
	}
	return Ending{Outcome: history.OK}
}

func viaAPI(ctx context.Context, c *call) Ending {
	returns, _, err := c.master.API.Local(ctx, c.job)
	if err != nil {
		return c.turnedDown(ctx, err)
	}
	return c.shown(returns)
}

func viaAPIPolling(ctx context.Context, c *call) Ending {
	published, _, err := c.master.API.PostMinions(ctx, c.job)
	if err != nil {
		return c.turnedDown(ctx, err)
	}
	c.published(published.JID)
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	problem := "it was never polled"
	for wait.For(ctx, c.poll) == nil {
		returns, _, err := c.master.API.Job(ctx, published.JID)
		switch missing := c.leftOut(returns); {
		case err == nil && len(missing) == 0:
			return c.shown(returns)
		case err == nil:
			problem = "it had no return from " + some(missing)
		case ctx.Err() == nil:
			problem = err.Error()
		}
	}
	return Ending{Outcome: history.Unknown, Problem: "polling the job timed out: " + problem}
}

// Execute returns the call by which the salt.execute runner runs a job.
func Execute(job client.Job) client.Call {
	kwargs := value.NewMap("tgt", job.Target, "tgt_type", job.TargetType, "fun", job.Function,
		"arg", append([]any{}, job.Args...), "metadata", job.Metadata)
	if job.Kwargs.Len() > 0 {
		kwargs.Set("kwarg", job.Kwargs)
	}
	if job.Timeout > 0 {
		kwargs.Set("timeout", wholeSeconds(job.Timeout))
	}
	return client.Call{Function: "salt.execute", Kwargs: kwargs}
}

func viaRunner(ctx context.Context, c *call) Ending {
	result, err := c.master.Client.Runner(ctx, Execute(c.job))
	if err != nil {
		return c.turnedDown(ctx, err)
	}
	returns, isMap := result.Value.(*value.Map)
	if !isMap || !result.Success {
		return c.turnedDown(ctx, fmt.Errorf("the runner failed: %.300s", value.Str(result.Value)))
	}
	return c.shown(returns)
}

// turnedDown records an answer that holds no results. A call that the drain cut off has no answer.
func (c *call) turnedDown(ctx context.Context, err error) Ending {
	ending := endingOf(err, history.Unknown)
	if ending.Outcome != history.Shed && client.NothingRan(err) {
		ending.Outcome = history.Refused
	}
	if ctx.Err() == nil && ending.Outcome != history.Shed {
		c.env.Recorder.Record(&event.Shown{Subject: c.about(), Outcome: ending.Outcome, Error: ending.Problem})
	}
	return ending
}

// shown records an answer that claims success, with its results by minion.
func (c *call) shown(returns *value.Map) Ending {
	answer := &event.Shown{Subject: c.about(), Outcome: history.OK}
	for id, result := range returns.Named() {
		if !saysNoReturn(result) {
			answer.Answered = append(answer.Answered, id)
			answer.Results = answer.Results.With(marker.Digest(result))
		} else if !c.absent[id] {
			answer.Silent = append(answer.Silent, id)
		}
	}
	c.env.Recorder.Record(answer)
	if omitted := c.leftOut(returns); len(omitted) > 0 {
		return Ending{Outcome: history.Failed, Problem: "the answer leaves out " + some(omitted)}
	}
	if len(answer.Silent) > 0 {
		return Ending{Outcome: history.Unknown, Problem: "no return from " + some(slices.Clone(answer.Silent))}
	}
	if failed := c.failedOnBus(); len(failed) > 0 {
		return Ending{Outcome: history.Failed, Problem: "the job failed on " + some(failed)}
	}
	return Ending{Outcome: history.OK}
}

// failedOnBus asks the bus, because the tools show a failed job's return like any other.
// Brine's listener can be a moment behind the tool's own.
func (c *call) failedOnBus() []string {
	const lag = 2 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), lag)
	defer cancel()
	_, failed := c.returns.Wait(ctx)
	return failed
}

// saysNoReturn knows the ways in which Salt's tools mark a minion that did not answer.
func saysNoReturn(result any) bool {
	if details, ok := result.(*value.Map); ok && details.Len() == 1 {
		return details.Bool("failed")
	}
	return result == false || client.IsNoReturn(result)
}

func (c *call) leftOut(returns *value.Map) []string {
	return slices.DeleteFunc(slices.Clone(c.targets), func(id string) bool { return returns.Has(id) })
}

// wholeSeconds rounds up, as Salt takes no fractions for a time-out.
func wholeSeconds(d time.Duration) int64 { return int64((d + time.Second - 1) / time.Second) }
