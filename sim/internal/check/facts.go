package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"brine/internal/event"
	"brine/sim/history"
)

// forever ends a span that the history never closes.
const forever = time.Duration(math.MaxInt64 / 2)

// facts is what several checks need to know, gathered once.
type facts struct {
	layout    history.Layout
	workloads map[string]*history.Workload
	// groups has the members of each group, and of each list of groups that a workload has.
	groups      map[string][]*member
	members     map[string]*member
	submissions map[int64]*submission
	// settling has the jobs that have ended and may yet be folded, which keepsEachRun forbids.
	settling     []*submission
	keepsEachRun bool
	// owners maps each jid to the first submission that had it.
	owners   map[string]*submission
	outages  []outage
	hindered hindrances
	gaps     []gap
	// heardUpTo has, for each master, a time before which all that its bus carried has been read.
	heardUpTo map[int]time.Duration
	phases    map[string]time.Duration
	stalls    []span
	stalled   coverage
	last      time.Duration
	unsent    int64
	// faultsOpen counts the faults under way.
	faultsOpen   int
	lastFaultEnd time.Duration
	// complete is set if the run went to its end.
	complete bool
	// horizon is, while the run goes on, the latest that it would wait until.
	horizon time.Duration

	faultKinds map[string]string
	// longestRun has the longest run time among each group's workloads.
	longestRun map[string]time.Duration
	setbacks   map[string]*setbacks
	// rekeyed has when each fault first made minions sign in again.
	rekeyed    map[string]time.Duration
	keyChanges keyChanges
	// lastReturn is when any bus last carried one, which shows that peers are still catching up.
	lastReturn time.Duration
	// lastLateReturn is the same for those that came over peerBacklog after their send.
	lastLateReturn time.Duration
	// lostAJob is set once a fault has destroyed a publish, or a worker with the request that it held.
	lostAJob bool
	// killed has the runs that a fault ended.
	killed map[killedRun]bool
}

type killedRun struct {
	submission int64
	minion     string
}

// member is one minion of the layout.
type member struct {
	id    string
	group *history.Group
	// index counts over the whole fleet.
	index int
	links []link
	// signedIn is when it last did so. It then subscribes, some time before it counts as up.
	signedIn time.Duration
	// active is when it was last seen to get on with a job.
	active time.Duration
	// heldUp remembers the answers of facts.heldUp.
	heldUp [jobWithRequests + 1][]deadline
}

// link is a time for which a minion was subscribed to a master.
type link struct {
	span
	master int
	// latest is when the latest job that came by it was sent.
	latest time.Duration
}

func (l link) reaches(master int) bool { return l.master == master || l.master == anyMaster }

type gap struct {
	span
	master int
	// backlog is the earliest that an event can have been fired, and been lost as it waited for a listener that was cut off.
	backlog time.Duration
}

const anyMaster = -1

type outage struct {
	span
	fault string
	// master is anyMaster for one that cuts a minion off from a whole cluster.
	master int
	// minions is nil for an outage of every minion.
	minions map[string]bool
	lossy   bool
	link    history.Link
}

func (o outage) cuts(minion string, master int) bool {
	return (o.link == "" || o.link == history.LinkJobs) && (o.master == master || o.master == anyMaster) && (o.minions == nil || minion == "" || o.minions[minion])
}

func newFacts(layout history.Layout) *facts {
	f := &facts{
		layout: layout, workloads: map[string]*history.Workload{}, groups: map[string][]*member{}, members: map[string]*member{},
		submissions: map[int64]*submission{}, owners: map[string]*submission{}, phases: map[string]time.Duration{},
		faultKinds: map[string]string{}, longestRun: map[string]time.Duration{}, setbacks: map[string]*setbacks{},
		heardUpTo: map[int]time.Duration{}, rekeyed: map[string]time.Duration{}, killed: map[killedRun]bool{},
		keyChanges: keyChanges{signIns: map[string][]time.Duration{}},
	}
	for _, fault := range layout.Faults {
		f.faultKinds[fault.Name] = fault.Kind
	}
	for i := range layout.Groups {
		group := &layout.Groups[i]
		for _, id := range group.IDs {
			m := &member{id: id, group: group, index: len(f.members)}
			f.members[id], f.groups[group.Name] = m, append(f.groups[group.Name], m)
		}
	}
	for i, w := range layout.Workloads {
		f.workloads[w.Name] = &layout.Workloads[i]
		var members []*member
		for group := range strings.SplitSeq(w.Group, ",") {
			members, f.longestRun[group] = append(members, f.groups[group]...), max(f.longestRun[group], w.RunTime)
		}
		f.groups[w.Group] = members
	}
	return f
}

