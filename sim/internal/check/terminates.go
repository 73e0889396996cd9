package check

import (
	"cmp"

	"brine/sim/history"
)

type terminates struct{}

func (terminates) start(facts *facts, found *finding) examination {
	return examination{unit: "calls of Salt's commands or API", finish: func() {
		for s := range facts.jobs() {
			switch watched := facts.drainUntil(cmp.Or(s.done, facts.watchEnd())); {
			case s.sent == 0 || s.workload.Via == "client" || s.workload.Via == viaReactor:
				// brine's own client ends by its own timer, which shows nothing.
			case s.done != 0 && s.outcome != history.Abandoned && s.outcome != history.Interrupted:
				found.Examined++
			case facts.waitedOut(s.sent) != "":
				found.doubt(facts.waitedOut(s.sent))
			case facts.tooSoon(found, watched, facts.callEnds(s)):
			default:
				found.Examined++
				found.violated(violation{s.sent, s.id, s.soleTarget(), s.told, "hung"},
					"%s took submission %d of %s and had not ended %s later", s.caller(), s.id, s.workload.Name, seconds(watched.to-s.sent))
			}
		}
	}}
}
