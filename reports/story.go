package reports

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"brine/sim/history"
	"brine/sim/result"
)

const maxDetail = 200

// story is a violation with its timeline, as the page shows it.
type story struct {
	Text    string
	Steps   []step
	Omitted int
	// Quiet is set if no daemon logged anything around it.
	Quiet bool
}

type step struct {
	At, Gap, Stage, Detail string
	// Class is empty for a stage, or else log or fault.
	Class string
	// Left and Width place the wait before a stage on the timeline, in percent.
	Left, Width float64
}

func (l *timeline) story(faults []result.Fault) story {
	records := l.records(faults)
	s := story{Text: l.example.Text, Omitted: l.omitted, Quiet: true}
	stages := slices.DeleteFunc(slices.Clone(records), func(r history.Record) bool { return classOf(r) != "" })
	var first, previous, length time.Duration
	if len(stages) > 0 {
		first, previous, length = stages[0].At, stages[0].At, max(stages[len(stages)-1].At-stages[0].At, 1)
	}
	for _, record := range records {
		next := step{At: fmt.Sprintf("%.3f s", record.At.Seconds()), Stage: shortened(string(record.Kind), maxLabel), Detail: detailOf(record), Class: classOf(record)}
		if next.Class == "" {
			next.Left, next.Width = 100*float64(previous-first)/float64(length), 100*float64(record.At-previous)/float64(length)
			if record.At > first {
				next.Gap = "+" + millis(milliseconds(record.At-previous))
			}
			previous = record.At
		}
		s.Quiet = s.Quiet && next.Class != "log"
		s.Steps = append(s.Steps, next)
	}
	return s
}

func classOf(record history.Record) string {
	switch record.Kind {
	case history.Logged, history.Died:
		return "log"
	case history.FaultStarted, history.FaultEnded, history.FaultHit:
		return "fault"
	}
	return ""
}

func detailOf(record history.Record) string {
	if classOf(record) == "log" {
		return shortened(record.Name+": "+record.Text, maxLogText)
	}
	var parts []string
	add := func(prefix, text string) {
		if text != "" {
			parts = append(parts, prefix+text)
		}
	}
	add("", record.Name)
	add("", record.Minion)
	add("jid ", record.JID)
	if record.Master > 0 {
		add("master ", count(record.Master))
	}
	add("", string(record.Outcome))
	if record.Took > 0 && record.Kind != history.Planned {
		add("took ", millis(milliseconds(record.Took)))
	}
	if record.Kind == history.Shown {
		add("results for ", plural(len(record.Minions), "minion"))
		add("silent: ", strings.Join(record.Silent, " "))
	}
	add("", record.Text)
	return shortened(strings.Join(parts, ", "), maxDetail)
}
