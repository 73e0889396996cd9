package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
)

// saltDefaultWorkers stands in where a master's worker_threads cannot be read.
const saltDefaultWorkers = 5

// scope limits a check to one workload.
type scope struct {
	Workload scenarios.WorkloadName `yaml:"workload" doc:"The workload to examine. By default, each one."`
}

func (w scope) includes(s *submission) bool {
	return s != nil && (w.Workload == "" || string(w.Workload) == s.workload.Name)
}

type noStarvation struct {
	scope
	Limit time.Duration `yaml:"limit" min:"1ms" doc:"The longest wait, from the real send."`
}

func (n noStarvation) need(needs *Needs) {
	needs.SlowAfter = cmp.Or(min(needs.SlowAfter, n.Limit), n.Limit)
}

// The two requests of a job.
const (
	thePublish = "the publish"
	theReturn  = "the return"
)

// request is one that waited past the limit, or whose caller gave up.
type request struct {
	span
	submission int64
	workload   *history.Workload
	what       string
	minion     string
	jid        string
	master     int
	answered   bool
}

type starvationExam struct {
	noStarvation
	facts    *facts
	found    *finding
	suspects []request
	// slow has, for each master, the times for which a slow request held a worker.
	slow map[int][]span
	// delays has, for each minion, the times for which a fault delayed its own pillar.
	delays map[string][]span
	// spentStrikes has the strikes at workers that have served as an excuse, by master and position.
	spentStrikes map[[2]int]bool
	stacks       stacks
}

func (n noStarvation) start(facts *facts, found *finding) examination {
	found.Workload = string(n.Workload)
	e := &starvationExam{noStarvation: n, facts: facts, found: found, slow: map[int][]span{}, delays: map[string][]span{}, spentStrikes: map[[2]int]bool{}}
	return examination{unit: "requests", observe: e.observe, finish: e.finish}
}

func (e *starvationExam) observe(next event.Event, s *submission) {
	e.stacks.observe(next)
	if hit, ok := next.(*event.FaultHit); ok && hit.Effect == history.Slowed {
		held := span{hit.At, hit.At + hit.Hold}
		e.slow[hit.Master] = append(e.slow[hit.Master], held)
		e.delays[hit.Minion] = append(e.delays[hit.Minion], held)
	}
	if s == nil || s.sent == 0 {
		return
	}
	done, isDone := next.(*event.Done)
	if isDone && s.workload.Slow {
		e.slow[s.master] = append(e.slow[s.master], span{s.sent, done.At})
	}
	switch ack, isAck := next.(*event.Acknowledged); {
	case !e.includes(s) || (e.Workload == "" && s.workload.Slow):
	case isAck:
		e.consider(request{span{ack.At - ack.Wait, ack.At}, s.id, s.workload, theReturn, ack.Minion, ack.JID, ack.Master, ack.Outcome == history.OK})
	case isDone && (done.Outcome == history.Refused || (done.Outcome == history.Failed && !s.workload.Publishes)) && done.At-s.sent <= e.Limit:
		// A quick error shows nothing about waiting, so it must not count toward a pass.
		e.found.excuse("the request failed at once")
	case isDone:
		e.consider(firstRequest(s, done.At, done.Outcome == history.OK))
	}
}

// firstRequest is a fetch, or the publish of a job.
func firstRequest(s *submission, end time.Duration, answered bool) request {
	r := request{span{s.sent, end}, s.id, s.workload, "the " + s.workload.Kind + " request", s.soleTarget(), s.told, s.master, answered}
	if s.workload.Publishes {
		r.what = thePublish
		if s.published != 0 {
			r.to, r.answered = s.published, true
		}
	}
	return r
}

func (e *starvationExam) consider(r request) {
	if r.answered && r.length() <= e.Limit {
		e.found.Examined++
		return
	}
	if e.suspects = append(e.suspects, r); r.length() > e.Limit {
		e.found.suspected++
	}
}

