package check

import (
	"brine/internal/event"
	"brine/sim/history"
)

// The workload kinds whose submissions need their own treatment.
const (
	eventsKind = "events"
	pillarKind = "pillar"
)

type noLostEvent struct{}

func (noLostEvent) start(facts *facts, found *finding) examination {
	arrived := map[int64]bool{}
	return examination{
		unit: "events",
		observe: on(func(_ *event.OnBus, s *submission) {
			if s != nil && s.workload.Kind == eventsKind {
				arrived[s.id] = true
			}
		}),
		finish: func() {
			for _, s := range facts.submissions {
				switch {
				case s.workload.Kind != eventsKind:
				case arrived[s.id]:
					found.Examined++
				case s.outcome != history.OK:
					found.excuse("the sender was not told that the master had the event")
				case facts.waitedOut(s.sent) != "":
					found.doubt(facts.waitedOut(s.sent))
				case facts.tooSoon(found, facts.drainUntil(facts.watchEnd()), []deadline{{at: s.done, reason: onItsWay}}):
				case facts.unheard(s.master, span{s.sent, s.done + deliveryTime}, true):
					found.doubt(becauseBusGap)
				default:
					found.Examined++
					found.violated(violation{s.sent, s.id, s.soleTarget(), "", "not-on-bus"},
						"the master took event %d of %s from %s, and it never reached the bus", s.id, s.workload.Name, s.soleTarget())
				}
			}
		},
	}
}
