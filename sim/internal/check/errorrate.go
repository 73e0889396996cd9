package check

import (
	"fmt"

	"brine/scenarios"
	"brine/sim/history"
)

type errorRate struct {
	scope
	Max scenarios.Percent `yaml:"max" doc:"The share of submissions that may fail or time out."`
}

func (r errorRate) start(facts *facts, found *finding) examination {
	failed := func(e ending) bool { return e.outcome != history.OK }
	return collectEndings(r.scope, facts, found, failed, func(workload string, all *endings) {
		// The margin keeps 7% of 100 from coming out as 6.99.
		allowed := int(float64(r.Max)*float64(all.total) + 1e-9)
		failures := len(all.kept)
		var standing, cutShort []ending
		for _, e := range all.kept {
			if e.abandoned != nil && len(facts.pending(facts.drainUntil(e.to), facts.callEnds(e.abandoned))) > 0 {
				cutShort = append(cutShort, e)
			} else if (e.outcome != history.Unknown && e.outcome != history.Abandoned) || !facts.stalledOut(e.span) {
				standing = append(standing, e)
			}
		}
		if len(standing) <= allowed {
			if len(standing)+len(cutShort) > allowed {
				for _, e := range cutShort {
					facts.tooSoon(found, facts.drainUntil(e.to), facts.callEnds(e.abandoned))
				}
			} else if failures > allowed {
				found.doubt(becauseStalled)
			}
			return
		}
		found.note("%s: %d of %d failed (%.1f%%), and the most allowed is %v", workload, len(standing), all.total, 100*float64(len(standing))/float64(all.total), r.Max)
		for _, e := range standing {
			found.signed(fmt.Sprintf("%s %s in %s", found.Name, e.outcome, workload), e.violation(string(e.outcome)),
				"submission %d of %s%s failed after %s: %s", e.submission, workload, forMinion(e.minion), seconds(e.length()), e.problem)
		}
	})
}
