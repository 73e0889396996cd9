// Package check judges a history. A check sees the layout of the run and its
// events, and nothing else: no scenario name, quirk or Salt version.
package check

import (
	"time"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/result"
)

// Kinds lists every check. A new one is a file and a line here.
func Kinds() []scenarios.Kind {
	return []scenarios.Kind{
		kind("all", "Every check that the workloads, faults and target give something to examine, except those that need a threshold.", all{}),
		kind("healthy", "No daemon or lasting child of one dies, is replaced or logs a traceback, unless a fault explains it.", healthy{}),
		kind("unique-jid", "No two submissions share a jid.", uniqueJID{}),
		kind("run-once", "One submission runs at most once on each minion, under whatever jids.", runOnce{}),
		kind("intact", "Every publish, return, file and pillar decodes and matches its checksum, and no daemon logs a decode error.", intact{}),
		kind("no-starvation", "No request waits past a limit, outside an outage that a fault made.", noStarvation{Limit: time.Second}),
		kind("no-lost-return", "Every live target of an accepted job runs it, and its return reaches the bus.", noLostReturn{}),
		kind("return-once", "The bus carries one return event for each jid and minion.", returnOnce{}),
		kind("honest-answer", "No answer to a caller is contradicted by the history.", honestAnswer{}),
		kind("no-stuck-minion", "Soon after the last fault every minion answers, and no real one spins.", noStuckMinion{CPU: 0.25}),
		kind("concurrency-cap", "A minion never runs more jobs at once than process_count_max.", concurrencyCap{}),
		kind("bounded", "Daemons level off, no process keeps memory, descriptors or work for each request, and the job cache keeps to its retention.", bounded{Growth: 0.1, Leak: 2 << 10}),
		kind("auth-budget", "A minion signs in only a few times for each rotation or restart.", authBudget{Max: 3}),
		kind("terminates", "Every call of Salt's own commands and API ends.", terminates{}),
		kind("no-lost-event", "Every numbered event that a master took reaches its bus.", noLostEvent{}),
		kind("agreement", "All masters hold the same keys and mine, and the peers of a cluster the same shared key.", agreement{}),
		kind("react-once", "Each event of a reaction workload gets its reaction, once.", reactOnce{}),
		kind("step-order", "The steps of an orchestration run once each, and each after all returns of the one before.", compared{}),
		kind("presence", "A master's list of present minions has those that are connected, and no others.", presence{}),
		kind("right-targets", "A job runs on the minions that its target means, and on no other.", compared{}),
		kind("right-result", "A function gets the arguments that were sent, and its return and status come back as they were.", compared{}),
		kind("right-events", "Jobs, runners, keys and minions bring their events, each once and with the right content.", compared{}),
		kind("find-job", "A minion says whether it is running a job, and callers wait for one that is.", compared{}),
		kind("job-cache", "The job cache has each job and each return, as the bus had them.", compared{}),
		kind("batch-size", "A batch runs once on each minion, and on no more at a time than its size.", compared{}),
		kind("on-schedule", "A scheduled job runs as often as it should, with its arguments, until it is removed.", compared{}),
		kind("right-access", "Only an accepted key signs in and reads jobs, and only the right credentials publish.", compared{}),
		kind("right-pillar", "Each minion gets its own pillar, whole, and afresh after a change.", compared{}),
		kind("right-files", "The master serves its files whole and afresh after a change, and nothing else.", compared{}),
		kind("right-mine", "The mine gives the latest data of the minions asked for, to those that may have it.", compared{}),
		kind("latency", "A workload's latency, from the planned send, meets thresholds.", latency{}),
		kind("error-rate", "No more than a share of a workload's submissions fail.", errorRate{Max: 0.01}),
		kind("event-count", "The bus carries as many events with a tag as you say.", eventCount{Max: -1}),
		kind("command", "A command of your own reads the history and answers in JSON.", Command{Timeout: 5 * time.Minute}),
	}
}

func kind[T check](name, summary string, defaults T) scenarios.Kind {
	return scenarios.Kind{Name: name, Summary: summary, New: func() any {
		options := defaults
		return &options
	}}
}

// check is a check's options. It starts an examination that writes to found.
type check interface {
	start(facts *facts, found *finding) examination
}

// examination is a check at work. Either function may be nil.
type examination struct {
	// unit names what is examined, in the plural.
	unit string
	// observe sees each event once the facts include it. The submission is the event's, or nil.
	observe func(e event.Event, s *submission)
	// finish runs after the last event.
	finish func()
}

// on makes the observer of a check that looks at one type of event.
func on[E event.Event](see func(E, *submission)) func(event.Event, *submission) {
	return func(e event.Event, s *submission) {
		if wanted, ok := e.(E); ok {
			see(wanted, s)
		}
	}
}

// Needs is what checks ask of a run beyond its workloads.
type Needs struct {
	// ProbeFor is how long after the last fault to keep pinging the minions that have not answered.
	ProbeFor time.Duration
	// Patience is the least that brine's own callers should wait by default, so that no threshold goes untested.
	Patience time.Duration
	// SlowAfter, unless 0, is the wait after which a check would like to know what the workers are doing.
	SlowAfter time.Duration
	// Inventory asks for each master's keys and mine at the end.
	Inventory bool
	// Samples is set if a check examines the processes of daemons.
	Samples bool
	// Watch is set if a check examines their logs too.
	Watch bool
	// Executions is set if a check needs to know when real minions start and end jobs.
	Executions bool
	// Presence and Counted are events of Salt's to record.
	Presence bool
	Counted  []Counted
}

// NeedsOf collects the needs of the checks.
func NeedsOf(checks []scenarios.Check) Needs {
	var needs Needs
	for _, c := range checks {
		if needy, ok := c.Options.(interface{ need(*Needs) }); ok {
			needy.need(&needs)
		}
	}
	return needs
}

// Panel runs several checks over one pass of a history.
type Panel struct {
	facts        *facts
	examinations []examination
	findings     []*finding
}

// NewPanel starts the checks, whose options must have come from Kinds.
func NewPanel(layout history.Layout, checks []scenarios.Check) *Panel {
	p := &Panel{facts: newFacts(layout)}
	for _, c := range Expand(checks, layout) {
		p.add(c, &finding{optional: !isListed(checks, c.Name) && !isCompared(layout, c.Name)})
	}
	return p
}

func (p *Panel) add(c scenarios.Check, found *finding) {
	found.Name = c.Name
	if c.Allow != nil {
		found.allow(*c.Allow)
	}
	p.findings = append(p.findings, found)
	p.examinations = append(p.examinations, c.Options.(check).start(p.facts, found))
}

// Observe takes the next event.
func (p *Panel) Observe(next event.Event) {
	if comparison, ok := next.(*event.Compared); ok {
		for _, found := range p.findings {
			if found.Name == comparison.Check {
				p.facts.judgeComparison(found, comparison)
			}
		}
		return
	}
	s := p.facts.observe(next)
	for _, e := range p.examinations {
		if e.observe != nil {
			e.observe(next, s)
		}
	}
	p.facts.release(next, s)
}

// Finish ends the pass. It returns each check's finding, and what else keeps the run from passing.
func (p *Panel) Finish() (checks []result.Check, doubts []string) {
	p.facts.settle()
	for i, e := range p.examinations {
		if e.finish != nil {
			e.finish()
		}
		if found := p.findings[i]; !found.unasked && (!found.optional || found.Examined+found.Violations+found.Undecided > 0) {
			checks = append(checks, found.conclude(e.unit))
		}
	}
	return checks, p.facts.doubts()
}
