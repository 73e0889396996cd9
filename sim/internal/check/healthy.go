package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
)

var (
	// lostTouch matches the exceptions of a daemon that cannot reach another, or has to sign in again.
	lostTouch = regexp.MustCompile(`(?i)time(d)?out|Closed|Closing|Connection|BrokenPipe|Cancelled|Authentication|SaltClientError|SaltDaemonNotRunning|^(ZMQError|Again|OSError)$`)
	timedOut  = regexp.MustCompile(`(?i)timed? ?out`)
	hungUpOn  = regexp.MustCompile(`StreamClosed|BrokenPipe|ConnectionReset`)
	// raisesOnRequest matches the frames of the functions whose whole job is to raise.
	raisesOnRequest = regexp.MustCompile(`^test\.py:(exception|raise_exception)$`)
	// varyingWord matches the ids, numbers and paths that differ from run to run.
	varyingWord = regexp.MustCompile(`\S*[\d/]\S*`)
)

const wordsInSignature = 6

// requestTimeout is the longest that Salt waits for a reply by default.
const requestTimeout = time.Minute

type healthy struct {
	Allow    []scenarios.Pattern `yaml:"allow" doc:"Known defects, as regular expressions for their signatures or messages. They are shown, and do not fail the check."`
	Errors   bool                `yaml:"errors" doc:"An error in a daemon's log fails the check even without a traceback."`
	Provoked []scenarios.Pattern `yaml:"provoked" doc:"With errors, regular expressions for those that the scenario means to cause."`
}

func (healthy) need(needs *Needs) { needs.Watch = true }

// raised is a traceback in a daemon's log.
type raised struct {
	traceback
	event.Subject
	daemon string
	at     time.Duration
}

// lostProcess is a lasting one that ended at some time in a span.
type lostProcess struct {
	daemon     *sampledDaemon
	pid        int
	name, kind string
	born       time.Duration
	ended      span
}

// provocation is the window of a fault, and whom it hit.
type provocation struct {
	span
	kind string
	hit  map[event.Subject]bool
}

// healthExam judges at the end, since a fault's record may follow its effect.
type healthExam struct {
	facts      *facts
	found      *finding
	census     *census
	tracebacks []raised
	// errors has those without a traceback that the scenario does not mean to cause, if they count.
	errors []*event.Logged
	healthy
	losses []lostProcess
	deaths []*event.Died
	faults map[string]*provocation
	// damaged has the times in which a message that a fault spoiled may be rejected.
	damaged []span
	// kills has the workers that faults killed, less those that have served as an excuse.
	kills []*event.Hindered
}

func (h healthy) start(facts *facts, found *finding) examination {
	found.allow(h.Allow)
	e := &healthExam{healthy: h, facts: facts, found: found, faults: map[string]*provocation{}}
	for _, fault := range facts.layout.Faults {
		e.faults[fault.Name] = &provocation{span{forever, forever}, fault.Kind, map[event.Subject]bool{}}
	}
	e.census = newCensus(facts, func(p *process) {
		e.losses = append(e.losses, lostProcess{p.daemon, p.pid, p.name(), p.kind(), p.born, span{p.seen, p.daemon.at}})
	})
	return examination{unit: "daemons", observe: e.observe, finish: e.finish}
}

// fault returns one that counts for nothing if the layout has none of that name.
func (e *healthExam) fault(name string) *provocation {
	return cmp.Or(e.faults[name], &provocation{hit: map[event.Subject]bool{}})
}

func (e *healthExam) observe(next event.Event, _ *submission) {
	switch next := next.(type) {
	case *event.Sampled:
		e.census.observe(next)
	case *event.Logged:
		// What a daemon says as brine takes its peers away is no defect.
		if e.facts.phases[history.PhaseStop] == 0 {
			e.observeEntry(next)
		}
	case *event.Died:
		if roleOf(next.Daemon) != "agent" {
			e.deaths = append(e.deaths, next)
		}
	case *event.FaultStarted:
		e.fault(next.Fault).from = next.At
	case *event.FaultEnded:
		e.fault(next.Fault).to = next.At
	case *event.FaultHit:
		if e.fault(next.Fault).hit[event.Subject{Master: next.Master, Minion: next.Minion}] = true; next.Effect == history.Damaged {
			e.damaged = append(e.damaged, span{next.At, next.At + damageLasts})
		}
	case *event.Hindered:
		if next.Link == history.LinkWorker && next.Effect == history.Lost {
			e.kills = append(e.kills, next)
		}
	}
}

func (e *healthExam) observeEntry(entry *event.Logged) {
	tracebacks := tracebacksIn(entry.Text)
	for _, t := range tracebacks {
		e.tracebacks = append(e.tracebacks, raised{t, entry.Subject, entry.Daemon, entry.At})
	}
	if e.Errors && entry.Outcome == history.Failed && len(tracebacks) == 0 && !slices.ContainsFunc(e.Provoked, func(pattern scenarios.Pattern) bool {
		matched, _ := regexp.MatchString(string(pattern), entry.Text) // It compiled as it was read.
		return matched
	}) {
		e.errors = append(e.errors, entry)
	}
}

// roleOf takes "minion" from "minion-web-0".
func roleOf(daemon string) string {
	role, _, _ := strings.Cut(daemon, "-")
	return role
}

