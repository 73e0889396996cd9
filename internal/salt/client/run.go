package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	defaultMaxWait = 24 * time.Hour
	// maxFailedInquiries is how often in a row saltutil.find_job may fail to be published.
	maxFailedInquiries = 3
)

// Outcome is how a job's wait ended.
type Outcome struct {
	Published
	// Silent lists, sorted, the expected minions whose return was not seen.
	Silent []string
	// Doubt, if not nil, is why their silence may not be their own: the bus was
	// lost for a time, they could not be asked, or they were still at work.
	Doubt error
}

// ErrStillRunning is the Doubt of a wait that reached the job's MaxWait.
var ErrStillRunning = errors.New("gave up waiting for a job that may still be running")

// Run publishes a job and waits for it. See Start and Wait.
func (c *Client) Run(ctx context.Context, job Job, each func(Return)) (Outcome, error) {
	running, err := c.Start(ctx, job)
	if err != nil {
		return Outcome{}, err
	}
	return running.Wait(ctx, each)
}

// Running is a published job whose returns are being collected. Wait must be
// called on it once.
type Running struct {
	Published

	client *Client
	job    Job
	watch  *watch

	pending  map[string]bool
	returned map[string]bool
	atWork   bool // someone has said so since the last inquiry
	doubt    error
}

// Start publishes a job, having first begun to listen so that no return is missed.
func (c *Client) Start(ctx context.Context, job Job) (*Running, error) {
	watch, err := c.events.watch(ctx)
	if err != nil {
		return nil, err
	}
	var published Published
	if job.JID != "" {
		watch.follow(job.JID)
		published, err = c.Publish(ctx, job)
	} else {
		watch.during(func() string {
			published, err = c.Publish(ctx, job)
			return published.JID
		})
	}
	if err != nil {
		watch.close()
		return nil, err
	}
	return c.running(job, published, watch), nil
}

// Join follows a job that has been published already. Returns that came before it are missed.
func (c *Client) Join(ctx context.Context, job Job, published Published) (*Running, error) {
	watch, err := c.events.watch(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %s", ErrUnknown, err.Error())
	}
	watch.follow(published.JID)
	return c.running(job, published, watch), nil
}

func (c *Client) running(job Job, published Published, watch *watch) *Running {
	r := &Running{Published: published, client: c, job: job, watch: watch, pending: map[string]bool{}, returned: map[string]bool{}}
	for _, id := range published.Minions {
		r.pending[id] = true
	}
	return r
}

// Wait passes each minion's first return to each, on the calling goroutine, until
// all expected minions have returned. After the job's Timeout it asks the rest,
// with saltutil.find_job, whether they are still at work, and it ends when none
// has said so for GatherTimeout, or at MaxWait. It fails, with ErrUnknown and the
// outcome so far, only if ctx ends.
func (r *Running) Wait(ctx context.Context, each func(Return)) (Outcome, error) {
	defer r.watch.close()
	var inquiries sync.WaitGroup
	defer inquiries.Wait()
	limited, cancel := context.WithTimeout(ctx, cmp.Or(r.job.MaxWait, defaultMaxWait))
	defer cancel()

	r.wait(limited, &inquiries, each)

	outcome := Outcome{Published: r.Published, Silent: slices.Sorted(maps.Keys(r.pending))}
	switch {
	case len(r.pending) == 0:
	case ctx.Err() != nil:
		outcome.Doubt = context.Cause(ctx)
		return outcome, fmt.Errorf("%w: stopped waiting for job %s: %w", ErrUnknown, r.JID, outcome.Doubt)
	case limited.Err() != nil:
		outcome.Doubt = ErrStillRunning
	default:
		outcome.Doubt = r.doubt
	}
	return outcome, nil
}

func (r *Running) wait(ctx context.Context, inquiries *sync.WaitGroup, each func(Return)) {
	timer := time.NewTimer(cmp.Or(r.job.Timeout, r.client.options.Timeout))
	defer timer.Stop()
	asked, failures := make(chan error, 1), 0
	for r.atWork = true; len(r.pending) > 0; {
		select {
		case <-r.watch.ready:
			r.collect(each)
		case err := <-asked:
			if err == nil || errors.Is(err, ErrNoMinions) {
				failures = 0
			} else if failures++; failures < maxFailedInquiries {
				r.atWork = true
			} else {
				r.doubt = fmt.Errorf("cannot ask the minions about the job: %s", err.Error())
			}
			timer.Reset(cmp.Or(r.job.GatherTimeout, r.client.options.GatherTimeout))
		case <-timer.C:
			if r.collect(each); !r.atWork || len(r.pending) == 0 {
				return
			}
			r.atWork = false
			silent := slices.Sorted(maps.Keys(r.pending))
			inquiries.Go(func() { asked <- r.inquire(ctx, silent) })
		case <-ctx.Done():
			r.collect(each)
			return
		}
	}
}

func (r *Running) inquire(ctx context.Context, minions []string) (err error) {
	r.watch.during(func() string {
		var published Published
		published, err = r.client.Publish(ctx, Job{
			Target: minions, TargetType: "list", Function: "saltutil.find_job", Args: []any{r.JID},
			Credentials: r.job.Credentials,
		})
		return published.JID
	})
	return err
}

func (r *Running) collect(each func(Return)) {
	events, gap := r.watch.take()
	r.doubt = cmp.Or(r.doubt, gap)
	for _, packed := range events {
		event, err := packed.Decode()
		id := event.Data.Text("id")
		switch {
		case err != nil:
			r.doubt = err
		case id == "" || !event.Data.Has("return") || r.returned[id]:
		case resultJID(event.Tag) != r.JID:
			// A minion describes the job in a map if it is running it.
			r.atWork = r.atWork || (r.pending[id] && event.Data.Map("return").Len() > 0)
		default:
			r.returned[id] = true
			delete(r.pending, id)
			each(returnOf(event, r.JID))
		}
	}
}