// observe takes in an event and returns its submission, if it has one.
func (f *facts) observe(e event.Event) *submission {
	f.last = max(f.last, e.Time())
	f.keyChanges.observe(e)
	switch e := e.(type) {
	case *event.Planned:
		return f.plan(e)
	case *event.SignedIn:
		if m := f.members[e.Minion]; m != nil && e.Outcome == history.OK {
			m.signedIn = e.At
		}
	case *event.MinionUp:
		f.observeLink(e, true)
	case *event.MinionDown:
		f.observeLink(e, false)
	case *event.OutageStarted:
		f.openOutage(e)
	case *event.OutageEnded:
		f.closeOutages(e)
	case *event.Hindered:
		f.hindered.add(e)
		f.noteSetback(e)
		f.lostAJob = f.lostAJob || (e.Effect == history.Lost && e.Link != "")
	case *event.Rekeyed:
		f.rekeyed[e.Fault] = cmp.Or(f.rekeyed[e.Fault], e.At)
	case *event.FaultHit:
		if e.Effect == history.Lost && e.Submission != 0 {
			f.killed[killedRun{e.Submission, e.Minion}] = true
		}
	case *event.Acknowledged:
		f.hindered.acknowledge(e)
	case *event.FaultStarted:
		f.faultsOpen++
	case *event.FaultEnded:
		f.faultsOpen, f.lastFaultEnd = f.faultsOpen-1, e.At
	case *event.PhaseBegan:
		f.phases[e.Phase] = e.At
	case *event.Stalled:
		f.stalls = append(f.stalls, span{e.At - e.Length, e.At})
	case *event.BusGap:
		f.gaps = append(f.gaps, gap{span{e.At - e.Length, e.At}, e.Master, min(f.heardUpTo[e.Master], e.At-e.Length)})
	case *event.FellBehind:
		f.unsent += e.Count
	case *event.Ended:
		f.complete = e.Outcome == history.OK
	}
	return f.advance(e)
}

// advance passes an event to its submission, if it has one.
func (f *facts) advance(e event.Event) *submission {
	about := e.About()
	s := cmp.Or(f.submissions[about.Submission], f.owners[about.JID])
	if s != nil {
		if about.JID != "" && f.owners[about.JID] == nil {
			f.owners[about.JID], s.jids = s, append(s.jids, about.JID)
		}
		m := f.members[about.Minion]
		if s.advance(e, m); m != nil && about.JID != "" {
			f.noteWork(e, m)
		}
		if _, came := e.(*event.Received); came && f.layout.Cluster && m != nil && len(m.links) > 0 {
			m.links[len(m.links)-1].latest = max(m.links[len(m.links)-1].latest, s.sent)
		}
		if _, heard := e.(*event.OnBus); heard {
			f.heardUpTo[about.Master], f.lastReturn = max(f.heardUpTo[about.Master], s.sent), e.Time()
			if e.Time()-s.sent > peerBacklog+s.workload.RunTime {
				f.lastLateReturn = e.Time()
			}
		}
	}
	return s
}

func (f *facts) plan(planned *event.Planned) *submission {
	workload := f.workloads[planned.Workload]
	if workload == nil || planned.Submission == 0 {
		return nil
	}
	s := &submission{
		id: planned.Submission, workload: workload, targets: f.groups[workload.Group], due: planned.Due(),
		payload: planned.Payload, args: planned.Args, expected: planned.Return,
	}
	if m := f.members[planned.Minion]; m != nil {
		s.targets = []*member{m}
	} else if planned.Minion != "" {
		s.targets = nil
	}
	f.submissions[s.id] = s
	return s
}

func (f *facts) observeLink(change event.Event, up bool) {
	m, master := f.members[change.About().Minion], change.About().Master
	if m == nil {
		return
	} else if f.layout.Cluster {
		master = anyMaster
	}
	open := slices.IndexFunc(m.links, func(l link) bool { return l.master == master && l.to == forever })
	switch {
	case up && open < 0:
		m.links = append(m.links, link{span: span{change.Time(), forever}, master: master})
	case !up && open >= 0:
		m.links[open].to = change.Time()
	}
}

func (f *facts) openOutage(started *event.OutageStarted) {
	o := outage{span: span{started.At, forever}, fault: started.Fault, master: started.Master, lossy: started.Effect == history.Lost, link: started.Link}
	if len(started.Minions) > 0 {
		o.minions = make(map[string]bool, len(started.Minions))
		for _, id := range started.Minions {
			o.minions[id] = true
		}
	}
	if f.layout.Cluster && o.minions != nil {
		o.master = anyMaster
	} else if f.layout.Cluster && o.link == "" {
		// A peer that goes takes with it what was on its way, to and from minions that callers of the others want.
		f.outages = append(f.outages, outage{span: span{o.from, o.from + deliveryTime}, fault: o.fault, master: anyMaster})
	}
	f.outages = append(f.outages, o)
}

func (f *facts) closeOutages(ended *event.OutageEnded) {
	for i, o := range f.outages {
		if o.fault == ended.Fault && o.to == forever {
			f.outages[i].to = ended.At
		}
	}
}

// settle prepares for the questions that are asked after the last event.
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
		if f.forced(g) {
			return orForced && ((g.master == master && g.touches(during)) || (f.layout.Cluster && during.touches(span{g.from, g.from})))
		}
		return g.master == master && during.touches(span{g.backlog, g.to})
	})
}

// forced reports whether a gap began because a fault took its master down.
func (f *facts) forced(g gap) bool {
	return slices.ContainsFunc(f.outages, func(o outage) bool {
		return o.master == g.master && o.minions == nil && o.link == "" && o.touches(span{g.from, g.from})
	})
}

func (f *facts) doubts() (doubts []string) {
	if f.unsent > 0 {
		doubts = append(doubts, fmt.Sprintf("brine could not keep up with the load, and left %d submissions unsent; lower the rate, or use --agents", f.unsent))
	}
	for _, g := range f.gaps {
		if !f.forced(g) {
			return append(doubts, fmt.Sprintf("brine's listener was cut off from the event bus for %s at %s", seconds(g.length()), seconds(g.from)))
		}
	}
	return doubts
}
