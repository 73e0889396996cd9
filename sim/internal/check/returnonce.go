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
		switch r.events {
		case 1:
			found.Examined++
		case 2:
			found.violated(violation{seen.At, s.id, seen.Minion, seen.JID, "repeated-event"},
				"the return of %s for jid %s (submission %d) was on the bus again, %s after the first time",
				seen.Minion, seen.JID, s.id, seconds(seen.At-r.onBus))
		}
	})}
}
