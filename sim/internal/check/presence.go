package check

import (
	"slices"
	"time"

	"brine/internal/event"
)

// presenceLag is how long a master may take to notice a change, and to tell of it.
const presenceLag = 5 * time.Second

type presence struct{}

func (presence) need(needs *Needs) { needs.Presence = true }

// start leaves out real minions, which share one address, and so cannot be told apart by a master on ZeroMQ.
func (presence) start(facts *facts, found *finding) examination {
	return examination{unit: "minions in lists of the present", observe: on(func(list *event.Present, _ *submission) {
		before, listed := span{list.At - presenceLag, list.At}, map[string]bool{}
		for _, id := range list.Minions {
			listed[id] = true
		}
		stalled := covered(facts.stalls, 1).within(before) > presenceLag/2
		for id, m := range facts.members {
			connected, known := facts.connected(m, list.Master, before)
			switch {
			case !known || m.group.Real || m.group.Unlisted:
			case connected == listed[id]:
				found.Examined++
			case stalled:
				found.doubt(becauseStalled)
			case connected:
				found.Examined++
				found.violated(violation{at: list.At, minion: id, cause: "left-out"}, "master %d left %s out of those present, though it had been connected for over %v", list.Master, id, presenceLag)
			default:
				found.Examined++
				found.violated(violation{at: list.At, minion: id, cause: "gone"}, "master %d listed %s as present, though it had been gone for over %v", list.Master, id, presenceLag)
			}
		}
	})}
}

// connected says whether a minion was subscribed for a whole span, or for none of it. It is not known
// otherwise, nor while it starts, nor behind a fault that can keep the news of a change from the master. A master
// knows a minion by its cached grains, which go with a deleted key.
func (f *facts) connected(m *member, master int, during span) (connected, known bool) {
	if slices.ContainsFunc(f.outages, func(o outage) bool {
		return o.cuts(m.id, master) && f.faultKinds[o.fault] != "minion-down" && (o.touches(during) || f.forgets(o) || f.faultKinds[o.fault] == "revoke-key")
	}) {
		return false, false
	}
	i := slices.IndexFunc(m.links, func(l link) bool { return l.master == master && l.touches(during) })
	if i >= 0 {
		return true, m.links[i].from <= during.from && during.to <= m.links[i].to
	}
	starting := m.signedIn > 0 && !slices.ContainsFunc(m.links, func(l link) bool { return l.master == master && l.to >= m.signedIn })
	return false, !starting
}