func (e *healthExam) finish() {
	e.census.finish()
	e.found.Examined = int64(len(e.census.daemons))
	if e.facts.layout.Unwatched {
		e.found.doubt("the master's log and processes could not both be seen")
	}
	for _, death := range e.deaths {
		if e.afflicted(death.Subject, death.At, "limit") {
			e.found.excuse("a daemon ended under a fault's limits")
			continue
		}
		how, _, _ := strings.Cut(death.Reason, ";")
		e.found.signed(roleOf(death.Daemon)+" died", violation{at: death.At, minion: death.Minion, cause: "died"}, "%s died: %s", death.Daemon, how)
	}
	for i := range e.losses {
		e.judgeLoss(&e.losses[i])
	}
	for _, t := range e.tracebacks {
		e.judgeTraceback(t)
	}
	for _, entry := range e.errors {
		e.judgeError(entry)
	}
}

// disturbed reports whether any fault may still be felt at a moment.
func (e *healthExam) disturbed(at time.Duration) bool {
	for _, fault := range e.faults {
		if fault.touches(span{at - faultLingers, at}) {
			return true
		}
	}
	return false
}

func (e *healthExam) judgeError(entry *event.Logged) {
	headline, _, _ := strings.Cut(entry.Text, "\n")
	switch {
	case e.disturbed(entry.At):
		e.found.excuse("a fault may be why a daemon logged an error")
	case timedOut.MatchString(headline):
		// A busy machine causes these, and other checks judge what came of the request.
		e.found.excuse("a daemon logged a time-out")
	default:
		words := strings.Fields(varyingWord.ReplaceAllString(headline, "_"))
		e.found.signed(roleOf(entry.Daemon)+" logged "+strings.Join(words[:min(len(words), wordsInSignature)], " "),
			violation{at: entry.At, minion: entry.Minion, cause: "error"}, "%s logged an error: %s", entry.Daemon, shortened(headline))
	}
}

// afflicted reports whether a fault of one of those kinds had hold of a daemon at a moment.
func (e *healthExam) afflicted(daemon event.Subject, at time.Duration, kinds ...string) bool {
	for _, fault := range e.faults {
		if slices.Contains(kinds, fault.kind) && fault.hit[daemon] && fault.touches(span{at - damageLasts, at}) {
			return true
		}
	}
	return false
}

func (e *healthExam) judgeLoss(p *lostProcess) {
	d, upkeep := p.daemon, e.facts.layout.Upkeep
	life, renews := map[string]time.Duration{"Maintenance": upkeep.MaintenanceLife, "FileserverUpdate": upkeep.FileserverLife}[p.kind]
	kill := slices.IndexFunc(e.kills, func(kill *event.Hindered) bool {
		return d.role == history.RoleMaster && kill.Master == d.Master && p.ended.touches(span{kill.At - kill.Held - time.Second, kill.At})
	})
	switch {
	case kill >= 0 && (p.kind == "MWorker" || p.kind == unnamed):
		e.kills = slices.Delete(e.kills, kill, kill+1)
		e.found.excuse("a fault killed the worker")
	case renews && (p.ended.to-p.born >= cmp.Or(life, time.Hour) || e.afflicted(d.Subject, p.ended.to, "clock")):
		e.found.excuse("the process made way for a new one, as it is set to")
	case e.afflicted(d.Subject, p.ended.to, "limit", "broken-stderr"):
		e.found.excuse("a process ended while a fault had hold of its daemon")
	default:
		e.found.signed(roleOf(d.name)+" lost "+p.kind, violation{at: cmp.Or(p.ended.from, p.ended.to), minion: d.Minion, cause: "child-ended"},
			"%s lost %s (process %d), which should run for as long as it does", d.name, p.name, p.pid)
	}
}

func (e *healthExam) judgeTraceback(t raised) {
	moment, role := span{t.at, t.at}, roleOf(t.daemon)
	takenDown := func(o outage) bool {
		kind := e.fault(o.fault).kind
		return o.touches(span{t.at - time.Second, t.at}) &&
			((kind == "master-down" && role == "master" && o.master == t.Master) || (kind == "minion-down" && o.minions[t.Minion]))
	}
	switch {
	case raisesOnRequest.MatchString(t.frame):
		e.found.excuse("a job asked for the exception")
	case slices.ContainsFunc(e.facts.outages, takenDown), e.afflicted(t.Subject, t.at, "limit", "broken-stderr", "torn-proc-file"):
		e.found.excuse("a traceback came while a fault had hold of the daemon")
	case slices.ContainsFunc(e.damaged, moment.touches):
		e.found.excuse("a traceback followed a message that a fault had damaged")
	case role == "master" && hungUpOn.MatchString(t.exception) && t.at < cmp.Or(e.facts.phases[history.PhaseLoad], forever):
		e.found.excuse("brine hung up as it asked whether the master had started")
	case e.disturbed(t.at) && lostTouch.MatchString(t.exception):
		e.found.excuse("a fault may be why a daemon lost touch with another")
	case timedOut.MatchString(t.exception) && e.facts.stalledOut(span{t.at - requestTimeout, t.at}):
		e.found.doubt(becauseStalled)
	default:
		e.found.signed(role+" raised "+t.exception+" in "+t.frame, violation{at: t.at, minion: t.Minion, cause: "traceback"},
			"%s logged a traceback from %s: %s", t.daemon, t.frame, t.said)
	}
}
