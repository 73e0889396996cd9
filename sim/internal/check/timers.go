package check

import (
	"maps"
	"slices"
	"time"

	"brine/internal/event"
	"brine/sim/history"
)

// This file works out deadlines from the timers in the layout, and from what the history shows to have set them going.

const (
	// admissionPause is how often Salt's minion looks whether there is room under its cap for a job that waits.
	admissionPause = 10 * time.Second
	// AskingLead is how long before the drain's end real minions are first asked which jobs they are running.
	AskingLead = 10 * time.Second
	// askedEvery allows for the gap between two of those questions.
	askedEvery = 5 * time.Second
	// halfOpenKind is the fault whose outage lasts until a minion notices it.
	halfOpenKind = "half-open"
	batchKind    = "batch"
)

// errand is what a minion is waited for, which decides the lost requests that can hold it up.
type errand int

const (
	plainJob errand = iota
	// ping is answered only by a minion that has started, for which it needs its pillar.
	ping
	jobWithRequests
)

func errandOf(workload *history.Workload) errand {
	if workload.MakesRequests {
		return jobWithRequests
	}
	return plainJob
}

// setbacks are the latest things that link faults did to one minion's requests.
type setbacks struct {
	lost     map[event.Request]time.Duration
	released time.Duration
	// firstLost is the first loss since a return of the minion's last got through.
	firstLost time.Duration
}

// noteSetback keeps under "" what happened to a minion that is not known.
func (f *facts) noteSetback(e *event.Hindered) {
	if e.Link != "" {
		return
	}
	own := f.setbacks[e.Minion]
	if own == nil {
		own = &setbacks{lost: map[event.Request]time.Duration{}}
		f.setbacks[e.Minion] = own
	}
	if e.Effect != history.Lost {
		own.released = e.At
	} else if own.lost[e.Request] = e.At; own.firstLost == 0 {
		own.firstLost = e.At
	}
}

// noteWork keeps track of when a minion last got on with one of the run's jobs.
func (f *facts) noteWork(e event.Event, m *member) {
	switch e.(type) {
	case *event.Executed, *event.Running, *event.Returned, *event.Acknowledged:
		m.active = max(m.active, e.Time())
	case *event.OnBus:
		m.active = max(m.active, e.Time())
		if own := f.setbacks[m.id]; own != nil {
			own.firstLost = 0
		}
	}
}

// afterLoss returns the deadlines that a request sets by getting no answer.
func afterLoss(request event.Request, at time.Duration, timers history.Timers, waitedFor errand) (all []deadline) {
	add := func(applies bool, timer time.Duration, why reason) {
		if applies {
			all = append(all, deadline{at: at + timer, reason: why})
		}
	}
	whatever := request == event.AnyRequest
	add(whatever || request == event.SignInRequest, timers.SignIn, signInWaits)
	add(whatever || request == event.ReturnRequest, timers.Return, returnWaits)
	// Returns wait behind an event, since the two share a connection.
	holdsUp := request == event.EventRequest || (request == event.PillarRequest && waitedFor == ping) ||
		(waitedFor == jobWithRequests && request != event.SignInRequest && request != event.ReturnRequest)
	add(holdsUp, timers.Request, requestWaits)
	return all
}

// afterCrash returns the deadlines of a minion whose master may have gone away with its requests.
func afterCrash(at time.Duration, timers history.Timers, waitedFor errand, signingIn bool) []deadline {
	all := append(afterLoss(event.ReturnRequest, at, timers, waitedFor), deadline{at: at + timers.Reconnect, reason: reconnecting})
	if signingIn {
		all = append(all, afterLoss(event.SignInRequest, at, timers, waitedFor)...)
	}
	if signingIn || waitedFor == jobWithRequests {
		all = append(all, afterLoss(event.PillarRequest, at, timers, waitedFor)...)
	}
	return all
}

// heldUp returns the deadlines that faults have set for a minion.
func (f *facts) heldUp(m *member, waitedFor errand) []deadline {
	if m.heldUp[waitedFor] == nil {
		m.heldUp[waitedFor] = slices.Concat(f.heldUpByLinks(m, waitedFor), f.heldUpByOutages(m, waitedFor))
	}
	return m.heldUp[waitedFor]
}

func (f *facts) heldUpByLinks(m *member, waitedFor errand) (all []deadline) {
	timers := m.group.Timers
	for _, own := range []*setbacks{f.setbacks[m.id], f.setbacks[""]} {
		if own == nil {
			continue
		}
		for _, request := range slices.Sorted(maps.Keys(own.lost)) {
			all = append(all, afterLoss(request, own.lost[request], timers, waitedFor)...)
		}
		if last, lost := own.lost[event.ReturnRequest]; lost && own.firstLost != 0 {
			// The built-in minion waits twice as long after each return in a row that goes unanswered.
			all = append(all, deadline{at: last + timers.Return + min(last-own.firstLost, timers.Request), reason: returnWaits})
		}
		if own.released != 0 {
			// A minion that gave up on a late answer pauses before it asks again.
			all = append(all, deadline{at: own.released + timers.Reconnect, reason: reconnecting})
		}
	}
	return all
}

