package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"brine/internal/py/value"
)

// Job is a function to run on minions.
type Job struct {
	// Target is an expression, or for the type "list" a []string.
	Target any
	// TargetType is Salt's tgt_type; the default is glob.
	TargetType string
	Function   string
	Args       []any
	Kwargs     *value.Map
	// Several, if set, takes the place of Function. Args then has a list for each of them.
	Several []string
	// Returner is Salt's ret.
	Returner string
	// Metadata, unless nil, comes back in each return.
	Metadata any
	// Extra holds further options of the publish, such as delimiter and ret_config.
	Extra       *value.Map
	Credentials Credentials

	// JID is left to the master if empty.
	JID string
	// Resends is how often a publish that got no answer is sent again. With a JID,
	// minions run the job once all the same. Without one, each copy that arrives
	// runs as a new job, as happens with Salt's own client.
	Resends int

	// Timeout and GatherTimeout override those of the client's Options.
	Timeout, GatherTimeout time.Duration
	// MaxWait ends the wait even for minions that say they are still at work. The
	// default is a day.
	MaxWait time.Duration
}

// Published is the master's acceptance of a job.
type Published struct {
	JID string
	// Minions are those that the master expects to answer.
	Minions []string
	// Missing are the ids of a list target that the master does not know.
	Missing []string
}

// Publish sends a job and does not wait for its returns.
func (c *Client) Publish(ctx context.Context, job Job) (Published, error) {
	load, err := c.publishLoad(job)
	if err != nil {
		return Published{}, err
	}
	var published Published
	err = c.ask(ctx, load, job.Resends, func(reply any) error {
		published, err = readPublished(reply)
		return err
	})
	return published, err
}

func (c *Client) publishLoad(job Job) (*value.Map, error) {
	target, targetType, err := c.expandNodegroups(value.From(job.Target), cmp.Or(job.TargetType, "glob"))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	args := slices.Clip(job.Args)
	if job.Kwargs.Len() > 0 {
		args = append(args, job.Kwargs.Copy().Set("__kwarg__", true))
	}
	extra := value.NewMap().Update(job.Extra)
	if job.Metadata != nil {
		extra.Set("metadata", job.Metadata)
	}
	load := value.NewMap("cmd", "publish", "tgt", target, "fun", job.Function, "arg", args, "key", "",
		"tgt_type", targetType, "ret", job.Returner, "jid", job.JID, "user", "root")
	if job.Several != nil {
		load.Set("fun", job.Several)
	}
	if err := c.credentials(job.Credentials).sign(load, extra); err != nil {
		return nil, err
	}
	if extra.Len() > 0 {
		load.Set("kwargs", extra)
	}
	return load, nil
}

func readPublished(reply any) (Published, error) {
	envelope, err := replyMap(reply)
	if err != nil {
		return Published{}, err
	}
	load := envelope.Map("load")
	published := Published{JID: load.Text("jid"), Minions: load.Strings("minions"), Missing: load.Strings("missing")}
	switch {
	case published.JID != "":
		return published, nil
	case load.Has("minions") && len(published.Minions) == 0:
		return published, ErrNoMinions
	}
	return Published{}, unexpected(reply)
}
