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

type noLostReturn struct {
	Deadline time.Duration `yaml:"deadline" min:"1ms" max:"24h" doc:"Each return must be on the bus this soon after the send, whatever timers are running. By default, brine goes by those timers."`
}

type lostReturnExam struct {
	noLostReturn
	facts *facts
	found *finding
	// answered is, for each real minion, the send time of the latest job so far that it answered.
	answered map[*member]time.Duration
	// latest is the same over the whole run.
	latest map[*member]time.Duration
	// spent counts the destroyed jobs that have served as an excuse.
	spent map[jobCopy]int
	// complaints has what each real minion logged about bytes that do not decode, which may be why it lost a job.
	complaints map[string][]*event.Logged
}

func (n noLostReturn) start(facts *facts, found *finding) examination {
	facts.keepsEachRun = facts.keepsEachRun || n.Deadline > 0
	e := &lostReturnExam{n, facts, found, map[*member]time.Duration{}, map[*member]time.Duration{}, map[jobCopy]int{}, map[string][]*event.Logged{}}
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

func (e *lostReturnExam) observe(next event.Event, s *submission) {
	if seen, ok := next.(*event.OnBus); ok && s != nil {
		if m := e.facts.members[seen.Minion]; m != nil && m.group.Real {
			e.latest[m] = max(e.latest[m], s.sent)
		}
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
	if i := slices.IndexFunc(runs, func(r run) bool { return r.onBus != 0 }); i >= 0 {
		e.examineReturn(s, m, runs[i])
		return
	}
	furthest := furthest(runs)
	if furthest.received == 0 && (e.destroyed(m, runs, s) || e.notLive(s, m)) {
		return
	}
	since, exposed := span{s.sent, e.facts.watchEnd()}, e.exposure(s, m, furthest)
	switch {
	case furthest.returned == 0 && e.facts.killed[killedRun{s.id, m.id}]:
		e.found.excuse("a fault killed the job")
	case slices.ContainsFunc(e.facts.outages, func(o outage) bool { return o.lossy && o.cuts(m.id, s.master) && o.touches(exposed) }):
		e.found.excuse("a fault destroyed the minion's jobs")
	case e.facts.waitedOut(s.sent) != "":
		e.found.doubt(e.facts.waitedOut(s.sent))
	case e.facts.tooSoon(e.found, e.facts.drainUntil(since.to), e.deadlines(s, m, furthest)):
	case furthest.acknowledged != 0 && e.facts.unheard(s.master, span{furthest.acknowledged - deliveryTime, furthest.acknowledged + deliveryTime}, true),
		m.group.Real && e.facts.unheard(s.master, since, false):
		e.found.doubt(becauseBusGap)
	default:
		e.found.Examined++
		e.lost(s, m, furthest)
	}
}

func (e *lostReturnExam) examineReturn(s *submission, m *member, r run) {
	if m.group.Real {
		e.answered[m] = max(e.answered[m], s.sent)
	}
	switch took := (span{s.sent, r.onBus}); {
	case e.Deadline == 0 || took.length() <= e.Deadline:
	case e.facts.net(took) <= e.Deadline:
		e.found.doubt(becauseStalled)
		return
	default:
		e.found.violated(violation{s.sent, s.id, m.id, r.jid, "late"}, "the return of %s for submission %d of %s (jid %s) took %s, past the deadline of %v",
			m.id, s.id, s.workload.Name, r.jid, seconds(took.length()), e.Deadline)
	}
	if e.found.Examined++; e.facts.layout.Cluster {
		e.examineForwarding(s, m, r)
	}
}

// deadlines are the moments until which a missing return may yet come.
func (e *lostReturnExam) deadlines(s *submission, m *member, r run) []deadline {
	all := []deadline{{at: max(s.sent, s.published, r.acknowledged, e.facts.lastFaultEnd), reason: onItsWay}, e.facts.catchingUp()}
	switch {
	case e.Deadline > 0:
		return []deadline{{at: s.sent + e.Deadline, reason: ownLimit}}
	case r.acknowledged != 0 || r.gaveUp:
		return all
	case r.ended != 0:
		// Its returns leave one at a time.
		all = append(all, deadline{at: m.active + m.group.Timers.Return, reason: returnWaits})
	case m.group.Real && e.latest[m] <= s.sent:
		// Nothing shows that the master is taking this minion's returns.
		all = append(all, deadline{at: max(s.sent+s.workload.RunTime, m.active) + m.group.Timers.Return, reason: returnWaits})
	}
	return slices.Concat(all, e.facts.atWork(s, m, r), e.facts.heldUp(m, errandOf(s.workload)))
}

// exposure is the time in which killing the minion could be what lost the job. A later kill must not cover for an earlier loss.
func (e *lostReturnExam) exposure(s *submission, m *member, furthest run) span {
	switch {
	case furthest.acknowledged != 0:
		return span{s.sent, furthest.acknowledged + deliveryTime}
	case furthest.received == 0 && !m.group.Real:
		// A publish waits unread while the minion signs in.
		return span{s.sent, s.sent + max(e.facts.layout.Drain, m.group.Timers.SignIn)}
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
	if e.facts.layout.Cluster && e.wentWithAPeer(s, m) {
		e.found.excuse("a peer went down before it had passed the job on")
		return true
	}
	if sealed, _ := e.facts.keyChanges.missed(m.id); slices.ContainsFunc(sealed, span{s.sent, s.sent}.touches) {
		e.found.excuse(becauseKeyMissed)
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
		if l.reaches(s.master) {
			subscribed, ever = subscribed || (l.from <= publish.from && publish.to <= l.to), true
		}
	}
	switch {
	case m.group.Real && lastOutageEnd > e.answered[m]:
		// A real minion's sockets cannot be seen, so only an answer shows that it is back.
		e.found.excuse("the minion had not been heard from since an outage")
	case subscribed && e.forgotten(m, s.master, publish):
		e.found.excuse("the minion had not noticed that its connection was dead")
	case subscribed:
		return false
	case lastOutageEnd > 0 || (!ever && len(m.links) > 0):
		e.found.excuse("the minion was not subscribed at the publish")
	default:
		e.found.doubt("the minion was not subscribed at the publish, and no fault explains that")
	}
	return true
}

// forgotten reports whether a simulated minion's subscription at a publish was one that a fault may have left half open.
func (e *lostReturnExam) forgotten(m *member, master int, publish span) bool {
	return !m.group.Real && slices.ContainsFunc(e.facts.outages, func(o outage) bool {
		return o.cuts(m.id, master) && e.facts.forgets(o) && o.to < publish.from && slices.ContainsFunc(m.links, func(l link) bool {
			return l.reaches(master) && l.touches(publish) && (l.from <= o.from || (l.from <= o.to && l.to != forever))
		})
	})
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
