package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type runOnce struct{}

func (runOnce) start(facts *facts, found *finding) examination {
	return examination{unit: "job-minion pairs", finish: func() {
		for s := range facts.jobs() {
			for m, runs := range s.pairs() {
				examineRuns(found, s, m, runs)
			}
		}
	}}
}

func examineRuns(found *finding, s *submission, m *member, runs []run) {
	count := 0
	for _, r := range runs {
		count += r.count()
	}
	noted := s.noted[m]
	if count+len(noted) > 0 {
		found.Examined++
	}
	if count < 2 {
		if len(noted) > 1 {
			found.violated(violation{noted[1], s.id, m.id, s.told, "repeated-jid"}, "submission %d ran %s on %s, by the minion's own ledger", s.id, times(len(noted)), m.id)
		}
		return
	}
	runs = slices.DeleteFunc(slices.Clone(runs), func(r run) bool { return r.count() == 0 })
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.began(), b.began()) })
	first, last := runs[0], runs[len(runs)-1]
	if len(runs) == 1 {
		found.violated(violation{first.began(), s.id, m.id, first.jid, "repeated-jid"},
			"submission %d ran %s on %s, each time as jid %s", s.id, times(count), m.id, first.jid)
		return
	}
	jids := make([]string, len(runs)-1)
	for i := range jids {
		jids[i] = runs[i].jid
	}
	reported := fmt.Sprintf("%s reported only %s", s.caller(), s.told)
	if s.told == "" {
		reported = s.caller() + " reported no jid"
	}
	found.violated(violation{last.began(), s.id, m.id, last.jid, "second-jid"},
		"submission %d ran %s on %s, as jids %s and %s, %s apart; %s",
		s.id, times(count), m.id, strings.Join(jids, ", "), last.jid, seconds(last.began()-first.began()), reported)
}
