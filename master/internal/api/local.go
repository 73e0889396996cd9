package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"brine/internal/py/value"
	"brine/internal/salt/client"
)

// publishResends makes three attempts in all, as in Salt.
const publishResends = 2

func (h *handler) newJID() string {
	if h.options.Quirks.ResendWithoutJID {
		return ""
	}
	return h.options.NewJID()
}

func (h *handler) job(low command) (client.Job, error) {
	job := client.Job{
		Target: low.Get("tgt"), TargetType: cmp.Or(low.text("tgt_type"), low.text("expr_form")), Function: low.Text("fun"),
		Returner: low.text("ret"), Metadata: low.Get("metadata"), Extra: value.NewMap(), Credentials: low.credentials(),
		JID: cmp.Or(low.text("jid"), h.newJID()), Resends: publishResends,
	}
	if _, isList := job.Target.([]any); !isList {
		job.Target = low.text("tgt")
	}
	if !low.Has("tgt") {
		return job, badRequest("tgt must name the minions to run on.")
	}
	// Other fields stay behind: the master trusts some of them, such as id, from local users.
	for _, name := range []string{"delimiter", "ret_config", "ret_kwargs", "module_executors", "executor_opts", "start_event"} {
		if low.Has(name) {
			job.Extra.Set(name, low.Get(name))
		}
	}
	var problems [3]error
	job.Args, job.Kwargs, problems[0] = low.arguments()
	job.Timeout, problems[1] = low.seconds("timeout")
	job.GatherTimeout, problems[2] = low.seconds("gather_job_timeout")
	return job, cmp.Or(problems[:]...)
}

// publishing makes a task of what publishes job, and answers as Salt does where nothing matched.
func (h *handler) publishing(job client.Job, run func(ctx context.Context) (any, error)) task {
	return single(func(ctx context.Context) (any, error) {
		result, err := run(ctx)
		switch {
		case !errors.Is(err, client.ErrNoMinions):
			return result, aboutJob(job.JID, err)
		case h.tornado:
			return client.NoMinionsMessage, nil
		}
		return value.NewMap(), nil
	})
}

func (h *handler) local(low command) (task, error) {
	job, err := h.job(low)
	gather := h.gather
	if h.options.Quirks.ListenLate {
		gather = h.localListeningLate
	}
	return h.publishing(job, func(ctx context.Context) (any, error) { return gather(ctx, job, low.flag("full_return")) }), err
}

// gather runs a job. Its answer names every targeted minion, heard from or not.
func (h *handler) gather(ctx context.Context, job client.Job, full bool) (any, error) {
	returns := value.NewMap()
	show := func(r client.Return) { returns.Set(r.Minion, shown(r, full)) }
	outcome, err := h.master.Run(ctx, job, show)
	for _, id := range slices.Concat(outcome.Silent, outcome.Missing) {
		if !returns.Has(id) {
			show(client.NoReturn(id, outcome.JID))
		}
	}
	return returns, err
}

func shown(r client.Return, full bool) any {
	if full {
		return r.Full()
	}
	return r.Value
}

func (h *handler) localAsync(low command) (task, error) {
	job, err := h.job(low)
	return h.publishing(job, func(ctx context.Context) (any, error) {
		published, err := h.master.Publish(ctx, job)
		return value.NewMap("jid", published.JID, "minions", published.Minions), err
	}), err
}

func (h *handler) localSubset(low command) (task, error) {
	job, err := h.job(low)
	count, parseErr := strconv.Atoi(cmp.Or(low.text("subset"), low.text("sub"), "3"))
	if parseErr != nil || count < 1 {
		return nil, badRequest("subset must be a positive whole number.")
	}
	return h.publishing(job, func(ctx context.Context) (any, error) {
		narrowed, err := h.master.Subset(ctx, job, count)
		if err != nil {
			return nil, err
		}
		return h.gather(ctx, narrowed, low.flag("full_return"))
	}), err
}

// localBatch adds an item to the answer for each minion. Unlike Salt's it includes
// those that were down or skipped.
func (h *handler) localBatch(low command) (task, error) {
	job, err := h.job(low)
	batch := client.Batch{Size: cmp.Or(low.text("batch"), "10%"), FailHard: low.flag("failhard"), NewJID: h.newJID}
	var waitErr error
	batch.Wait, waitErr = low.seconds("batch_wait")
	return func(ctx context.Context) (items []any, err error) {
		outcome, err := h.master.RunBatch(ctx, job, batch, func(r client.Return) { items = append(items, value.NewMap(r.Minion, r.Value)) })
		if errors.Is(err, client.ErrNoMinions) {
			return nil, nil
		}
		for _, r := range outcome.NoReturns() {
			items = append(items, value.NewMap(r.Minion, r.Value))
		}
		return items, err
	}, cmp.Or(err, waitErr, batch.Validate())
}
