package check

import (
	"slices"
	"time"

	"brine/internal/event"
	"brine/sim/history"
)

// hindrance is what a link fault did to one message. An outage would excuse far
// more than that: one dropped job must not cover for every job that went missing.
type hindrance struct {
	// span is how long it was held, or the moment at which it was destroyed.
	span
	lost       bool
	connection int64
	submission int64
}

// sender is who made a request. The minion is "" on a caller's link, and where the proxy could not tell.
type sender struct {
	link   history.Link
	master int
	minion string
}

// jobCopy is a job on its way to one subscriber, which is "" if it gave no name.
type jobCopy struct{ jid, minion string }

type hindrances struct {
	// requests holds all but returns, which queue behind each other and so are kept as plain spans.
	requests map[sender][]hindrance
	returns  map[sender][]span
	// unacknowledged is when a message was destroyed that a minion's returns may still be waiting for.
	unacknowledged map[sender]time.Duration
	// jobs has the holds on each submission's job and returns, which put off the first sign of its publish.
	jobs      map[int64][]span
	destroyed map[jobCopy]int
	// struck has, by master, when a worker was paused or killed.
	struck map[int][]span
}

func isCaller(link history.Link) bool { return link != "" && link != history.LinkJobs }

// callerLink is the link over which a workload's jobs are published.
func callerLink(workload *history.Workload) history.Link {
	switch workload.Via {
	case "api", "api-async":
		return history.LinkAPI
	case "cli":
		return history.LinkCLI
	}
	return history.LinkClient
}

func (h *hindrances) acknowledge(ack *event.Acknowledged) {
	from := sender{"", ack.Master, ack.Minion}
	if since, waiting := h.unacknowledged[from]; waiting {
		h.returns[from] = append(h.returns[from], span{since, ack.At})
		delete(h.unacknowledged, from)
	}
}

func (h *hindrances) add(e *event.Hindered) {
	from := sender{e.Link, e.Master, e.Minion}
	if h.requests == nil {
		*h = hindrances{map[sender][]hindrance{}, map[sender][]span{}, map[sender]time.Duration{}, map[int64][]span{}, map[jobCopy]int{}, map[int][]span{}}
	}
	one := hindrance{span{e.At - e.Held, e.At}, e.Effect == history.Lost, e.Connection, e.Submission}
	if e.Link == history.LinkJobs || e.Request == event.ReturnRequest {
		h.jobs[one.submission] = append(h.jobs[one.submission], one.span)
	}
	switch {
	case e.Link == history.LinkWorker:
		h.struck[e.Master] = append(h.struck[e.Master], one.span)
	case e.Link == history.LinkJobs && one.lost:
		h.destroyed[jobCopy{e.JID, e.Minion}]++
	case e.Link == history.LinkJobs:
	case e.Request == event.ReturnRequest:
		h.delayReturns(from, one)
	case e.Request == event.SignInRequest, e.Request == event.AnyRequest:
		// Any request may be waiting for a sign-in, or be on a connection that was reset.
		h.delayReturns(from, one)
		fallthrough
	default:
		h.requests[from] = append(h.requests[from], one)
	}
}

func (h *hindrances) delayReturns(from sender, one hindrance) {
	if _, waiting := h.unacknowledged[from]; one.lost && !waiting {
		h.unacknowledged[from] = one.from
	} else if !one.lost {
		h.returns[from] = append(h.returns[from], one.span)
	}
}

// delayOf returns how much of a wait link faults surely caused, and how much more they may have.
func (h *hindrances) delayOf(r request, wait span) (surely, perhaps time.Duration) {
	switch r.what {
	case theReturn:
		return covered(h.returns[sender{"", r.master, r.minion}], 1).within(wait), 0
	case thePublish:
		onLink := h.requests[sender{callerLink(r.workload), r.master, ""}]
		own := slices.Clone(h.jobs[r.submission])
		for _, one := range onLink {
			if one.submission == r.submission {
				own = append(own, one.effectOn(wait))
			}
		}
		surely = covered(own, 1).within(wait)
		// Salt's API can queue one caller's publish behind another's.
		return surely, max(longestOnOneConnection(onLink, wait, true)-surely, 0)
	}
	if r.minion != "" {
		surely = longestOnOneConnection(h.requests[sender{"", r.master, r.minion}], wait, !r.answered)
	}
	return surely, longestOnOneConnection(h.requests[sender{"", r.master, ""}], wait, !r.answered)
}

// effectOn returns the span for which it could keep a request waiting.
func (one hindrance) effectOn(wait span) span {
	if one.lost && one.from >= wait.from {
		return span{one.from, wait.to}
	}
	return one.span
}

// longestOnOneConnection bounds what faults added to a request, which has a connection to itself. To add
// up all connections would let a small delay on a steady stream of requests excuse any wait.
func longestOnOneConnection(all []hindrance, wait span, withLosses bool) time.Duration {
	byConnection := map[int64][]span{}
	for _, one := range all {
		if one.touches(wait) && (withLosses || !one.lost) {
			byConnection[one.connection] = append(byConnection[one.connection], one.effectOn(wait))
		}
	}
	var longest time.Duration
	for _, spans := range byConnection {
		longest = max(longest, covered(spans, 1).within(wait))
	}
	return longest
}

// outageOf returns the earliest outage that cuts a request's path during its wait.
func (f *facts) outageOf(r request) (outage, bool) {
	for _, o := range f.outages {
		cut := o.link == "" && o.cuts(r.minion, r.master)
		if r.what == thePublish {
			// The first sign of a publish may have to come from a minion.
			cut = o.cuts(r.minion, r.master) || (o.link == callerLink(r.workload) && o.master == r.master)
		}
		if cut && o.touches(r.span) {
			return o, true
		}
	}
	return outage{}, false
}

// heldByStruckWorker returns when a fault paused or killed a worker that may have held a request.
// A worker holds one request at a time, so each strike serves as an excuse once.
func (e *starvationExam) heldByStruckWorker(r request) (outage, bool) {
	for i, strike := range e.facts.hindered.struck[r.master] {
		// A request that had starved by then is not the one that a working worker held.
		if key := [2]int{r.master, i}; !e.spentStrikes[key] && strike.touches(r.span) && e.facts.net(span{r.from, strike.from}) <= e.Limit {
			e.spentStrikes[key] = true
			return outage{span: strike}, true
		}
	}
	return outage{}, false
}

// destroyed accounts for a job that a fault destroyed on its way to a minion. Each copy excuses one target.
func (e *lostReturnExam) destroyed(m *member, runs []run, s *submission) bool {
	if slices.ContainsFunc(runs, func(r run) bool { return r.received != 0 }) {
		return false
	}
	for _, jid := range s.jids {
		copies := []jobCopy{{jid, m.id}}
		if m.group.Real {
			copies = append(copies, jobCopy{jid, ""})
		}
		for _, c := range copies {
			if e.spent[c] < e.facts.hindered.destroyed[c] {
				e.spent[c]++
				e.found.excuse("a fault destroyed the job on its way to the minion")
				return true
			}
		}
	}
	return false
}
