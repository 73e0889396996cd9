package check

import "brine/internal/event"

type returnOnce struct{}

func (returnOnce) start(facts *facts, found *finding) examination {
	return examination{unit: "returns", observe: on(func(seen *event.OnBus, s *submission) {
		if s == nil || seen.JID == "" {
			return
		}
		r := s.runOf(facts.members[seen.Minion], seen.JID)
		if r == nil {
			return
		}
		repeated := r.events == 2
		if facts.layout.Cluster {
			// Every peer's bus has its copy.
			repeated = r.again != 0 && !r.reported
			r.reported = r.again != 0
		}
		switch {
		case r.events == 1:
			found.Examined++
		case repeated:
			found.violated(violation{seen.At, s.id, seen.Minion, seen.JID, "repeated-event"},
				"the return of %s for jid %s (submission %d) was on the bus again, %s after the first time",
				seen.Minion, seen.JID, s.id, seconds(seen.At-r.onBus))
		}
	})}
}
