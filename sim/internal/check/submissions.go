package check

import (
	"iter"
	"maps"
	"slices"
	"time"

	"brine/sim/history"
)

// submission is all that the history has said of one submission. A time of 0 means never.
type submission struct {
	id       int64
	workload *history.Workload
	// targets are the minions that it is meant for, a slice of their group.
	targets []member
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
}

// run is what one minion did with one jid.
type run struct {
	jid                                     string
	received, executed, acknowledged, onBus time.Duration
	executions, events                      int32
	returned, seen                          history.Digest
	gaveUp                                  bool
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
	if m == nil || len(s.targets) == 0 || m.group != s.targets[0].group {
		return -1
	}
	if i := m.index - s.targets[0].index; i >= 0 && i < len(s.targets) {
		return i
	}
	return -1
}

// runsOf returns what a minion did with the submission.
func (s *submission) runsOf(m *member) []run {
	if i := s.position(m); i >= 0 && s.runs != nil {
		return s.runs[i]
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
		for i := range s.targets {
			if !yield(&s.targets[i], s.runsOf(&s.targets[i])) {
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
	case "runner":
		return "the runner"
	}
	return "the master"
}

func (s *submission) advance(record *history.Record, m *member) {
	switch record.Kind {
	case history.Sent:
		s.sent, s.master = record.At, record.Master
		return
	case history.Done:
		s.done, s.outcome = record.At, record.Outcome
		return
	case history.Published:
		s.told = s.shared(record.JID)
	}
	if record.JID == "" {
		return
	}
	if s.published == 0 || record.At < s.published {
		s.published = record.At
	}
	if r := s.runOf(m, record.JID); r != nil {
		r.advance(record)
	}
}

func (r *run) advance(record *history.Record) {
	first := func(at *time.Duration) {
		if *at == 0 {
			*at = record.At
		}
	}
	switch record.Kind {
	case history.Received:
		first(&r.received)
	case history.Executed:
		first(&r.executed)
		r.executions++
	case history.Returned:
		r.returned = record.Return
	case history.Acknowledged:
		if r.gaveUp = record.Outcome != history.OK; !r.gaveUp {
			first(&r.acknowledged)
		}
	case history.OnBus:
		first(&r.onBus)
		if r.events++; record.Outcome != history.Trimmed {
			r.seen = record.Return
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
