package promise

import (
	"context"
	"time"

	"brine/internal/salt/client"

	"brine/internal/py/value"
)

const (
	// A job of slowJob outlasts callerTimeout and gather_job_timeout together. A busy master may miss it too, so the step has a few tries.
	callerTimeout, slowJob = 3 * time.Second, 16
	slowJobTries           = 3
	// patientJob outlasts the timeout that a caller has by default.
	patientJob = 7
)

// findJobs asks minions about a job that is running, one that they never had, and one that has ended.
func findJobs(e *exercise) {
	targets := e.few(1)
	finished := e.job(on(targets, "test.ping").giving(true))
	var jid string
	e.ask(about("call-failed", "whether a long job was published").under(rightResult), true, func(ctx context.Context) (any, error) {
		published, err := e.master.Client.Publish(ctx, on(targets, "test.sleep", int(10*e.patience.Seconds())).Job)
		jid = published.JID
		return true, err
	})
	summary := func(v any) any {
		if job, ok := v.(*value.Map); ok && job.Len() > 0 {
			return pick(job, "jid", "fun")
		}
		return v
	}
	find := func(cause, state, minion, jid string, want *value.Map) {
		e.eventually(about(cause, "what saltutil.find_job on %s says of a job that %s", minion, state).on(minion, jid), want, e.answerOf(minion, summary, "saltutil.find_job", jid))
	}
	for _, minion := range targets {
		find("denied", "is running", minion, jid, value.NewMap("jid", jid, "fun", "test.sleep"))
		find("invented", "has ended", minion, finished.jid, value.NewMap())
	}
	e.job(on(targets, "saltutil.find_job", unknownJID).giving(value.NewMap()))
	e.eventually(about("denied", "the list of minions that jobs.active has as running a long job").on("", jid), e.members(targets), e.poll(func(ctx context.Context) (any, error) {
		active, err := e.runner(ctx, client.Call{Function: "jobs.active"})
		var running []string
		for _, process := range active.Map(jid).List("Running") {
			if byMinion, ok := process.(*value.Map); ok {
				running = append(running, byMinion.Names()...)
			}
		}
		return e.members(running), err
	}))
	e.job(on(targets, "saltutil.kill_job", jid))
	for _, minion := range targets {
		find("invented", "was killed", minion, jid, value.NewMap())
	}
}

// outwait expects a caller to keep waiting for minions that say that they are at work.
func outwait(e *exercise) {
	targets := e.few(1)
	s, want := on(targets, "test.sleep", slowJob).by(e.either(viaAPI, viaCommand)), value.NewMap()
	for _, id := range targets {
		want.Set(id, true)
	}
	e.ask(about("gave-up", "the answer to %s, which outlasts the caller's timeout", s), want, func(ctx context.Context) (_ any, err error) {
		var given answer
		for try := 0; try < slowJobTries && !value.Equal(given.results, want); try++ {
			s.Metadata, s.Timeout = value.NewMap(markKey, e.mark()), callerTimeout
			given, err = e.call(ctx, s)
		}
		return given.results, err
	})
}

// awaitQuietly expects a caller to keep to the timeout that it is given, and not to ask after a job before that has run out.
func awaitQuietly(e *exercise) {
	r := e.job(on(e.everyone[len(e.everyone)-1:], "test.sleep", patientJob).giving(true).by(e.either(viaAPI, viaCommand)))
	if e.stopped() {
		return
	}
	early, sent := 0, e.bus.On("new " + r.jid)[0].At
	for _, heard := range e.bus.On("new") {
		if heard.Data.Text("fun") == "saltutil.find_job" && value.Equal(heard.Data.Get("arg"), []any{r.jid}) && heard.At-sent < e.patience/2 {
			early++
		}
	}
	e.expect(about("asked-early", "how often the caller asked after %s well within its timeout of %v", r, e.patience).on("", r.jid), 0, early)
}