func (e *starvationExam) finish() {
	for _, s := range e.facts.submissions {
		if e.includes(s) && s.sent != 0 && s.done == 0 {
			e.consider(firstRequest(s, e.facts.last, false))
		}
	}
	workers := cmp.Or(e.facts.layout.Workers, saltDefaultWorkers)
	loads := map[int][]coverage{}
	for master, held := range e.slow {
		for depth := 1; depth <= workers; depth++ {
			loads[master] = append(loads[master], covered(held, depth))
		}
	}
	for _, r := range e.suspects {
		e.judge(r, loads[r.master], workers)
	}
	if e.found.Violations > 0 {
		e.found.note("%.1f%% of the requests waited over %v", 100*float64(e.found.Violations)/float64(e.found.Examined), e.Limit)
	}
	if e.found.Violations > 0 && e.facts.layout.Workers == 0 {
		e.found.note("the master's worker_threads is not known; causes assume Salt's default of %d", saltDefaultWorkers)
	}
}

func (e *starvationExam) judge(r request, load []coverage, workers int) {
	wait, own := r.span, time.Duration(0)
	o, cut := e.facts.outageOf(r)
	if !cut {
		o, cut = e.heldByStruckWorker(r)
	}
	if cut {
		wait.to = max(wait.from, o.from)
	}
	if r.workload.Kind == pillarKind {
		own = covered(e.delays[r.minion], 1).within(wait)
	}
	surely, perhaps := e.facts.hindered.delayOf(r, wait)
	own += surely
	switch {
	case e.facts.net(wait)-own > e.Limit && e.facts.net(wait)-own-perhaps <= e.Limit:
		e.found.doubt("a fault held or destroyed a message that may have been this request's")
	case e.facts.net(wait)-own > e.Limit:
		e.found.Examined++
		cause, story := starvationCause(wait, e.Limit, load, workers)
		verb := "waited"
		if !r.answered {
			verb = "got no good answer in"
		}
		starved := violation{r.from, r.submission, r.minion, r.jid, cause}
		e.found.violated(starved, "%s%s (submission %d of %s) %s %s, over the limit of %v, %s (%s)",
			r.what, ofMinion(r.minion), r.submission, r.workload.Name, verb, seconds(r.length()), e.Limit, story, cause)
		e.found.explain(starved, e.stacks.of(func(c *event.Caught) bool {
			return c.Minion == "" && c.Master == r.master && c.At >= r.from && c.At <= r.to
		}))
	case wait.length()-own > e.Limit:
		e.found.doubt(becauseStalled)
	case cut:
		e.found.excuse("a fault had cut the request's path")
	case own > 0:
		e.found.excuse("a fault delayed the request itself")
	default:
		e.found.doubt("the request ended without an answer before the limit")
	}
}

// starvationCause explains a wait. load[i] covers the times when over i slow requests were in flight.
func starvationCause(wait span, limit time.Duration, load []coverage, workers int) (cause, story string) {
	// What was in flight before the limit passed is the first suspect.
	early := span{wait.from, wait.from + limit}
	busy := slices.IndexFunc(load, func(c coverage) bool { return c.within(early) < limit/4 })
	if busy == 0 {
		// A render takes its worker some time before the fault sees it, so it may show only later in the wait.
		busy = slices.IndexFunc(load, func(c coverage) bool { return c.within(wait) < wait.length()*3/4 })
	}
	switch {
	case len(load) == 0 || busy == 0:
		return "overload", "though no slow request accounts for it"
	case busy < 0:
		return "pool-exhausted", fmt.Sprintf("while slow requests held all %d workers", workers)
	}
	return "idle-worker", fmt.Sprintf("while slow requests held only %d of %d workers, leaving %d idle", busy, workers, workers-busy)
}

func ofMinion(id string) string {
	if id == "" {
		return ""
	}
	return " of " + id
}
