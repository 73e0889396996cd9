package master

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"brine/internal/py/value"
	"brine/master/internal/admin"
	"brine/master/internal/targets"
)

// longestWait bounds a runner's wait for minions that keep saying they are at work.
const longestWait = 24 * time.Hour

// ask publishes a runner's question and waits as Salt's client does: after each
// timeout it asks the silent minions whether they are still at work.
func (m *Master) ask(ctx context.Context, question admin.Question) (targeted []string, answers *value.Map, err error) {
	j, err := readJob(value.NewMap("fun", question.Function, "arg", question.Args, "tgt", question.Target,
		"tgt_type", question.TargetType, "ret", question.Returner, "kwargs", question.Options))
	if err != nil {
		return nil, nil, err
	}
	if j.user = m.settings.user; m.banned(j) {
		return nil, nil, errors.New("publisher_acl_blacklist forbids " + question.Function)
	}
	asked, err := m.publishAndWatch(&j)
	defer m.waiting.forget(asked)
	if asked == nil || err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	for working := true; working && err == nil; {
		if await(ctx, cmp.Or(question.Timeout, m.settings.timeout), asked.complete, nil) {
			break
		}
		working, err = m.stillAtWork(ctx, asked, cmp.Or(question.GatherTimeout, m.settings.gatherTimeout))
	}
	answers, _ = asked.progress()
	return j.resolved.Minions, answers, errors.Join(err, ctx.Err())
}

func (m *Master) stillAtWork(ctx context.Context, asked *waiter, patience time.Duration) (bool, error) {
	_, silent := asked.progress()
	j := m.ownJob("saltutil.find_job", targets.Target{Expression: value.From(silent), Kind: "list"})
	j.args = []any{asked.jid}
	findJob, err := m.publishAndWatch(&j)
	defer m.waiting.forget(findJob)
	if findJob == nil || err != nil {
		return false, err
	}
	deadline := time.Now().Add(patience)
	await(ctx, patience, asked.complete, findJob.complete)
	found, _ := findJob.progress()
	if slices.ContainsFunc(silent, found.Bool) {
		return true, nil
	}
	// A job that has just ended is not found, and its return is on the way.
	await(ctx, time.Until(deadline), asked.complete, nil)
	return false, nil
}

// await reports whether the wait ended before its time was up.
func await(ctx context.Context, patience time.Duration, done, alsoDone <-chan struct{}) bool {
	select {
	case <-time.After(patience):
		return false
	case <-done:
	case <-alsoDone:
	case <-ctx.Done():
	}
	return true
}

// publishAndWatch returns nil if the job matches nobody.
func (m *Master) publishAndWatch(j *job) (watched *waiter, err error) {
	if err = m.resolve(j); err != nil || len(j.resolved.Minions) == 0 {
		return nil, err
	}
	if j.jid, err = m.newJID(); err != nil {
		return nil, err
	}
	watched = m.waiting.expect(j.jid, j.resolved.Minions)
	_, err = m.publish(*j)
	return watched, err
}

// waiters holds a *waiter under the jid of each job that a runner waits for.
type waiters struct{ byJID sync.Map }

type waiter struct {
	jid      string
	complete chan struct{}

	mu      sync.Mutex
	silent  map[string]bool
	answers *value.Map
}

func (w *waiters) expect(jid string, minions []string) *waiter {
	added := &waiter{jid: jid, silent: map[string]bool{}, answers: value.NewMap(), complete: make(chan struct{})}
	for _, id := range minions {
		added.silent[id] = true
	}
	w.byJID.Store(jid, added)
	return added
}

func (w *waiters) forget(done *waiter) {
	if done != nil {
		w.byJID.CompareAndDelete(done.jid, done)
	}
}

func (w *waiters) tell(jid, id string, answer any) {
	stored, _ := w.byJID.Load(jid)
	found, ok := stored.(*waiter)
	if !ok {
		return
	}
	found.mu.Lock()
	defer found.mu.Unlock()
	if found.silent[id] {
		found.answers.Set(id, answer)
		if delete(found.silent, id); len(found.silent) == 0 {
			close(found.complete)
		}
	}
}

func (w *waiter) progress() (answers *value.Map, silent []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.answers.Copy(), slices.Sorted(maps.Keys(w.silent))
}
