package check

import (
	"errors"
	"fmt"

	"brine/internal/event"
	"brine/internal/salt/match"
	"brine/scenarios"
	"brine/sim/history"
)

// Counted is the events that a check counts, and the fewest that it wants.
type Counted struct {
	Tag, Function string
	Least         int
}

type eventCount struct {
	Tag      string `yaml:"tag" required:"" doc:"A glob for the tags of the events to count, from the start of the load."`
	Function string `yaml:"function" doc:"Counts only those whose fun matches this glob."`
	Min      int    `yaml:"min" min:"0" doc:"The fewest there may be. The drain waits for them."`
	Max      int    `yaml:"max" min:"-1" doc:"The most there may be. With -1, any number."`
}

func (c eventCount) Validate(*scenarios.Scenario) error {
	if c.Max < 0 && c.Min < 1 || c.Max >= 0 && c.Min > c.Max {
		return errors.New("give a min above 0, a max, or both with min no greater")
	}
	return nil
}

func (c eventCount) need(needs *Needs) {
	needs.Counted = append(needs.Counted, Counted{c.Tag, c.Function, c.Min})
}

func (c eventCount) start(facts *facts, found *finding) examination {
	count, watched, what := 0, false, c.Tag
	if c.Function != "" {
		what += " of " + c.Function
	}
	return examination{
		unit: "counts",
		observe: func(e event.Event, _ *submission) {
			if heard, ok := e.(*event.Heard); ok && match.Glob(c.Tag, heard.Tag) && (c.Function == "" || match.Glob(c.Function, heard.Function)) {
				count++
			} else if began, ok := e.(*event.Counting); ok {
				watched = watched || (began.Tag == c.Tag && began.Function == c.Function)
			}
		},
		finish: func() {
			at := violation{at: facts.watchEnd()}
			switch signature := fmt.Sprintf("%s %s", found.Name, c.Tag); {
			case !watched:
				found.doubt("the run did not record those events")
			case c.Max >= 0 && count > c.Max:
				found.Examined, at.cause = 1, "too-many"
				found.signed(signature+" too-many", at, "the bus had carried %d events %s, and the most allowed is %d", count, what, c.Max)
			case !facts.complete:
				found.doubt(becauseIncomplete)
			case count >= c.Min:
				found.Examined = 1
				found.note("%d events %s", count, what)
			case facts.waitedOut(facts.phases[history.PhaseDrain]) != "":
				found.doubt(facts.waitedOut(facts.phases[history.PhaseDrain]))
			default:
				found.Examined, at.cause = 1, "too-few"
				found.signed(signature+" too-few", at, "the bus had carried %d events %s, and the fewest allowed is %d", count, what, c.Min)
			}
		},
	}
}
