package fault

import (
	"time"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/proxy"
)

// path is a link that has a proxy.
type path struct{ *deploy.Link }

// lane is the part of the network that carries the path's requests, or the jobs on it.
func (p path) lane(jobs bool) history.Link {
	switch {
	case jobs:
		return history.LinkJobs
	case p.Peer != deploy.PeerMinions:
		return history.Link(p.Peer)
	}
	return ""
}

// outageStarted records that the path, or only its jobs, is cut for these of its members.
func (p path) outageStarted(env *Env, jobs bool, members []string) {
	env.OutageStarted(event.OutageStarted{Subject: event.Subject{Master: p.Master}, Link: p.lane(jobs), Minions: members})
}

// whose names the minion that a connection belongs to, if it said or can be only one.
func (p path) whose(said string) event.Subject {
	if said == "" && len(p.Members) == 1 {
		said = p.Members[0]
	}
	return event.Subject{Master: p.Master, Minion: said}
}

func (p path) about(env *Env, m *proxy.Message) event.Subject {
	about := p.whose(m.Subject().Minion)
	about.Submission = env.Run.Submission(value.NewMap("metadata", m.Subject().Metadata))
	return about
}

// hit records that a message was affected.
func (p path) hit(env *Env, m *proxy.Message, effect history.Outcome) {
	env.Hit(event.FaultHit{Subject: p.about(env, m), Link: p.lane(m.Direction == proxy.Job), Effect: effect, Detail: string(m.Subject().Kind) + " " + string(m.Direction)})
}

// hindered records what the checks should allow for.
func (p path) hindered(env *Env, m *proxy.Message, effect history.Outcome, held time.Duration) {
	about := p.about(env, m)
	// A jid in the history says that the master took the job, which only the job itself shows.
	if m.Direction == proxy.Job {
		about.JID = m.Subject().JID
	}
	env.Recorder.Record(&event.Hindered{
		Subject: about, Fault: env.Name, Link: p.lane(m.Direction == proxy.Job), Effect: effect, Held: held, Request: event.Request(m.Subject().Kind), Connection: m.Connection,
	})
}

func (p path) lost(env *Env, m *proxy.Message) { p.hindered(env, m, history.Lost, 0) }

// hitConnection records that a whole connection was affected.
func (p path) hitConnection(env *Env, c proxy.Connection) {
	env.Hit(event.FaultHit{Subject: p.whose(c.Minion()), Link: p.lane(c.Subscription()), Detail: "connection"})
}
