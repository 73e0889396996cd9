package observe

import (
	"context"
	"maps"
	"slices"
	"time"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/internal/wait"
)

const (
	listRunning = "saltutil.running"
	askEvery    = 3 * time.Second
)

// AskWhatRuns keeps asking the real minions that owe a return which jobs they are running, until ctx ends.
// Nothing else tells a job that takes long from one that is lost.
func (l *Listener) AskWhatRuns(ctx context.Context) {
	for ctx.Err() == nil {
		if owing := l.realMinionsOwing(); len(owing) > 0 {
			for _, master := range l.masters {
				ask(ctx, master, owing, listRunning)
			}
		}
		_ = wait.For(ctx, askEvery)
	}
}

func (l *Listener) realMinionsOwing() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	owing := map[string]bool{}
	for _, e := range l.expected {
		for id := range e.missing {
			if l.isReal[id] {
				owing[id] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(owing))
}

// takeRunning records those of the jobs in a minion's answer that are the run's.
func (l *Listener) takeRunning(about event.Subject, answer *value.Map) {
	for _, listed := range answer.List("return") {
		job, _ := listed.(*value.Map)
		if about.Submission, about.JID = l.run.Submission(job), job.Text("jid"); about.Submission != 0 {
			l.recorder.Record(&event.Running{Subject: about})
		}
	}
}
