package output

import (
	"fmt"
	"strconv"
	"strings"
)

type tally struct {
	succeeded, failed, notRun, changed int
	milliseconds                       float64
}

func count(states []stateResult) tally {
	var t tally
	for _, s := range states {
		switch {
		case s.failed():
			t.failed++
		case s.notRun():
			t.notRun++
		default:
			t.succeeded++
		}
		if s.changed() {
			t.changed++
		}
		t.milliseconds += number(s.Get("duration"))
	}
	return t
}

func (r *hostReport) addSummary(host string, states []stateResult) {
	t := count(states)
	width := len("Succeeded: ")
	if len(states) > 0 {
		width += len(strconv.Itoa(max(t.succeeded, t.failed, t.notRun, r.warned)))
	}
	rule := strings.Repeat("-", width)
	row := func(label string, n int) string { return fmt.Sprintf("%s: %*d", label, width-len(label)-2, n) }

	r.line("", cyan, "\nSummary for "+host+"\n"+rule)
	r.lines = append(r.lines, r.colors.paint(green, row("Succeeded", t.succeeded+t.notRun))+r.changeNote(t))
	failedColor := cyan
	if t.failed > 0 {
		failedColor = red
	}
	r.line("", failedColor, row("Failed", t.failed))
	if r.warned > 0 {
		r.line("", lightRed, row("Warnings", r.warned))
	}
	r.line("", cyan, fmt.Sprintf("%s\nTotal states run: %*d", rule, width-7, len(states)))
	total, unit := t.milliseconds, "ms"
	if total > 999 {
		total, unit = total/1000, "s"
	}
	r.line("", cyan, fmt.Sprintf("Total run time: %*.3f %s", width-5, total, unit))
}

func (r *hostReport) changeNote(t tally) string {
	var notes []string
	if t.notRun > 0 {
		notes = append(notes, r.colors.paint(lightYellow, fmt.Sprintf("unchanged=%d", t.notRun)))
	}
	if t.changed > 0 {
		notes = append(notes, r.colors.paint(green, fmt.Sprintf("changed=%d", t.changed)))
	}
	if len(notes) == 0 {
		return ""
	}
	return " (" + strings.Join(notes, ", ") + ")"
}
