package check

import (
	"cmp"
	"fmt"
	"slices"

	"brine/internal/event"
	"brine/sim/history"
)

type honestAnswer struct{}

func (honestAnswer) start(facts *facts, found *finding) examination {
	answers, garbled, faulted := map[int64]event.Shown{}, map[int64]bool{}, map[int64]bool{}
	return examination{
		unit: "answers",
		observe: func(e event.Event, s *submission) {
			if answer, ok := e.(*event.Shown); ok && s != nil {
				answers[s.id], faulted[s.id] = *answer, facts.faultsOpen > 0 || (facts.lastFaultEnd > 0 && facts.lastFaultEnd > s.sent-faultLingers)
			} else if hit, ok := e.(*event.FaultHit); ok && s != nil && hit.Effect == history.Damaged && hit.JID != "" && hit.Link == "" {
				garbled[s.id] = true
			}
		},
		finish: func() {
			for s := range facts.jobs() {
				answer, shown := answers[s.id]
				if !shown && s.told == "" {
					continue
				}
				found.Examined++
				if garbled[s.id] {
					answer.Results = 0 // A bad minion's garbage need not survive JSON.
				}
				lie := contradiction(facts, s, answer)
				if lie.cause == "" && !faulted[s.id] && !facts.stalledOut(span{s.sent, answer.At}) {
					lie = givenUp(facts, s, answer)
				}
				if lie.cause != "" {
					found.violated(violation{max(answer.At, s.published), s.id, lie.minion, lie.jid, lie.cause},
						"%s answered submission %d of %s %s", s.caller(), s.id, s.workload.Name, lie.story)
				} else if answer.Outcome == history.Unknown || len(answer.Silent) > 0 {
					found.remark("said honestly that an outcome was not known, which is for error-rate to judge")
				}
			}
		},
	}
}

type lie struct{ cause, minion, jid, story string }

func contradiction(facts *facts, s *submission, answer event.Shown) lie {
	var ranOn *member
	var ranAs string
	toldRan := false
	for m, runs := range s.pairs() {
		for _, r := range runs {
			if r.count() > 0 {
				ranOn, ranAs, toldRan = m, r.jid, toldRan || r.jid == s.told
			}
		}
	}
	switch {
	case ranOn != nil && answer.Outcome == history.Refused:
		return lie{"denied-run", ranOn.id, ranAs, fmt.Sprintf("that nothing ran, but %s ran it as jid %s", ranOn.id, ranAs)}
	case ranOn != nil && s.told != "" && !toldRan:
		return lie{"wrong-jid", ranOn.id, ranAs, fmt.Sprintf("with jid %s, but it ran only under others, such as %s on %s", s.told, ranAs, ranOn.id)}
	case answer.Outcome == history.OK:
		return falseSuccess(facts, s, answer)
	}
	return lie{}
}

func falseSuccess(facts *facts, s *submission, answer event.Shown) lie {
	mentioned := make(map[string]bool, len(answer.Answered)+len(answer.Silent))
	for _, id := range slices.Concat(answer.Answered, answer.Silent) {
		mentioned[id] = true
	}
	for m, runs := range s.pairs() {
		if mentioned[m.id] {
			continue
		}
		omitted := lie{"omitted", m.id, s.told, fmt.Sprintf("after %s with a success that leaves out %s", seconds(answer.At-s.sent), m.id)}
		if i := slices.IndexFunc(runs, func(r run) bool { return r.onBus != 0 }); i >= 0 {
			omitted.jid = runs[i].jid
			omitted.story += fmt.Sprintf(", whose return for jid %s was on the bus %s after the send", omitted.jid, seconds(runs[i].onBus-s.sent))
		}
		return omitted
	}
	var seen history.Digest
	comparable := answer.Results != 0
	for _, id := range answer.Answered {
		runs := s.runsOf(facts.members[id])
		ran := slices.ContainsFunc(runs, func(r run) bool { return r.count() > 0 })
		if !ran && facts.complete && !facts.unheard(s.master, span{s.sent, answer.At}, true) {
			return lie{"invented", id, s.told, fmt.Sprintf("with a result for %s, which never ran it", id)}
		}
		if comparable = comparable && len(runs) == 1 && runs[0].seen != 0; comparable {
			seen = seen.With(runs[0].seen)
		}
	}
	if comparable && seen != answer.Results {
		return lie{"altered", s.soleTarget(), s.told, "with results that differ from the returns on the bus"}
	}
	return lie{}
}

// givenUp finds a minion that the caller was told did not answer, and that was running the job at that moment.
func givenUp(facts *facts, s *submission, answer event.Shown) lie {
	for _, id := range answer.Silent {
		m := facts.members[id]
		for _, r := range s.runsOf(m) {
			began, ended := r.executed, cmp.Or(r.ended, forever)
			if m.group.Real {
				// Its return came no sooner than the job ended, and the job lasts for as long as the scenario says.
				began, ended = r.onBus-s.workload.RunTime+deliveryTime, max(r.running, min(r.onBus, s.sent+s.workload.RunTime))
			}
			if began > 0 && began < answer.At && answer.At < ended {
				return lie{"gave-up", id, r.jid, fmt.Sprintf("after %s that %s did not answer, while it was running the job", seconds(answer.At-s.sent), id)}
			}
		}
	}
	return lie{}
}
