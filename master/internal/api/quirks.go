package api

import (
	"context"

	"brine/internal/py/value"
	"brine/internal/salt/client"
)

// Quirks swap in the mechanisms of bugs in Salt's own API.
type Quirks struct {
	// ResendWithoutJID leaves the jid to the master but still resends a publish that
	// timed out, as Salt's client does, so that each copy runs as a new job.
	ResendWithoutJID bool
	// ListenLate waits for a job as rest_tornado does: it begins to listen only once
	// the master has answered the publish, stops at gather_job_timeout whatever the
	// minions are doing, and reports the returns that it happened to see.
	ListenLate bool
}

func (h *handler) localListeningLate(ctx context.Context, job client.Job, full bool) (any, error) {
	published, err := h.master.Publish(ctx, job)
	if err != nil {
		return nil, err
	}
	job.MaxWait = h.clientOptions.GatherTimeout
	running, err := h.master.Join(ctx, job, published)
	if err != nil {
		return nil, err
	}
	returns := value.NewMap()
	_, err = running.Wait(ctx, func(r client.Return) { returns.Set(r.Minion, shown(r, full)) })
	return returns, err
}
