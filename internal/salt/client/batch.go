package client

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"brine/internal/wait"
)

// Batch says how a job is spread over time.
type Batch struct {
	// Size is how many minions run at once: a number, or a share such as "25%".
	Size string
	// Wait is the pause between a minion's return and the reuse of its place.
	Wait time.Duration
	// FailHard starts no more minions once one has failed or stayed silent.
	FailHard bool
	// NewJID, unless nil, chooses the jid of each part.
	NewJID func() string
	// Starting, unless nil, is told each set of minions as it is sent the job, and any jid from NewJID.
	Starting func(minions []string, jid string)
}

// BatchOutcome accounts for every targeted minion that did not return.
type BatchOutcome struct {
	// Down did not answer the opening ping, and were not sent the job.
	Down []string
	// Silent were, or may have been, sent the job, each under the jid given.
	Silent map[string]string
	// Skipped were not sent it because the batch stopped early.
	Skipped []string
	// Missing are the ids of a list target that the master does not know.
	Missing []string
}

// NoReturns says, for each minion that did not return, why.
func (o BatchOutcome) NoReturns() []Return {
	var all []Return
	for _, id := range slices.Sorted(maps.Keys(o.Silent)) {
		all = append(all, NoReturn(id, o.Silent[id]))
	}
	for _, id := range slices.Concat(o.Down, o.Missing) {
		all = append(all, absent(id, "Not connected]\nIt did not answer a ping, and was not sent the job."))
	}
	for _, id := range o.Skipped {
		all = append(all, absent(id, "Skipped]\nThe batch stopped before it was sent the job."))
	}
	return all
}

// Validate checks Size.
func (b Batch) Validate() error {
	_, err := b.size(1)
	return err
}

// size returns how many of total minions may run at once.
func (b Batch) size(total int) (int, error) {
	if share, ok := strings.CutSuffix(b.Size, "%"); ok {
		if percent, err := strconv.ParseFloat(share, 64); err == nil && percent > 0 && !math.IsInf(percent, 0) {
			return max(int(min(percent, 100)/100*float64(total)), 1), nil
		}
	} else if count, err := strconv.Atoi(b.Size); err == nil && count > 0 {
		return count, nil
	}
	return 0, fmt.Errorf("%w: the batch size %q is neither a positive whole number nor a percentage", ErrInvalid, b.Size)
}

// RunBatch pings the job's target, then runs the job on those that answered, a
// few at a time, each set under a jid of its own. It calls each and Starting on
// the calling goroutine. An error after the first set was published is ErrUnknown.
func (c *Client) RunBatch(ctx context.Context, job Job, batch Batch, each func(Return)) (BatchOutcome, error) {
	if err := batch.Validate(); err != nil {
		return BatchOutcome{}, err
	}
	run := &batchRun{client: c, job: job, batch: batch, each: each, steps: make(chan func())}
	pinged, err := c.Run(ctx, job.ping(), func(r Return) { run.waiting = append(run.waiting, r.Minion) })
	if err != nil {
		return BatchOutcome{}, err
	}
	slices.Sort(run.waiting)
	run.outcome = BatchOutcome{Down: pinged.Silent, Missing: pinged.Missing, Silent: map[string]string{}}
	run.free, _ = batch.size(len(run.waiting))
	run.all(ctx)
	run.outcome.Skipped = run.waiting
	if run.published && NothingRan(run.err) {
		run.err = fmt.Errorf("%w: the batch stopped part-way: %s", ErrUnknown, run.err.Error())
	}
	return run.outcome, run.err
}

// batchRun belongs to the goroutine in all. The others hand it steps to take.
type batchRun struct {
	client *Client
	job    Job
	batch  Batch
	each   func(Return)
	steps  chan func()

	waiting   []string
	free      int // places
	active    int // parts and pauses that have a last step to send
	stopped   bool
	published bool
	outcome   BatchOutcome
	err       error
}

func (b *batchRun) part(minions []string) Job {
	job := b.job
	job.Target, job.TargetType, job.JID = minions, "list", ""
	if b.batch.NewJID != nil {
		job.JID = b.batch.NewJID()
	}
	return job
}

func (b *batchRun) all(ctx context.Context) {
	var parts sync.WaitGroup
	defer parts.Wait()
	for {
		if count := min(b.free, len(b.waiting)); count > 0 && !b.stopped {
			minions := b.waiting[:count:count]
			b.waiting, b.free = b.waiting[count:], b.free-count
			job := b.part(minions)
			if b.batch.Starting != nil {
				b.batch.Starting(minions, job.JID)
			}
			b.active++
			parts.Go(func() { b.runPart(ctx, job, minions) })
		}
		if b.active == 0 {
			return
		}
		(<-b.steps)()
	}
}

func (b *batchRun) runPart(ctx context.Context, job Job, minions []string) {
	silent := slices.Clone(minions)
	outcome, err := b.client.Run(ctx, job, func(r Return) {
		index := slices.Index(silent, r.Minion)
		if index < 0 {
			return
		}
		silent = slices.Delete(silent, index, index+1)
		b.steps <- func() {
			b.published = true
			b.each(r)
			b.release(ctx, 1, r.Retcode != 0)
		}
	})
	b.steps <- func() {
		b.active--
		b.err, b.stopped = cmp.Or(b.err, err), b.stopped || err != nil
		if NothingRan(err) {
			b.waiting = append(silent, b.waiting...)
			return
		}
		b.published = true
		for _, id := range silent {
			b.outcome.Silent[id] = cmp.Or(outcome.JID, job.JID)
		}
		b.release(ctx, len(silent), len(silent) > 0)
	}
}

func (b *batchRun) release(ctx context.Context, places int, failed bool) {
	b.stopped = b.stopped || (failed && b.batch.FailHard)
	if b.batch.Wait == 0 || places == 0 || b.stopped || len(b.waiting) == 0 {
		b.free += places
		return
	}
	b.active++
	go func() {
		_ = wait.For(ctx, b.batch.Wait) // The next part reports that ctx has ended.
		b.steps <- func() { b.active, b.free = b.active-1, b.free+places }
	}()
}
