package check

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"brine/internal/event"
	"brine/sim/history"
)

// submission is all that the history has said of one submission. A time of 0 means never.
type submission struct {
	id       int64
	workload *history.Workload
	// targets are the minions that it is meant for, in the fleet's order.
	targets []*member
	master  int
	// published is the first sign, from anywhere, that the master took the job.
	due, sent, published, done time.Duration
	outcome                    history.Outcome
	payload, args, expected    history.Digest
	// told is the jid that the caller was given.
	told string
	// jids are all that it was seen under.
	jids []string
	// runs has, for each target, what it did under each jid. It is nil until one did anything.
	runs [][]run
	// folded, if set, stands for what each target did, and runs is nil.
	folded []run
	// noted has the times at which a real minion's ledger, which knows no jids, shows the job to have begun.
	noted map[*member][]time.Duration
}

// run is what one minion did with one jid.
type run struct {
	jid                                            string
	received, executed, ended, acknowledged, onBus time.Duration
	// running is the last time that a real minion said it was running the job.
	running            time.Duration
	executions, events int32
	returned, seen     history.Digest
	gaveUp             bool
	// buses has a bit for each master whose bus has carried the return, and again for each that has twice.
	buses, again uint16
	reported     bool
}

// began is the first sign that the job ran, or 0.
func (r run) began() time.Duration {
	if r.executed != 0 {
		return r.executed
	}
	return r.onBus
}

// count is how often the job is known to have run. A real minion's return shows that it did.
func (r run) count() int { return int(max(r.executions, min(r.events, 1))) }

// position returns the index of a minion among the targets, or -1.
func (s *submission) position(m *member) int {
	if m == nil {
		return -1
	}
	if i, found := slices.BinarySearchFunc(s.targets, m, func(a, b *member) int { return a.index - b.index }); found {
		return i
	}
	return -1
}

// runsOf returns what a minion did with the submission.
func (s *submission) runsOf(m *member) []run {
	if i := s.position(m); i >= 0 && s.runs != nil {
		return s.runs[i]
	} else if i >= 0 {
		return s.folded
	}
	return nil
}

// runOf returns a target's run under a jid, adding it if new, or nil for a minion that is no target.
func (s *submission) runOf(m *member, jid string) *run {
	i := s.position(m)
	if i < 0 {
		return nil
	}
	if s.runs == nil {
		s.runs = make([][]run, len(s.targets))
		for j := range s.runs {
			s.runs[j] = slices.Clone(s.folded)
		}
		s.folded = nil
	}
	for j := range s.runs[i] {
		if s.runs[i][j].jid == jid {
			return &s.runs[i][j]
		}
	}
	s.runs[i] = append(s.runs[i], run{jid: s.shared(jid)})
	return &s.runs[i][len(s.runs[i])-1]
}

// shared returns the submission's own copy of a jid, so that a long history keeps each only once.
func (s *submission) shared(jid string) string {
	if i := slices.Index(s.jids, jid); i >= 0 {
		return s.jids[i]
	}
	return jid
}

// pairs yields each target with its runs.
func (s *submission) pairs() iter.Seq2[*member, []run] {
	return func(yield func(*member, []run) bool) {
		for _, m := range s.targets {
			if !yield(m, s.runsOf(m)) {
				return
			}
		}
	}
}

// soleTarget names the one minion of a submission, or is empty if there are more.
func (s *submission) soleTarget() string {
	if len(s.targets) == 1 {
		return s.targets[0].id
	}
	return ""
}

// caller names what stood between brine and the master.
func (s *submission) caller() string {
	switch s.workload.Via {
	case "api", "api-async":
		return "the API"
	case "cli":
		return "the salt command"
	case viaReactor:
		return "the reactor"
	case "runner":
		return "the runner"
	}
	return "the master"
}

func (s *submission) advance(e event.Event, m *member) {
	switch e := e.(type) {
	case *event.Sent:
		s.sent, s.master = e.At, e.Master
	case *event.Done:
		s.done, s.outcome = e.At, e.Outcome
	case *event.Published:
		s.told = s.shared(e.JID)
	}
	jid := e.About().JID
	if jid == "" {
		if _, began := e.(*event.Executed); began && m != nil {
			if s.noted == nil {
				s.noted = map[*member][]time.Duration{}
			}
			s.noted[m] = append(s.noted[m], e.Time())
		}
		return
	}
	if s.published == 0 || e.Time() < s.published {
		s.published = e.Time()
	}
	if r := s.runOf(m, jid); r != nil {
		r.advance(e)
	}
}

func (r *run) advance(e event.Event) {
	switch e := e.(type) {
	case *event.Received:
		r.received = cmp.Or(r.received, e.At)
	case *event.Executed:
		r.executed = cmp.Or(r.executed, e.At)
		r.executions++
	case *event.Returned:
		r.returned, r.ended = e.Return, e.At
	case *event.Running:
		r.running = e.At
	case *event.Acknowledged:
		if r.gaveUp = e.Outcome != history.OK; !r.gaveUp {
			r.acknowledged = cmp.Or(r.acknowledged, e.At)
		}
	case *event.OnBus:
		r.onBus = cmp.Or(r.onBus, e.At)
		bus := uint16(1) << e.Master
		r.again, r.buses = r.again|(r.buses&bus), r.buses|bus
		if r.events++; e.Outcome != history.Trimmed {
			r.seen = e.Return
		}
	}
}

// jobs yields the submissions that are jobs, in order.
func (f *facts) jobs() iter.Seq[*submission] {
	return func(yield func(*submission) bool) {
		for _, id := range slices.Sorted(maps.Keys(f.submissions)) {
			if s := f.submissions[id]; s.workload.Publishes && !yield(s) {
				return
			}
		}
	}
}
