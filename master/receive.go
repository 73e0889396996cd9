package master

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
	"brine/master/internal/dispatch"
)

// badLoad is Salt's answer to a request that it cannot or will not open.
const badLoad = "bad load"

// call is one request, from its arrival to its reply.
type call struct {
	*transport.Request
	envelope *value.Map
	version  int
}

// handler does the work of a call and returns the body of its reply.
type handler func(ctx context.Context) any

// unanswered, as the body of a reply, sends none. The caller times out and may try again.
type unanswered struct{}

// offWorker, as the body of a reply, is the rest of the work, which may block for long and so must not keep a worker.
type offWorker handler

// receive runs on a connection's goroutine, and does no more than pick a queue.
func (m *Master) receive(request *transport.Request) {
	if m.quirks[keepEveryRequest] {
		m.leaked.keep(request.Body)
	}
	envelope, err := pack.DecodeMap(request.Body)
	version, _ := envelope.Int("version")
	c := &call{Request: request, envelope: envelope, version: int(version)}
	sealed, load := envelope.Text("enc") == "aes", envelope.Map("load")
	submit, serve := m.workers.Submit, func(context.Context) any { return m.serveClear(c, load) }
	switch {
	case err != nil || !sealed && load == nil:
		serve = func(context.Context) any { return m.refuse(c, errors.Join(errors.New("not an envelope"), err)) }
	case c.version < m.settings.minimumVersion:
		serve = func(context.Context) any {
			return m.refuse(c, fmt.Errorf("its version, %d, is below minimum_auth_version (id %.300q)", c.version, load.Text("id")))
		}
	case sealed:
		serve = func(context.Context) any { return m.serveSealed(c) }
	case load.Text("cmd") == "_auth":
		submit, serve = m.workers.SubmitCostly, func(context.Context) any { return m.signIn(c, load) }
	}
	submit(dispatch.Task{Work: m.work(c, serve), Lost: c.Drop})
}

func (m *Master) work(c *call, serve handler) dispatch.Work {
	return func(ctx context.Context) (reply func()) {
		defer func() {
			if problem := recover(); problem != nil {
				m.log.Error("A request broke its handler", "panic", problem, "stack", string(debug.Stack()))
				reply = c.Drop
			}
		}()
		switch body := serve(ctx).(type) {
		case unanswered:
			return c.Drop
		case offWorker:
			if reply, ok := m.workers.Aside(ctx, m.work(c, handler(body))); ok {
				return reply
			}
			m.log.Warn("Dropped a request: too many slow ones are waiting", "peer", c.Peer())
			return c.Drop
		default:
			packed, err := pack.Encode(body)
			if err != nil {
				m.report("Cannot encode a reply", err)
				return c.Drop
			}
			return func() { c.Reply(packed) }
		}
	}
}

func (m *Master) refuse(c *call, why error) any {
	if errors.Is(why, crypt.ErrWrongKey) {
		// Every minion does this once after a rotation.
		m.log.Debug("Refused a request", "peer", c.Peer(), "why", why)
	} else {
		m.log.Warn("Refused a request", "peer", c.Peer(), "why", why)
	}
	return badLoad
}

// abandoned reports that nobody would read a reply. Skipping such work is what
// lets a storm drain, for its callers have timed out and asked again.
func (c *call) abandoned() bool { return c.Context().Err() != nil }

func (m *Master) signIn(c *call, load *value.Map) any {
	if c.abandoned() {
		return unanswered{}
	}
	reply, event, err := m.authority.SignIn(load, c.version)
	if err != nil {
		// A refusal would make the minion exit, when the fault may be ours and may pass.
		m.report("Cannot sign in "+value.Repr(load.Get("id")), err)
		return unanswered{}
	}
	if event != nil && m.settings.authEvents {
		m.fire("salt/auth", event)
	}
	return reply
}
