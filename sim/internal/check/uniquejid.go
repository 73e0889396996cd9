package check

import "brine/internal/event"

type uniqueJID struct{}

func (uniqueJID) start(facts *facts, found *finding) examination {
	reported := map[int64]bool{}
	return examination{
		unit: "submissions",
		observe: func(e event.Event, s *submission) {
			jid := e.About().JID
			if s == nil || jid == "" || reported[s.id] {
				return
			}
			if owner := facts.owners[jid]; owner != s {
				reported[s.id] = true
				found.violated(violation{e.Time(), s.id, s.soleTarget(), jid, "shared-jid"},
					"submission %d of %s got jid %s, which submission %d of %s already had",
					s.id, s.workload.Name, jid, owner.id, owner.workload.Name)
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
