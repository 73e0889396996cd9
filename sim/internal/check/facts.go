package check

import (
	"fmt"
	"math"
	"slices"
	"time"

	"brine/sim/history"
)

// forever ends a span that the history never closes.
const forever = time.Duration(math.MaxInt64 / 2)

// facts is what several checks need to know, gathered once.
type facts struct {
	layout      history.Layout
	workloads   map[string]*history.Workload
	groups      map[string][]member
	members     map[string]*member
	submissions map[int64]*submission
	// owners maps each jid to the first submission that had it.
	owners   map[string]*submission
	outages  []outage
	hindered hindrances
	gaps     []gap
	phases   map[string]time.Duration
	stalls   []span
	stalled  coverage
	last     time.Duration
	// complete is set if the run went to its end.
	complete bool
}

// member is one minion of the layout.
type member struct {
	id    string
	group *history.Group
	index int
	links []link
}

// link is a time for which a minion was subscribed to a master.
type link struct {
	span
	master int
}

type gap struct {
	span
	master int
}

type outage struct {
	span
	fault  string
	master int
	// minions is nil for an outage of every minion.
	minions map[string]bool
	lossy   bool
	link    history.Link
}

func (o outage) cuts(minion string, master int) bool {
	return (o.link == "" || o.link == history.LinkJobs) && o.master == master && (o.minions == nil || minion == "" || o.minions[minion])
}

func newFacts(layout history.Layout) *facts {
	f := &facts{
		layout: layout, workloads: map[string]*history.Workload{}, groups: map[string][]member{}, members: map[string]*member{},
		submissions: map[int64]*submission{}, owners: map[string]*submission{}, phases: map[string]time.Duration{},
	}
	for i := range layout.Workloads {
		f.workloads[layout.Workloads[i].Name] = &layout.Workloads[i]
	}
	for i := range layout.Groups {
		group := &layout.Groups[i]
		members := make([]member, len(group.IDs))
		for j, id := range group.IDs {
			members[j] = member{id: id, group: group, index: j}
			f.members[id] = &members[j]
		}
		f.groups[group.Name] = members
	}
	return f
}

// observe takes in a record and returns its submission, if it has one.
func (f *facts) observe(record *history.Record) *submission {
	f.last = max(f.last, record.At)
	switch record.Kind {
	case history.Planned:
		return f.plan(record)
	case history.MinionUp, history.MinionDown:
		f.observeLink(record)
	case history.OutageStarted, history.OutageEnded:
		f.observeOutage(record)
	case history.Hindered, history.Acknowledged:
		f.hindered.observe(record)
	case history.PhaseBegan:
		f.phases[record.Name] = record.At
	case history.Stalled:
		f.stalls = append(f.stalls, span{record.At - record.Took, record.At})
	case history.BusGap:
		f.gaps = append(f.gaps, gap{span{record.At - record.Took, record.At}, record.Master})
	case history.Ended:
		f.complete = record.Outcome == history.OK
	}
	s := f.submissions[record.Submission]
	if s == nil {
		s = f.owners[record.JID]
	}
	if s != nil {
		if record.JID != "" && f.owners[record.JID] == nil {
			f.owners[record.JID], s.jids = s, append(s.jids, record.JID)
		}
		s.advance(record, f.members[record.Minion])
	}
	return s
}

// release forgets a submission of which nothing more can be heard, to keep long histories small.
func (f *facts) release(record *history.Record, s *submission) {
	if s != nil && record.Kind == history.Done && !s.workload.Publishes && s.workload.Kind != eventsKind {
		delete(f.submissions, s.id)
	}
}

func (f *facts) plan(record *history.Record) *submission {
	workload := f.workloads[record.Name]
	if workload == nil || record.Submission == 0 {
		return nil
	}
	s := &submission{
		id: record.Submission, workload: workload, targets: f.groups[workload.Group], due: record.At - record.Took,
		payload: record.Payload, args: record.Args, expected: record.Return,
	}
	if m := f.members[record.Minion]; m != nil {
		s.targets = f.groups[m.group.Name][m.index : m.index+1]
	} else if record.Minion != "" {
		s.targets = nil
	}
	f.submissions[s.id] = s
	return s
}

func (f *facts) observeLink(record *history.Record) {
	m := f.members[record.Minion]
	if m == nil {
		return
	}
	open := slices.IndexFunc(m.links, func(l link) bool { return l.master == record.Master && l.to == forever })
	switch {
	case record.Kind == history.MinionUp && open < 0:
		m.links = append(m.links, link{span{record.At, forever}, record.Master})
	case record.Kind == history.MinionDown && open >= 0:
		m.links[open].to = record.At
	}
}

func (f *facts) observeOutage(record *history.Record) {
	if record.Kind == history.OutageEnded {
		for i, o := range f.outages {
			if o.fault == record.Name && o.to == forever {
				f.outages[i].to = record.At
			}
		}
		return
	}
	o := outage{span: span{record.At, forever}, fault: record.Name, master: record.Master, lossy: record.Outcome == history.Lost, link: record.Link}
	if len(record.Minions) > 0 {
		o.minions = make(map[string]bool, len(record.Minions))
		for _, id := range record.Minions {
			o.minions[id] = true
		}
	}
	f.outages = append(f.outages, o)
}

// settle prepares for the questions that are asked after the last record.
func (f *facts) settle() { f.stalled = covered(f.stalls, 1) }

// net is the length of a span less brine's own stalls.
func (f *facts) net(s span) time.Duration { return s.length() - f.stalled.within(s) }

// stalledOut reports whether brine's stalls took so much of a call that its time-out proves nothing.
func (f *facts) stalledOut(call span) bool { return f.stalled.within(call) > call.length()/10 }

// watchEnd is when brine stopped waiting for what was outstanding.
func (f *facts) watchEnd() time.Duration {
	if stop, ok := f.phases[history.PhaseStop]; ok {
		return stop
	}
	return f.last
}

// waitedOut returns why brine cannot be said to have waited a whole drain since a moment, or "" if it did.
func (f *facts) waitedOut(since time.Duration) string {
	switch wait := (span{since, f.watchEnd()}); {
	case wait.length() < f.layout.Drain:
		return becauseIncomplete
	case f.net(wait) < f.layout.Drain:
		return becauseStalled
	}
	return ""
}

// firstOutage returns the earliest outage of a minion's path that touches a span.
func (f *facts) firstOutage(minion string, master int, during span) (outage, bool) {
	for _, o := range f.outages {
		if o.cuts(minion, master) && o.touches(during) {
			return o, true
		}
	}
	return outage{}, false
}

// unheard reports whether a master's bus was unwatched at any time in a span.
// A gap that a fault caused counts only if orForced is set.
func (f *facts) unheard(master int, during span, orForced bool) bool {
	return slices.ContainsFunc(f.gaps, func(g gap) bool {
		return g.master == master && g.touches(during) && (orForced || !f.forced(g))
	})
}

// forced reports whether a gap began because a fault took its master down.
func (f *facts) forced(g gap) bool {
	return slices.ContainsFunc(f.outages, func(o outage) bool {
		return o.master == g.master && o.minions == nil && o.link == "" && o.touches(span{g.from, g.from})
	})
}

func (f *facts) doubts() []string {
	for _, g := range f.gaps {
		if !f.forced(g) {
			return []string{fmt.Sprintf("brine's listener was cut off from the event bus for %s at %s", seconds(g.length()), seconds(g.from))}
		}
	}
	return nil
}
