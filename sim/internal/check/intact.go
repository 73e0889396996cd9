package check

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"brine/sim/history"
)

// decodeError matches what Salt, msgpack and brine's daemons log about bytes
// that do not decode. A failed HMAC is left out: every key rotation causes those.
var decodeError = regexp.MustCompile(`(?i)unpack failed|could not deserialize|failed to deserialize|DeserializationError|` +
	`UnpackValueError|OutOfData|ExtraData|received extra data|msgpack\.exceptions\.\w+|exceeds max_\w+_len|malformed msgpack`)

// damageLasts is how long after a fault spoiled a message its rejection may show.
const damageLasts = 15 * time.Second

type intact struct{}

type intactExam struct {
	facts *facts
	found *finding
	// rejections are judged at the end, once every damaging hit is known.
	rejections []history.Record
	damage     []history.Record
	// orphans have no token, and wait for the master's reply to tie their jid to a submission.
	orphans map[string][]history.Record
}

func (intact) start(facts *facts, found *finding) examination {
	e := &intactExam{facts: facts, found: found, orphans: map[string][]history.Record{}}
	return examination{unit: "payloads", observe: e.observe, finish: e.finish}
}

func (e *intactExam) observe(record *history.Record, s *submission) {
	switch record.Kind {
	case history.Received, history.OnBus:
		if s != nil {
			e.compare(record, s)
		} else if record.JID != "" {
			e.orphans[record.JID] = append(e.orphans[record.JID], *record)
		}
	case history.Published:
		for i := 0; s != nil && i < len(e.orphans[record.JID]); i++ {
			e.compare(&e.orphans[record.JID][i], s)
		}
		delete(e.orphans, record.JID)
	case history.Done:
		if s != nil && record.Payload != 0 && s.payload != 0 {
			e.found.Examined++
			if record.Payload != s.payload {
				e.mismatch(record, s, s.soleTarget(), "the "+s.workload.Kind+" that "+s.soleTarget()+" fetched differs from what the master was given")
			}
		}
	case history.Undecodable:
		e.rejections = append(e.rejections, *record)
	case history.Logged:
		if decodeError.MatchString(record.Text) {
			e.rejections = append(e.rejections, *record)
		}
	case history.FaultHit:
		if record.Outcome == history.Damaged {
			e.damage = append(e.damage, *record)
		}
	}
}

func (e *intactExam) compare(record *history.Record, s *submission) {
	if record.Outcome == history.Trimmed {
		e.found.excuse("Salt trimmed the event for its size, and marked it so")
		return
	}
	e.found.Examined++
	m, problem := e.facts.members[record.Minion], ""
	what := "the publish that " + record.Minion + " received"
	if record.Kind == history.OnBus {
		what = "what the bus carried from " + record.Minion
	}
	switch {
	case s.position(m) < 0:
		problem = " is for a submission that did not target it"
	case record.Payload != s.payload:
		problem = " has a payload that differs from what was sent"
	case record.Kind == history.Received && s.args != 0 && record.Args != s.args:
		problem = " has a function or arguments that differ from what was sent"
	case record.Kind == history.OnBus && record.JID != "":
		problem = returnProblem(record, s, m)
	}
	if problem != "" {
		e.mismatch(record, s, record.Minion, what+problem)
	}
}

func returnProblem(record *history.Record, s *submission, m *member) string {
	made := s.runOf(m, record.JID).returned
	switch {
	case m.group.Real && s.expected != 0 && record.Outcome == history.OK && record.Return != s.expected:
		return " is not the return that the function has to give"
	case m.group.Real:
		return ""
	case made == 0 && record.Submission != 0:
		return " is a return that the minion never made"
	case made != 0 && record.Return != made:
		return " differs from the return that the minion made"
	}
	return ""
}

func (e *intactExam) mismatch(record *history.Record, s *submission, minion, problem string) {
	jid := ""
	if record.JID != "" {
		jid = ", jid " + record.JID
	}
	e.found.violated(violation{record.At, s.id, minion, record.JID, "mismatch"}, "%s (submission %d of %s%s)", problem, s.id, s.workload.Name, jid)
}

func (e *intactExam) finish() {
	for _, record := range e.rejections {
		if slices.ContainsFunc(e.damage, func(hit history.Record) bool {
			sameMinion := hit.Minion == "" || record.Minion == "" || hit.Minion == record.Minion
			// Nothing that a fault spoils goes to the bus, and a caller's messages go to no minion.
			elsewhere := (record.Kind == history.Undecodable && record.Minion == "") || (isCaller(hit.Link) && record.Minion != "")
			return sameMinion && !elsewhere && hit.At <= record.At && record.At <= hit.At+damageLasts
		}) {
			e.found.excuse("a message that a fault had damaged was rejected")
			continue
		}
		e.found.Examined++
		if record.Kind == history.Logged {
			e.found.violated(violation{at: record.At, minion: record.Minion, cause: "logged"}, "%s logged a decode error: %s", record.Name, decodeLine(record.Text))
			continue
		}
		who := record.Minion
		if who == "" {
			who = "the listener on the bus"
		}
		e.found.violated(violation{at: record.At, minion: record.Minion, cause: "undecodable"}, "%s got a message that does not decode: %s", who, record.Text)
	}
}

// decodeLine picks the last line of a log entry that names the error, which in a traceback is the exception.
func decodeLine(entry string) string {
	const longest = 300
	found := ""
	for line := range strings.Lines(entry) {
		if decodeError.MatchString(line) {
			found = strings.TrimSpace(line)
		}
	}
	return strings.ToValidUTF8(found[:min(len(found), longest)], "")
}
