package reports

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"brine/internal/py/shlex"
	"brine/internal/safetext"
	"brine/sim/result"
)

// markdown builds a page in GitHub's dialect. Outside text goes into code
// spans and blocks, the only places where no link, mention or emoji is made of it.
type markdown struct{ strings.Builder }

var (
	backticks = regexp.MustCompile("`+")
	// harmless matches figures and brine's own words, which read better outside a code span.
	harmless = regexp.MustCompile(`^(-|[+-]?[A-Za-z0-9]([A-Za-z0-9 ,;()%/-]|[.:] |\.[0-9]|\.$)*)$`)
)

// fence returns a run of backticks that text cannot close.
func fence(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func inline(text string) string {
	if text = safetext.Line(text); text == "" || harmless.MatchString(text) {
		return text
	}
	ticks := fence(text, 1)
	return ticks + " " + text + " " + ticks
}

func (m *markdown) paragraph(markup string) { m.WriteString(markup + "\n\n") }

func (m *markdown) code(texts ...string) {
	text := block(texts...)
	ticks := fence(text, 3)
	m.paragraph(ticks + "text\n" + text + "\n" + ticks)
}

func (m *markdown) table(t table) {
	for n, row := range t.Rows {
		for _, cell := range row {
			// Dialects disagree on how a backslash before a bar is read, so a bar is spelt out.
			m.WriteString("| " + inline(strings.ReplaceAll(cell, "|", `\x7c`)) + " ")
		}
		m.WriteString("|\n")
		if n == 0 {
			m.WriteString(strings.Repeat("|:--", t.Labels) + strings.Repeat("|--:", len(row)-t.Labels) + "|\n")
		}
	}
	m.WriteString("\n")
}

func (m *markdown) writeTo(out io.Writer) error {
	_, err := io.WriteString(out, m.String())
	return err
}

func writeMarkdown(out io.Writer, r *result.Result) error {
	m := &markdown{}
	m.paragraph("## " + inline(verdictWord(r.Verdict)) + ": " + inline(headline(r)))
	if r.Summary != "" {
		m.paragraph("**Promise:** " + inline(r.Summary))
	}
	m.paragraph(runFacts(r) + ".")
	if len(r.Doubts) > 0 {
		m.paragraph("### Doubts")
		m.code(append(slices.Clone(r.Doubts), r.Error)...)
	}
	checks := table{Labels: 3}
	checks.add("verdict", "check", "finding")
	for _, c := range r.Checks {
		checks.add(verdictWord(c.Verdict), checkName(c), checkFinding(c))
	}
	m.table(checks)
	for _, c := range r.Checks {
		if details := checkDetails(c, len(c.Examples)); len(details) > 0 {
			m.paragraph("### " + inline(checkName(c)))
			m.code(details...)
		}
	}
	if len(r.AlsoSeen) > 0 {
		m.paragraph("### " + alsoSeenHeading)
		m.code(alsoSeen(r)...)
	}
	if len(r.Workloads) > 0 {
		m.paragraph("### Workloads")
		m.table(workloadTable(r))
	}
	if len(r.Caveats) > 0 {
		m.paragraph("### Caveats")
		m.code(caveatLines(r)...)
	}
	for _, t := range requestTables(r, summaryShares) {
		m.paragraph("### Requests by " + t.Rows[0][0])
		m.table(t)
	}
	for _, fault := range r.Faults {
		m.paragraph("### Fault " + inline(faultFacts(fault)))
		if fault.StartSeconds > 0 && len(fault.Windows) > 0 {
			m.table(windowTable(fault))
		}
	}
	for _, t := range profileTables(r.Profile, summaryFunctions) {
		m.table(t)
	}
	if len(r.Options) > 0 {
		m.paragraph("### Options")
		m.code(optionLines(r)...)
	}
	m.paragraph("### Cost")
	m.paragraph("- Master: " + usage(r.Master) + "\n- Generator: " + generatorCost(r.Generator))
	m.paragraph("### Repeat with")
	m.code(shlex.Join(r.Repeat.Command))
	return m.writeTo(out)
}

func (s *Suite) markdown(out io.Writer) error {
	m := &markdown{}
	m.paragraph("## " + s.Status().word() + ": " + inline(s.headline()))
	cases := table{Labels: 5}
	cases.add("status", "case", "target", "expected", "outcome", "time")
	for _, c := range s.Cases {
		cases.add(c.Status.word(), c.Name, c.target(), c.Expected, c.Finding, seconds(c.seconds()))
	}
	m.table(cases)
	for _, c := range s.Cases {
		if evidence := c.evidence(); c.worthEvidence() && len(evidence) > 0 {
			m.paragraph("### " + inline(c.Name))
			m.code(evidence...)
		}
	}
	return m.writeTo(out)
}
