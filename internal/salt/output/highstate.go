package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"brine/internal/py/value"
)

// detailIndent is the column at which the fields of a state start.
const detailIndent = 14

// formatHighstate reports false if data is not {host: states, errors or a message}.
func formatHighstate(data any, options Options) (string, bool) {
	hosts, ok := data.(*value.Map)
	var blocks []string
	for name, answer := range hosts.Named() {
		report := hostReport{options: options, colors: palette(options.Color), color: green}
		if !report.add(name, answer) {
			return "", false
		}
		blocks = append(blocks, report.colors.paint(report.color, name+":"))
		blocks = append(blocks, report.lines...)
	}
	return strings.Join(blocks, "\n"), ok
}

type hostReport struct {
	options Options
	colors  palette
	color   color
	lines   []string
	// warned counts the states that were shown in full with warnings.
	warned int
}

func (r *hostReport) line(indent string, c color, text string) {
	r.lines = append(r.lines, indent+r.colors.paint(c, text))
}

func (r *hostReport) add(host string, answer any) bool {
	switch answer := answer.(type) {
	case string, int64, bool:
		for _, line := range value.SplitLines(value.Str(answer)) {
			r.line("", green, "    "+line)
		}
		r.color = cyan
	case []any:
		r.color = lightRed
		r.line("    ", lightRed, "Data failed to compile:")
		for _, problem := range answer {
			r.line("", lightRed, "----------\n    "+value.Str(problem))
		}
	case *value.Map:
		states, ok := statesInOrder(answer)
		for _, s := range states {
			r.addState(s)
		}
		r.addSummary(host, states)
		return ok
	default:
		return false
	}
	return true
}

// stateResult is one entry of a state run, with the parts of its key.
type stateResult struct {
	*value.Map
	id, name, function string
}

func (s stateResult) changed() bool { return s.Bool("changes") }
func (s stateResult) failed() bool  { return s.Get("result") == false }
func (s stateResult) notRun() bool  { return s.Get("result") == nil }
func (s stateResult) clean() bool   { return s.Bool("result") && !s.changed() }

func statesInOrder(answer *value.Map) ([]stateResult, bool) {
	var states []stateResult
	for key, entry := range answer.Named() {
		fields, _ := entry.(*value.Map)
		parts := strings.Split(key, "_|-")
		if len(parts) < 4 || !fields.Has("result") {
			return nil, false
		}
		states = append(states, stateResult{fields, parts[1], parts[2], parts[0] + "." + parts[len(parts)-1]})
	}
	slices.SortStableFunc(states, func(a, b stateResult) int {
		return cmp.Compare(number(a.Get("__run_num__")), number(b.Get("__run_num__")))
	})
	return states, true
}

func number(v any) float64 {
	if n, ok := v.(int64); ok {
		return float64(n)
	}
	f, _ := v.(float64)
	return f
}

func (r *hostReport) addState(s stateResult) {
	if r.options.HideClean && s.clean() {
		return
	}
	c, outcome := green, "Clean"
	switch {
	case s.failed():
		c, outcome, r.color = red, "Failed", red
	case s.notRun():
		c, outcome, r.color = lightYellow, "Differs", lightYellow
	case s.changed():
		c, outcome = cyan, "Changed"
	}
	style, byID := strings.CutSuffix(r.options.StateOutput, "_id")
	if byID {
		s.name = s.id
	}
	if style == "terse" || style == "mixed" && !s.failed() || style == "changes" && s.clean() {
		r.addTerse(s, c, outcome)
		return
	}
	r.addFull(s, c)
}

func (r *hostReport) addTerse(s stateResult, c color, outcome string) {
	text := fmt.Sprintf(" Name: %s - Function: %s - Result: %s", s.name, s.function, outcome)
	if s.Has("start_time") {
		text += fmt.Sprintf(" - Started: %s - Duration: %s ms", value.Str(s.Get("start_time")), value.Str(s.Get("duration")))
	}
	lead := " "
	if s.Has("warnings") {
		lead = r.colors.paint(lightRed, "Warnings:\n"+strings.Join(s.Strings("warnings"), "\n")) + lead
	}
	r.line(lead, c, text)
}

func (r *hostReport) addFull(s stateResult, c color) {
	margin := "\n" + strings.Repeat(" ", detailIndent)
	field := func(label, text string) { r.line("    ", c, fmt.Sprintf("%8s: %s", label, text)) }
	r.line("", c, "----------")
	field("ID", s.id)
	field("Function", s.function)
	if s.name != s.id {
		field("Name", s.name)
	}
	field("Result", value.Str(s.Get("result")))
	field("Comment", strings.ReplaceAll(strings.TrimSpace(value.Str(s.Get("comment"))), "\n", margin))
	if s.Has("start_time") {
		field("Started", value.Str(s.Get("start_time")))
		field("Duration", value.Str(s.Get("duration"))+" ms")
	}
	changes := ""
	if s.changed() {
		changes = "\n" + strings.TrimRight(formatNested(s.Get("changes"), detailIndent, r.colors, false), " \n")
	}
	r.lines = append(r.lines, r.colors.wrap(c, "     Changes:   "+changes))
	if s.Has("warnings") {
		r.warned++
		r.line("   ", lightRed, " Warnings: "+strings.Join(fill(s.Strings("warnings"), 80-detailIndent), margin))
	}
}

// fill breaks the words of texts into lines of at most width bytes.
func fill(texts []string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(strings.Join(texts, " ")) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
