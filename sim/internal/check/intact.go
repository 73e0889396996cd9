package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"brine/internal/event"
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
	rejections []event.Event
	damage     []*event.FaultHit
	// orphans have no token, and wait for the master's reply to tie their jid to a submission.
	orphans map[string][]event.Event
}

func (intact) start(facts *facts, found *finding) examination {
	e := &intactExam{facts: facts, found: found, orphans: map[string][]event.Event{}}
	return examination{unit: "payloads", observe: e.observe, finish: e.finish}
}

func (e *intactExam) observe(next event.Event, s *submission) {
	switch next := next.(type) {
	case *event.Received, *event.OnBus:
		if jid := next.About().JID; s != nil {
			e.compare(next, s)
		} else if jid != "" {
			e.orphans[jid] = append(e.orphans[jid], next)
		}
	case *event.Published:
		for i := 0; s != nil && i < len(e.orphans[next.JID]); i++ {
			e.compare(e.orphans[next.JID][i], s)
		}
		delete(e.orphans, next.JID)
	case *event.Done:
		if s != nil && next.Fetched != 0 && s.payload != 0 {
			e.found.Examined++
			if next.Fetched != s.payload {
				e.mismatch(next, s, s.soleTarget(), "the "+s.workload.Kind+" that "+s.soleTarget()+" fetched differs from what the master was given")
			}
		}
	case *event.Undecodable:
		e.rejections = append(e.rejections, next)
	case *event.Logged:
		if decodeError.MatchString(next.Text) {
			e.rejections = append(e.rejections, next)
		}
	case *event.FaultHit:
		if next.Effect == history.Damaged {
			e.damage = append(e.damage, next)
		}
	}
}

func (e *intactExam) compare(seen event.Event, s *submission) {
	minion := seen.About().Minion
	m, what, problem := e.facts.members[minion], "the publish that "+minion+" received", ""
	var payload history.Digest
	switch seen := seen.(type) {
	case *event.Received:
		if payload = seen.Payload; s.args != 0 && seen.Args != s.args {
			problem = " has a function or arguments that differ from what was sent"
		}
	case *event.OnBus:
		if seen.Outcome == history.Trimmed {
			e.found.excuse("Salt trimmed the event for its size, and marked it so")
			return
		}
		if payload, what = seen.Payload, "what the bus carried from "+minion; seen.JID != "" && s.position(m) >= 0 {
			problem = returnProblem(seen, s, m)
		}
	}
	e.found.Examined++
	if s.position(m) < 0 {
		problem = " is for a submission that did not target it"
	} else if payload != s.payload {
		problem = " has a payload that differs from what was sent"
	}
	if problem != "" {
		e.mismatch(seen, s, minion, what+problem)
	}
}

func returnProblem(seen *event.OnBus, s *submission, m *member) string {
	made := s.runOf(m, seen.JID).returned
	switch {
	case m.group.Real && s.expected != 0 && seen.Outcome == history.OK && seen.Return != s.expected:
		return " is not the return that the function has to give"
	case m.group.Real:
		return ""
	case made == 0 && seen.Submission != 0:
		return " is a return that the minion never made"
	case made != 0 && seen.Return != made:
		return " differs from the return that the minion made"
	}
	return ""
}

func (e *intactExam) mismatch(seen event.Event, s *submission, minion, problem string) {
	jid := seen.About().JID
	if jid != "" {
		jid = ", jid " + jid
	}
	e.found.violated(violation{seen.Time(), s.id, minion, seen.About().JID, "mismatch"}, "%s (submission %d of %s%s)", problem, s.id, s.workload.Name, jid)
}

func (e *intactExam) finish() {
	for _, rejection := range e.rejections {
		at, minion := rejection.Time(), rejection.About().Minion
		logged, isLogged := rejection.(*event.Logged)
		if slices.ContainsFunc(e.damage, func(hit *event.FaultHit) bool {
			sameMinion := hit.Minion == "" || minion == "" || hit.Minion == minion
			// Nothing that a fault spoils goes to the bus, and a caller's messages go to no minion.
			elsewhere := (!isLogged && minion == "") || (isCaller(hit.Link) && minion != "")
			return sameMinion && !elsewhere && hit.At <= at && at <= hit.At+damageLasts
		}) {
			e.found.excuse("a message that a fault had damaged was rejected")
			continue
		}
		if _, rejected := e.facts.keyChanges.missed(minion); slices.ContainsFunc(rejected, span{at, at}.touches) {
			e.found.excuse(becauseKeyMissed)
			continue
		}
		if e.found.Examined++; isLogged {
			e.found.violated(violation{at: at, minion: minion, cause: "logged"}, "%s logged a decode error: %s", logged.Daemon, decodeLine(logged.Text))
		} else {
			e.found.violated(violation{at: at, minion: minion, cause: "undecodable"}, "%s got a message that does not decode: %s",
				cmp.Or(minion, "the listener on the bus"), rejection.(*event.Undecodable).Error)
		}
	}
}

// decodeLine picks the last line of a log entry that names the error, which in a traceback is the exception.
func decodeLine(entry string) string {
	found := ""
	for line := range strings.Lines(entry) {
		if decodeError.MatchString(line) {
			found = strings.TrimSpace(line)
		}
	}
	return shortened(found)
}
