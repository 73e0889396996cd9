package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"brine/internal/event"
	"brine/sim/history"
)

// deliveryTime is how long a publish may still be on its way after the master took it.
const deliveryTime = time.Second

const (
	// complaintLag is how long after a job's send a log entry may be about it.
	complaintLag  = 3 * time.Second
	maxComplaints = 100
)

type noLostReturn struct{}

type lostReturnExam struct {
	facts *facts
	found *finding
	// answered is, for each real minion, the send time of the latest job so far that it answered.
	answered map[*member]time.Duration
	// spent counts the destroyed jobs that have served as an excuse.
	spent map[jobCopy]int
	// killed has the runs that a fault ended.
	killed map[killedRun]bool
	// complaints has what each real minion logged about bytes that do not decode, which may be why it lost a job.
	complaints map[string][]*event.Logged
}

type killedRun struct {
	submission int64
	minion     string
}

func (noLostReturn) start(facts *facts, found *finding) examination {
	e := &lostReturnExam{facts, found, map[*member]time.Duration{}, map[jobCopy]int{}, map[killedRun]bool{}, map[string][]*event.Logged{}}
	return examination{unit: "job-minion pairs", observe: e.observe, finish: func() {
		for s := range facts.jobs() {
			if !accepted(s) {
				continue
			}
			for m, runs := range s.pairs() {
				e.examine(s, m, runs)
			}
		}
	}}
}

func (e *lostReturnExam) observe(next event.Event, _ *submission) {
	if hit, ok := next.(*event.FaultHit); ok && hit.Effect == history.Lost && hit.Submission != 0 {
		e.killed[killedRun{hit.Submission, hit.Minion}] = true
	} else if logged, ok := next.(*event.Logged); ok && logged.Minion != "" && len(e.complaints[logged.Minion]) < maxComplaints && decodeError.MatchString(logged.Text) {
		e.complaints[logged.Minion] = append(e.complaints[logged.Minion], logged)
	}
}

// complaintAfter words the first complaint that closely followed a send, if one did.
func (e *lostReturnExam) complaintAfter(sent time.Duration, m *member) string {
	for _, complaint := range e.complaints[m.id] {
		if after := complaint.At - sent; after >= 0 && after < complaintLag {
			return fmt.Sprintf("; %s after the send it logged %q", seconds(after), decodeLine(complaint.Text))
		}
	}
	return ""
}

// accepted reports whether the master is known to have taken a job, or its caller was told of a success.
func accepted(s *submission) bool { return s.published != 0 || s.outcome == history.OK }

func (e *lostReturnExam) examine(s *submission, m *member, runs []run) {
	if slices.ContainsFunc(runs, func(r run) bool { return r.onBus != 0 }) {
		e.found.Examined++
		if m.group.Real {
			e.answered[m] = max(e.answered[m], s.sent)
		}
		return
	}
	var furthest run
	if len(runs) > 0 {
		furthest = runs[len(runs)-1]
	}
	if furthest.received == 0 && (e.destroyed(m, runs, s) || e.notLive(s, m)) {
		return
	}
	since, exposed := span{s.sent, e.facts.watchEnd()}, e.exposure(s, m, furthest)
	switch {
	case furthest.returned == 0 && e.killed[killedRun{s.id, m.id}]:
		e.found.excuse("a fault killed the job")
	case slices.ContainsFunc(e.facts.outages, func(o outage) bool { return o.lossy && o.cuts(m.id, s.master) && o.touches(exposed) }):
		e.found.excuse("a fault destroyed the minion's jobs")
	case e.facts.waitedOut(s.sent) != "":
		e.found.doubt(e.facts.waitedOut(s.sent))
	case furthest.acknowledged != 0 && e.facts.unheard(s.master, span{furthest.acknowledged - deliveryTime, furthest.acknowledged + deliveryTime}, true),
		m.group.Real && e.facts.unheard(s.master, since, false):
		e.found.doubt(becauseBusGap)
	default:
		e.found.Examined++
		e.lost(s, m, furthest)
	}
}

// exposure is the time in which killing the minion could be what lost the job. A later kill must not cover for an earlier loss.
func (e *lostReturnExam) exposure(s *submission, m *member, furthest run) span {
	switch {
	case furthest.acknowledged != 0:
		return span{s.sent, furthest.acknowledged + deliveryTime}
	case furthest.received == 0 && !m.group.Real:
		return span{s.sent, s.sent + e.facts.layout.Drain}
	}
	return span{s.sent, e.facts.watchEnd()}
}

// notLive accounts for a target that could not be expected to get the publish, which Salt never replays.
func (e *lostReturnExam) notLive(s *submission, m *member) bool {
	publish := span{s.sent, max(s.sent, s.published) + deliveryTime}
	if _, cut := e.facts.firstOutage(m.id, s.master, publish); cut {
		e.found.excuse("a fault had cut the minion's path at the publish")
		return true
	}
	var lastOutageEnd time.Duration
	for _, o := range e.facts.outages {
		if o.cuts(m.id, s.master) && o.to < s.sent {
			lastOutageEnd = max(lastOutageEnd, o.to)
		}
	}
	subscribed, ever := false, false
	for _, l := range m.links {
		if l.master == s.master {
			subscribed, ever = subscribed || (l.from <= publish.from && publish.to <= l.to), true
		}
	}
	switch {
	case m.group.Real && lastOutageEnd > e.answered[m]:
		// A real minion's sockets cannot be seen, so only an answer shows that it is back.
		e.found.excuse("the minion had not been heard from since an outage")
	case subscribed:
		return false
	case lastOutageEnd > 0 || (!ever && len(m.links) > 0):
		e.found.excuse("the minion was not subscribed at the publish")
	default:
		e.found.doubt("the minion was not subscribed at the publish, and no fault explains that")
	}
	return true
}

func (e *lostReturnExam) lost(s *submission, m *member, furthest run) {
	jid := s.told
	if furthest.received != 0 || furthest.executed != 0 {
		jid = furthest.jid
	}
	var cause, story string
	switch {
	case furthest.acknowledged != 0:
		cause, story = "not-on-bus", "the master acknowledged its return, which never reached the bus"
	case furthest.gaveUp:
		cause, story = "not-acknowledged", "it ran the job, and gave up sending the return"
	case furthest.executed != 0:
		cause, story = "not-acknowledged", "it began the job, and no master took a return"
	case furthest.received != 0:
		cause, story = "not-executed", "it received the job and never ran it"
	case m.group.Real:
		cause, story = "no-return", "it was live, and no return reached the bus"
	default:
		cause, story = "not-received", "it was subscribed, and the publish never reached it"
	}
	e.found.violated(violation{s.sent, s.id, m.id, jid, cause},
		"submission %d of %s (jid %s) was lost for %s: %s within %s%s",
		s.id, s.workload.Name, cmp.Or(jid, "unknown"), m.id, story, seconds(e.facts.watchEnd()-s.sent), e.complaintAfter(s.sent, m))
}
