package check

import (
	"cmp"
	"slices"
	"time"

	"brine/internal/event"
)

type concurrencyCap struct {
	Max int `yaml:"max" min:"1" doc:"The cap to hold every minion to. By default, each group's process_count_max."`
}

func (concurrencyCap) need(needs *Needs) { needs.Executions = true }

// jobEdge is the start or the end of an execution.
type jobEdge struct {
	at         time.Duration
	delta      int
	submission int64
	jid        string
}

func (c concurrencyCap) start(facts *facts, found *finding) examination {
	edges := map[*member][]jobEdge{}
	capOf := func(m *member) int { return cmp.Or(c.Max, m.group.JobCap) }
	return examination{
		unit: "executions under a cap",
		observe: func(e event.Event, s *submission) {
			m := facts.members[e.About().Minion]
			if s == nil || m == nil || capOf(m) <= 0 {
				return
			}
			switch e := e.(type) {
			case *event.Executed:
				found.Examined++
				edges[m] = append(edges[m], jobEdge{e.At, 1, s.id, cmp.Or(e.JID, s.told)})
			case *event.Returned:
				edges[m] = append(edges[m], jobEdge{at: e.At, delta: -1, submission: s.id})
			}
		},
		finish: func() {
			most := 0
			for m, own := range edges {
				most = max(most, sweepJobs(found, m, closedOnly(own), capOf(m)))
			}
			if most > 0 {
				found.note("the most jobs at once on one minion was %d", most)
			}
		},
	}
}

// closedOnly leaves out jobs that never ended: one that was killed would seem to run for ever.
func closedOnly(edges []jobEdge) []jobEdge {
	balance := map[int64]int{}
	for _, edge := range edges {
		balance[edge.submission] += edge.delta
	}
	return slices.DeleteFunc(edges, func(edge jobEdge) bool { return balance[edge.submission] != 0 })
}

func sweepJobs(found *finding, m *member, edges []jobEdge, limit int) (most int) {
	slices.SortStableFunc(edges, func(a, b jobEdge) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.delta, b.delta)) })
	running := 0
	for _, edge := range edges {
		running += edge.delta
		most = max(most, running)
		if edge.delta > 0 && running > limit {
			found.violated(violation{edge.at, edge.submission, m.id, edge.jid, "over-cap"},
				"%s began submission %d as its job number %d at once, over its cap of %d", m.id, edge.submission, running, limit)
		}
	}
	return most
}
