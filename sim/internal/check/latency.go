package check

import (
	"fmt"
	"math"
	"slices"
	"time"

	"brine/internal/event"
	"brine/sim/history"
)

const defaultP99 = 2 * time.Second

type latency struct {
	scope
	P50 time.Duration `yaml:"p50" min:"1us" doc:"Half of the submissions end within this."`
	P90 time.Duration `yaml:"p90" min:"1us" doc:"90% end within this."`
	P95 time.Duration `yaml:"p95" min:"1us" doc:"95% end within this."`
	P99 time.Duration `yaml:"p99" min:"1us" doc:"99% end within this. With no threshold given, 2s."`
	Max time.Duration `yaml:"max" min:"1us" doc:"All end within this."`
}

type threshold struct {
	name string
	// percentOver is the share of submissions that may take longer than limit.
	percentOver int64
	limit       time.Duration
}

func (l latency) thresholds() []threshold {
	given := slices.DeleteFunc([]threshold{{"p50", 50, l.P50}, {"p90", 10, l.P90}, {"p95", 5, l.P95}, {"p99", 1, l.P99}, {"max", 0, l.Max}},
		func(t threshold) bool { return t.limit == 0 })
	if len(given) == 0 {
		return []threshold{{"p99", 1, defaultP99}}
	}
	return given
}

func (l latency) need(needs *Needs) {
	for _, t := range l.thresholds() {
		needs.Patience = max(needs.Patience, t.limit)
	}
}

// ending is how a submission ended, from its planned send.
type ending struct {
	span
	submission int64
	minion     string
	jid        string
	outcome    history.Outcome
	problem    string
	// abandoned is the submission, if the drain ended before it did.
	abandoned *submission
}

func (e ending) violation(cause string) violation {
	return violation{e.from, e.submission, e.minion, e.jid, cause}
}

// unanswered is set where the caller got no result, which is slower than any threshold.
func (e ending) unanswered() bool { return e.outcome != history.OK && e.outcome != history.Failed }

// endings counts a workload's submissions and keeps those of interest.
type endings struct {
	// total also counts those that a run cut short did not get to.
	ended, total int64
	kept         []ending
}

// failures counts the kept submissions whose result was an error, and returns the first.
func (all *endings) failures() (count int64, first ending) {
	for _, e := range all.kept {
		if e.outcome == history.Failed {
			if count++; count == 1 {
				first = e
			}
		}
	}
	return count, first
}

// collectEndings gathers how the submissions in scope ended, and passes each workload's to judge.
func collectEndings(w scope, facts *facts, found *finding, keep func(ending) bool, judge func(workload string, all *endings)) examination {
	found.Workload = string(w.Workload)
	byWorkload := map[string]*endings{}
	take := func(done *event.Done, s *submission) {
		if !w.includes(s) {
			return
		}
		e := ending{span{done.Due(), done.At}, s.id, s.soleTarget(), s.told, done.Outcome, done.Error, nil}
		switch done.Outcome {
		case history.Shed:
			found.doubt("brine had too many submissions in flight to send it")
			return
		case history.Interrupted:
			found.doubt(becauseIncomplete)
			return
		case history.Abandoned:
			e.abandoned = s
		}
		if byWorkload[s.workload.Name] == nil {
			byWorkload[s.workload.Name] = &endings{}
		}
		all := byWorkload[s.workload.Name]
		all.ended++
		if found.Examined++; keep(e) {
			all.kept = append(all.kept, e)
		}
	}
	return examination{
		unit:    "requests",
		observe: on(take),
		finish: func() {
			for _, s := range facts.submissions {
				if facts.going() && s.done == 0 {
					unfinished := &event.Done{Outcome: history.Abandoned, Latency: facts.last - s.due}
					unfinished.At = facts.last
					take(unfinished, s)
				}
			}
			for _, workload := range facts.layout.Workloads {
				if all := byWorkload[workload.Name]; all != nil {
					// In a run cut short, a share is broken for certain only if it is so of all that was planned.
					all.total = max(all.ended, workload.Planned)
					if workload.Planned == 0 && !facts.complete && facts.phases[history.PhaseDrain] == 0 {
						all.total = math.MaxInt32 // A closed loop might have gone on to any number.
					}
					judge(workload.Name, all)
				}
			}
		},
	}
}

func (l latency) start(facts *facts, found *finding) examination {
	thresholds, least := l.thresholds(), time.Duration(math.MaxInt64)
	for _, t := range thresholds {
		least = min(least, t.limit)
	}
	keep := func(e ending) bool { return e.outcome != history.OK || e.length() > least }
	return collectEndings(l.scope, facts, found, keep, func(workload string, all *endings) {
		if failed, first := all.failures(); 2*failed > all.ended {
			found.doubt(fmt.Sprintf("most submissions of %s failed, so their times show little: %s", workload, first.problem))
		}
		reported := map[int64]bool{}
		for _, t := range thresholds {
			for _, e := range t.broken(facts, found, workload, all) {
				if reported[e.submission] {
					continue
				}
				reported[e.submission] = true
				verb := "took"
				if e.unanswered() {
					verb = "had no result after"
				}
				found.violated(e.violation(t.name), "submission %d of %s%s %s %s, against a %s of %v",
					e.submission, workload, forMinion(e.minion), verb, seconds(e.length()), t.name, t.limit)
			}
		}
	})
}

// broken returns the submissions that break the threshold once brine's stalls are taken off, if there are too many.
func (t threshold) broken(facts *facts, found *finding, workload string, all *endings) []ending {
	var over, quickErrors int64
	var standing, cutShort []ending
	for _, e := range all.kept {
		if e.unanswered() || e.length() > t.limit {
			over++
		} else if e.outcome == history.Failed {
			quickErrors++
		}
		if e.abandoned != nil && e.length() <= t.limit {
			cutShort = append(cutShort, e)
		} else if facts.net(e.span) > t.limit || (e.unanswered() && !facts.stalledOut(e.span)) {
			standing = append(standing, e)
		}
	}
	allowed := all.total * t.percentOver / 100
	if int64(len(standing)) > allowed {
		found.note("%s: %d of %d took over %v, and %s allows %d", workload, len(standing), all.total, t.limit, t.name, allowed)
		return standing
	}
	switch {
	case int64(len(standing)+len(cutShort)) > allowed:
		for _, e := range cutShort {
			facts.tooSoon(found, facts.drainUntil(e.to), []deadline{{at: e.from + t.limit, reason: ownLimit}})
		}
	case over > allowed:
		found.doubt(becauseStalled)
	case over > (all.total-quickErrors)*t.percentOver/100:
		found.doubt(fmt.Sprintf("%s meets its %s only if the submissions that failed count as quick", workload, t.name))
	}
	return nil
}

func forMinion(id string) string {
	if id == "" {
		return ""
	}
	return " for " + id
}
