package check

import (
	"slices"
	"time"
)

// peerBacklog is how far behind the others a busy peer is allowed to be when it goes down, where nothing shows how far it was.
const peerBacklog = 30 * time.Second

// peerTrouble reports whether a fault took hold of any peer in a span.
func (f *facts) peerTrouble(during span) bool {
	return slices.ContainsFunc(f.outages, func(o outage) bool { return o.master == anyMaster && o.minions == nil && o.touches(during) })
}

// catchingUp holds for as long as a cluster's buses carry returns of old jobs, which shows that its peers are working through a backlog.
func (f *facts) catchingUp() deadline {
	if !f.layout.Cluster || f.lastLateReturn == 0 {
		return deadline{reason: onItsWay}
	}
	return deadline{at: f.lastLateReturn + peerBacklog, reason: peersBehind}
}

// wentWithAPeer reports whether a job can still have been waiting in the minion's peer when a fault took that down.
func (e *lostReturnExam) wentWithAPeer(s *submission, m *member) bool {
	if m.group.Real {
		return e.facts.peerTrouble(span{s.sent, s.sent + peerBacklog})
	}
	return slices.ContainsFunc(m.links, func(l link) bool {
		return l.from <= s.sent && s.sent <= l.to && l.to != forever && l.latest < s.sent && e.facts.peerTrouble(span{s.sent, l.to})
	})
}

// examineForwarding wants a return on the bus of every peer, since a caller may be listening at any.
func (e *lostReturnExam) examineForwarding(s *submission, m *member, r run) {
	facts, passing := e.facts, span{r.onBus - deliveryTime, r.onBus + deliveryTime}
	for peer := range facts.layout.Masters {
		down := slices.ContainsFunc(facts.outages, func(o outage) bool { return o.minions == nil && o.cuts("", peer) && o.touches(passing) })
		switch {
		case r.buses&(1<<peer) != 0:
		case down || facts.peerTrouble(span{r.onBus, r.onBus + peerBacklog}):
			e.found.excuse("a fault kept a return from the bus of one peer")
		case facts.unheard(peer, passing, true):
			e.found.doubt(becauseBusGap)
		case facts.tooSoon(e.found, facts.drainUntil(facts.watchEnd()), []deadline{{at: max(r.onBus, facts.lastFaultEnd, facts.lastReturn), reason: onItsWay}, facts.catchingUp()}):
		default:
			e.found.violated(violation{r.onBus, s.id, m.id, r.jid, "not-forwarded"},
				"the return of %s for submission %d of %s (jid %s) was on another peer's bus, and did not reach that of master %d within %s",
				m.id, s.id, s.workload.Name, r.jid, peer, seconds(facts.watchEnd()-r.onBus))
		}
	}
}