func (f *facts) heldUpByOutages(m *member, waitedFor errand) (all []deadline) {
	timers := m.group.Timers
	var crash, reconnection []deadline
	for _, o := range f.outages {
		end := o.to
		if end == forever {
			end = o.from
		}
		switch {
		case !o.cuts(m.id, o.master):
		case o.lossy || o.link != "":
			reconnection = []deadline{{at: end + timers.Reconnect, reason: reconnecting}}
		default:
			crash = append(crash, afterCrash(end, timers, waitedFor, f.signingIn(m, o.fault, end))...)
		}
	}
	for _, master := range slices.Sorted(maps.Keys(f.hindered.struck)) {
		last := f.hindered.struck[master][len(f.hindered.struck[master])-1].to
		crash = append(crash, afterCrash(last, timers, waitedFor, f.signingIn(m, "", last))...)
	}
	return append(crash, reconnection...)
}

// signingIn reports whether some fault besides the one named had given a minion cause to sign in by a moment.
func (f *facts) signingIn(m *member, besides string, by time.Duration) bool {
	for fault, first := range f.rekeyed {
		if fault != besides && first <= by {
			return true
		}
	}
	return slices.ContainsFunc(f.outages, func(o outage) bool { return o.lossy && o.cuts(m.id, o.master) && o.to <= by })
}

// unnoticed returns the deadlines by which a minion must have got over the connections that were forgotten.
func (f *facts) unnoticed(m *member) (all []deadline) {
	for _, o := range f.outages {
		if o.cuts(m.id, o.master) && f.forgets(o) {
			all = append(all, deadline{at: o.to + m.group.Timers.KeepAlive + m.group.Timers.Reconnect, reason: linkSeemsUp})
		}
	}
	return all
}

func (f *facts) forgets(o outage) bool {
	return f.faultKinds[o.fault] == halfOpenKind
}

// atWork returns the deadlines that follow from a minion's running, or queueing, a job that has not returned.
func (f *facts) atWork(s *submission, m *member, r run) []deadline {
	queued := deadline{at: m.active + s.workload.RunTime, reason: jobRuns}
	if m.group.JobCap > 0 {
		queued.at = m.active + f.longestRun[m.group.Name] + admissionPause
	}
	stillSeen := deadline{at: f.watchEnd(), reason: jobRuns, open: true}
	switch {
	case r.ended != 0 || f.killed[killedRun{s.id, m.id}] || f.restarted(m, max(s.sent, r.received, r.running)):
		return nil
	case r.executed != 0:
		return []deadline{{at: r.executed + s.workload.RunTime, reason: jobRuns}, stillSeen}
	case r.received != 0 && m.group.JobCap > 0:
		return []deadline{queued}
	case !m.group.Real:
		return nil
	}
	if drain, began := f.phases[history.PhaseDrain]; began {
		stillSeen.at = max(drain+max(f.layout.Drain-AskingLead, 0), m.active) + askedEvery
	}
	all := []deadline{{at: max(s.sent, s.published) + s.workload.RunTime, reason: jobRuns}, stillSeen}
	if r.running == 0 {
		all = append(all, queued)
	}
	return all
}

// restarted reports whether a fault destroyed a minion's jobs after a moment.
func (f *facts) restarted(m *member, since time.Duration) bool {
	return slices.ContainsFunc(f.outages, func(o outage) bool { return o.lossy && o.cuts(m.id, o.master) && o.to >= since })
}

// furthest is the last of a minion's runs of one submission, if there is one.
func furthest(runs []run) run {
	if len(runs) == 0 {
		return run{}
	}
	return runs[len(runs)-1]
}

func hasReturned(runs []run) bool {
	return slices.ContainsFunc(runs, func(r run) bool { return r.onBus != 0 })
}

// callEnds returns the deadlines by which a submission's caller must end.
func (f *facts) callEnds(s *submission) []deadline {
	w, began, why := s.workload, max(s.sent, s.published), callerWaits
	if w.Via == "" || w.Via == "client" {
		return []deadline{{at: s.sent + w.Timeout, reason: reason{"a caller may still be waiting", "the workload's timeout"}}}
	}
	if f.publishHindered(s) {
		began, why = max(began, f.lastFaultEnd)+f.layout.PublishTimeout, callerResends
	}
	// A caller ends once a whole gather_job_timeout has passed in which no minion said that it is at work.
	asking := 2 * f.layout.GatherTimeout
	var all []deadline
	lastNews, missing := f.lastFaultEnd, 0
	for m, runs := range s.pairs() {
		r := furthest(runs)
		if lastNews = max(lastNews, r.ended, r.onBus); !hasReturned(runs) {
			missing++
			for _, d := range f.atWork(s, m, r) {
				if !d.open || r.running != 0 {
					d.at += asking
				}
				all = append(all, d)
			}
		}
	}
	if w.Kind == batchKind {
		// A batch waits out its first ping, and then each minion that is silent.
		return append(all, deadline{at: max(began, lastNews) + time.Duration(1+missing)*(w.Timeout+asking), reason: why})
	}
	return append(all, deadline{at: max(began+w.Timeout, lastNews) + asking, reason: why})
}

// publishHindered reports whether a caller may have had to try a publish, its job's or a later question's, more than once.
func (f *facts) publishHindered(s *submission) bool {
	link, since := callerLink(s.workload), span{s.sent, forever}
	return s.published == 0 || slices.ContainsFunc(f.hindered.struck[s.master], since.touches) ||
		slices.ContainsFunc(f.hindered.requests[sender{link, s.master, ""}], func(one hindrance) bool { return one.touches(since) }) ||
		slices.ContainsFunc(f.outages, func(o outage) bool {
			return o.master == s.master && o.minions == nil && (o.link == "" || o.link == link) && o.touches(since)
		})
}
