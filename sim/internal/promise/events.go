package promise

import (
	"context"

	"brine/internal/py/value"
	"brine/internal/salt/client"
)

// eventsEach is enough to show a fault in one event of a few.
const eventsEach = 8

// unknownJID is that of no job.
const unknownJID = "20000101000000000000"

// events covers what the events of jobs do not: those of minions' starts, of minions themselves, and of runners.
func events(e *exercise) {
	for _, id := range e.everyone {
		// After a fault a minion may rightly start again, and from 3008 it does so after a new key too.
		if e.first && len(e.setup.Scenario.Faults) == 0 {
			e.eventually(about("start-event", "the number of start events of %s", id).on(id, ""), 1, func() any { return e.Listener.Starts(id) })
		}
	}
	e.witness(on(e.sample, ""))
	for _, id := range first(e.simulated, 4) {
		for i := range eventsEach {
			e.fire(id, value.NewMap("number", i, "text", e.long(1<<(2*i+2)), "list", []any{nil, 0.5, "é"}))
		}
	}
	var result client.Result
	e.ask(about("call-failed", "whether a runner ran").under(rightResult), true, func(ctx context.Context) (_ any, err error) {
		result, err = e.master.Client.Runner(ctx, client.Call{Function: "jobs.lookup_jid", Args: []any{unknownJID}})
		return result.Success, err
	})
	e.once("salt/run/"+result.JID+"/new", value.NewMap("jid", result.JID, "fun", "runner.jobs.lookup_jid", "fun_args", []any{unknownJID}))
	e.once("salt/run/"+result.JID+"/ret", value.NewMap("jid", result.JID, "fun", "runner.jobs.lookup_jid", "success", true, "return", value.NewMap()))
}

func (e *exercise) fire(id string, data *value.Map) {
	tag, line := ownTags+e.mark(), e.line(id)
	e.ask(about("call-failed", "whether the master took an event of %s", id).on(id, ""), true, func(ctx context.Context) (any, error) {
		return true, line.FireEvent(ctx, tag, data)
	})
	e.once(tag, value.NewMap("id", id, "data", data))
}

// once expects one event with that tag, which has at least these entries.
func (e *exercise) once(tag string, want *value.Map) {
	q := about("event-lost", "whether the event %s is on the bus", tag).under(rightEvents).on(want.Text("id"), "")
	if e.eventually(q, true, func() any { return len(e.bus.On(tag)) > 0 }); e.stopped() {
		return
	}
	q.cause, q.what = "wrong-event", "the event "+tag
	e.expect(q, want, pick(e.bus.On(tag)[0].Data, want.Names()...))
	q.cause, q.what = "repeated-event", "the number of events "+tag
	e.afterwards = append(e.afterwards, func() { e.expect(q, 1, len(e.bus.On(tag))) })
}
