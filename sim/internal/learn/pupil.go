package learn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/wire/pack"
	"brine/sim/internal/deploy"
	"brine/sim/internal/proxy"
)

const (
	maxRequests = 100_000
	longestJob  = 30 * time.Minute
	// afterwards is how long a minion must be quiet before its job counts as over. It may refresh its pillar after the return.
	afterwards = 700 * time.Millisecond
)

// request is one that the minion made.
type request struct {
	proxy.Exchange
	fields *value.Map
	bytes  int
}

// watchedJob is the requests from a publish until the minion is quiet again, and apart from them the return.
type watchedJob struct {
	published time.Time
	requests  []request
	returned  request
}

// pupil is a real minion whose requests are watched.
type pupil struct {
	id      string
	master  *deploy.Master
	changed chan struct{}

	mu       sync.Mutex
	requests []request
}

func (p *pupil) observe(seen proxy.Exchange) {
	fields, _ := pack.DecodeMap(seen.Load) // One that cannot be read has no command, and is reported as left out.
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.requests) <= maxRequests {
		p.requests = append(p.requests, request{seen, fields, len(seen.Load)})
	}
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// await returns the first request that is wanted, or none if the time runs out.
func (p *pupil) await(ctx context.Context, within time.Duration, wanted func(request) bool) (found request, ok bool) {
	for timer, from := time.NewTimer(within), 0; ; {
		p.mu.Lock()
		fresh := p.requests[from:]
		p.mu.Unlock()
		if i := slices.IndexFunc(fresh, wanted); i >= 0 {
			return fresh[i], true
		}
		from += len(fresh)
		select {
		case <-p.changed:
		case <-timer.C:
			return found, false
		case <-ctx.Done():
			return found, false
		}
	}
}

// awaitQuiet returns the requests so far, and forgets them.
func (p *pupil) awaitQuiet(ctx context.Context) []request {
	for began, since := time.Now(), time.Now(); time.Since(began) < patience; since = time.Now() {
		if _, more := p.await(ctx, afterwards, func(r request) bool { return r.Sent.Add(r.Wait).After(since) }); !more {
			break
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	all := p.requests
	p.requests = nil
	return all
}

func (p *pupil) publish(ctx context.Context, c call) (isReturn func(request) bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	args, kwargs := saltyaml.SplitArgs(c.arg)
	published, err := p.master.Publish(ctx, client.Job{Target: []string{p.id}, TargetType: "list", Function: c.function, Args: args, Kwargs: kwargs})
	return func(r request) bool { return r.Command() == "_return" && r.fields.Text("jid") == published.JID }, err
}

// awaitStart pings, as a minion announces itself a moment before it takes jobs.
func (p *pupil) awaitStart(ctx context.Context) error {
	if _, ok := p.await(ctx, patience, func(r request) bool { return r.fields.Text("tag") == "salt/minion/"+p.id+"/start" }); !ok {
		return fmt.Errorf("the minion did not come up within %v", patience)
	}
	const pause = 3 * time.Second
	for range patience / pause {
		isReturn, err := p.publish(ctx, call{function: "test.ping"})
		if err != nil {
			return err
		}
		if _, ok := p.await(ctx, pause, isReturn); ok {
			p.awaitQuiet(ctx)
			return nil
		}
	}
	return errors.New("the minion came up, and answers no ping")
}

func (p *pupil) run(ctx context.Context, c call) (*watchedJob, error) {
	job := &watchedJob{published: time.Now()}
	isReturn, err := p.publish(ctx, c)
	if err != nil {
		return nil, err
	}
	var ok bool
	if job.returned, ok = p.await(ctx, longestJob, isReturn); !ok {
		return nil, fmt.Errorf("the job did not return within %v and %d requests", longestJob, maxRequests)
	}
	job.requests = slices.DeleteFunc(p.awaitQuiet(ctx), func(r request) bool { return r.Command() == "_return" })
	slices.SortStableFunc(job.requests, func(a, b request) int { return a.Sent.Compare(b.Sent) })
	return job, nil
}
