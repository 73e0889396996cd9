package reports

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"brine/internal/event"
	"brine/sim/result"
)

const maxDetail = 200

// story is a violation with its timeline, as the page shows it.
type story struct {
	Text, Stack string
	Steps       []step
	Omitted     int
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
	events := l.events(faults)
	s := story{Text: l.example.Text, Stack: l.example.Stack, Omitted: l.omitted, Quiet: true}
	stages := slices.DeleteFunc(slices.Clone(events), func(e event.Event) bool { return classOf(e) != "" })
	var first, previous, length time.Duration
	if len(stages) > 0 {
		first, previous, length = shownAt(stages[0]), shownAt(stages[0]), max(shownAt(stages[len(stages)-1])-shownAt(stages[0]), 1)
	}
	for _, e := range events {
		at := shownAt(e)
		next := step{At: fmt.Sprintf("%.3f s", at.Seconds()), Stage: event.Name(e), Detail: detailOf(e), Class: classOf(e)}
		if next.Class == "" {
			next.Left, next.Width = 100*float64(previous-first)/float64(length), 100*float64(at-previous)/float64(length)
			if at > first {
				next.Gap = "+" + millis(milliseconds(at-previous))
			}
			previous = at
		}
		s.Quiet = s.Quiet && next.Class != "log"
		s.Steps = append(s.Steps, next)
	}
	return s
}

func classOf(e event.Event) string {
	switch e.(type) {
	case *event.Logged, *event.Died:
		return "log"
	case *event.FaultStarted, *event.FaultEnded, *event.FaultHit:
		return "fault"
	}
	return ""
}

func detailOf(e event.Event) string {
	switch e := e.(type) {
	case *event.Logged:
		return shortened(e.Daemon+": "+e.Text, maxLogText)
	case *event.Died:
		return shortened(e.Daemon+": "+e.Reason, maxLogText)
	}
	about, master := e.About(), ""
	if about.Master > 0 {
		master = "master " + count(about.Master)
	}
	cause, details := particularsOf(e)
	parts := append([]string{cause, about.Minion, labelled("jid ", about.JID), master}, details...)
	return shortened(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", "), maxDetail)
}

// particularsOf returns the workload or fault behind an event, and what it says beyond its subject.
func particularsOf(e event.Event) (cause string, details []string) {
	switch e := e.(type) {
	case *event.Planned:
		return e.Workload, nil
	case *event.Returned:
		return "", []string{string(e.Outcome)}
	case *event.Acknowledged:
		return "", []string{string(e.Outcome), took(e.Wait), e.Error}
	case *event.OnBus:
		return "", []string{string(e.Outcome), e.Reason}
	case *event.Shown:
		return "", []string{string(e.Outcome), "results for " + plural(len(e.Answered), "minion"), labelled("silent: ", strings.Join(e.Silent, " ")), e.Error}
	case *event.Done:
		return e.Workload, []string{string(e.Outcome), took(e.Latency), e.Error}
	case *event.SignedIn:
		return "", []string{string(e.Outcome), e.Error}
	case *event.MinionDown:
		return "", []string{e.Reason}
	case *event.Undecodable:
		return "", []string{e.Error}
	case *event.Probed:
		return "", []string{string(e.Outcome), took(e.Wait)}
	case *event.FaultStarted:
		return e.Fault, nil
	case *event.FaultEnded:
		return e.Fault, nil
	case *event.FaultHit:
		return e.Fault, []string{string(e.Effect), took(e.Hold), e.Detail}
	case *event.Hindered:
		return e.Fault, []string{string(e.Effect), took(e.Held), string(e.Request)}
	}
	return "", nil
}

func took(d time.Duration) string {
	if d <= 0 {
		return ""
	}
	return "took " + millis(milliseconds(d))
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}
