package client

import (
	"context"
	"fmt"
	"math/rand/v2"
)

// Subset pings the job's target, and returns the job narrowed to at most count of
// the minions that answered, chosen at random. The job has not run, whatever the error.
func (c *Client) Subset(ctx context.Context, job Job, count int) (Job, error) {
	var up []string
	if _, err := c.Run(ctx, job.ping(), func(r Return) { up = append(up, r.Minion) }); err != nil {
		return job, err
	}
	if len(up) == 0 {
		return job, fmt.Errorf("%w: none of the targeted minions answered a ping", ErrUnreachable)
	}
	rand.Shuffle(len(up), func(i, j int) { up[i], up[j] = up[j], up[i] })
	job.Target, job.TargetType = up[:min(count, len(up))], "list"
	return job, nil
}

// ping returns a job that asks which of j's minions are up.
func (j Job) ping() Job {
	j.Function, j.Args, j.Kwargs, j.Returner, j.Metadata, j.JID = "test.ping", nil, nil, "", nil, ""
	return j
}
