package check

import (
	"time"

	"brine/internal/event"
)

const viaReactor = "reactor"

var reactorWorks = reason{"the reactor may still be working through its queue", "the load"}

type reactOnce struct{}

func (reactOnce) start(facts *facts, found *finding) examination {
	fired := map[int64]time.Duration{}
	// latest is the last sign that the reactor was at work.
	var latest time.Duration
	return examination{
		unit: "events",
		observe: func(e event.Event, s *submission) {
			if s == nil || s.workload.Via != viaReactor {
				return
			} else if e.About().JID != "" {
				latest = max(latest, e.Time()+s.workload.RunTime)
			} else if _, onBus := e.(*event.OnBus); onBus && fired[s.id] == 0 {
				fired[s.id] = e.Time()
			}
		},
		finish: func() {
			for s := range facts.jobs() {
				if at := fired[s.id]; at != 0 {
					examineReaction(facts, found, s, at, latest)
				}
			}
		},
	}
}

func examineReaction(facts *facts, found *finding, s *submission, fired, latest time.Duration) {
	minion := s.soleTarget()
	_, cut := facts.firstOutage(minion, s.master, span{s.sent, facts.watchEnd()})
	switch {
	case len(s.jids) > 1:
		found.Examined++
		found.violated(violation{fired, s.id, minion, s.jids[1], "repeated"}, "event %d of %s got its reaction %s, as jids %s and %s", s.id, s.workload.Name, times(len(s.jids)), s.jids[0], s.jids[1])
	case len(s.jids) == 1:
		found.Examined++
	case cut || (facts.lastFaultEnd > s.sent && facts.lostAJob):
		found.excuse("a fault may have kept the reaction from the minion")
	case facts.waitedOut(fired) != "":
		found.doubt(facts.waitedOut(fired))
	case facts.tooSoon(found, facts.drainUntil(facts.watchEnd()), []deadline{{at: s.sent + s.workload.Timeout, reason: callerWaits}, {at: latest, reason: reactorWorks, open: true}}):
	default:
		found.Examined++
		found.violated(violation{fired, s.id, minion, "", "no-reaction"}, "event %d of %s from %s was on the bus, and got no reaction within %s", s.id, s.workload.Name, minion, seconds(facts.watchEnd()-fired))
	}
}
