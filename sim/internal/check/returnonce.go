package check

import "brine/sim/history"

type returnOnce struct{}

func (returnOnce) start(facts *facts, found *finding) examination {
	return examination{unit: "returns", observe: func(record *history.Record, s *submission) {
		if s == nil || record.Kind != history.OnBus || record.JID == "" {
			return
		}
		r := s.runOf(facts.members[record.Minion], record.JID)
		if r == nil {
			return
		}
		switch r.events {
		case 1:
			found.Examined++
		case 2:
			found.violated(violation{record.At, s.id, record.Minion, record.JID, "repeated-event"},
				"the return of %s for jid %s (submission %d) was on the bus again, %s after the first time",
				record.Minion, record.JID, s.id, seconds(record.At-r.onBus))
		}
	}}
}
