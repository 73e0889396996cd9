package check

import "brine/sim/history"

type uniqueJID struct{}

func (uniqueJID) start(facts *facts, found *finding) examination {
	reported := map[int64]bool{}
	return examination{
		unit: "submissions",
		observe: func(record *history.Record, s *submission) {
			if s == nil || record.JID == "" || reported[s.id] {
				return
			}
			if owner := facts.owners[record.JID]; owner != s {
				reported[s.id] = true
				found.violated(violation{record.At, s.id, s.soleTarget(), record.JID, "shared-jid"},
					"submission %d of %s got jid %s, which submission %d of %s already had",
					s.id, s.workload.Name, record.JID, owner.id, owner.workload.Name)
			}
		},
		finish: func() {
			for s := range facts.jobs() {
				if s.published != 0 {
					found.Examined++
				}
			}
		},
	}
}
