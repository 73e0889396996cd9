package reports

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"brine/internal/exit"
	"brine/internal/suggest"
	"brine/sim/result"
)

// ComparisonFormats lists the formats that Comparison.Write knows.
func ComparisonFormats() []string { return []string{"text", "json", "markdown"} }

// Write writes the comparison in a format.
func (c *Comparison) Write(out io.Writer, format string) error {
	switch strings.ToLower(format) {
	case "text":
		return c.text(out)
	case "json":
		return writeJSON(out, c)
	case "markdown", "md":
		return c.markdown(out)
	}
	return exit.Badf("%s", suggest.Unknown("format", format, ComparisonFormats()))
}

func (c *Comparison) conclusion() (word, text string) {
	tolerance := fmt.Sprintf("a tolerance of %.4g%%", 100*c.Tolerance)
	switch {
	case c.Verdict == result.Fail:
		return "FAIL", plural(c.regressions(), "regression") + ", at " + tolerance
	case c.Verdict == result.Pass:
		return "PASS", "no regression, at " + tolerance
	case len(c.Obstacles) > 0:
		return "INCONCLUSIVE", "the runs are not comparable"
	case c.undecided():
		return "INCONCLUSIVE", "these runs cannot hold every figure to " + tolerance + "; repeat each side three times, or use brine bench"
	}
	return "INCONCLUSIVE", "a check has no verdict on one side"
}

func (c *Comparison) checkTable() table {
	t := table{Labels: 4}
	t.add("check", "baseline", "candidate", "finding")
	for _, check := range c.Checks {
		t.add(check.Name, cmp.Or(string(check.Baseline), "-"), cmp.Or(string(check.Candidate), "-"), loud(check.Finding))
	}
	return t
}

func (c *Comparison) figureTable() table {
	t := table{Labels: 1}
	t.add("figure", "baseline", "candidate", "change", "finding")
	for _, figure := range c.Figures {
		m, before, after := measure{unit: figure.Unit}, figure.Baseline.Value, figure.Candidate.Value
		change := "-"
		if before > 0 && after != before {
			change = fmt.Sprintf("%+.0f%%", 100*(after/before-1))
		}
		t.add(figure.Name, m.format(before), m.format(after), change, loud(figure.Finding))
	}
	return t
}

func loud(finding string) string {
	if finding == regression {
		return strings.ToUpper(finding)
	}
	return finding
}

func (c *Comparison) text(out io.Writer) error {
	s := &screen{ink: inkFor(out)}
	word, conclusion := c.conclusion()
	s.labelled(0, verdictStyle(c.Verdict), word, conclusion)
	s.labelled(2, "", "baseline ", c.Baseline)
	s.labelled(2, "", "candidate", c.Candidate)
	list := func(title string, items []string) {
		if len(items) > 0 {
			s.heading(title)
			s.line(2, "", strings.Join(items, "\n"))
		}
	}
	list("Not comparable", c.Obstacles)
	list("Differences and limits", c.Notes)
	s.heading("Checks")
	s.table(2, c.checkTable())
	if len(c.Figures) > 0 {
		s.heading("Figures")
		s.table(2, c.figureTable())
	}
	return s.writeTo(out)
}

func (c *Comparison) markdown(out io.Writer) error {
	m := &markdown{}
	word, conclusion := c.conclusion()
	m.paragraph("## " + word + ": " + conclusion)
	m.paragraph("- Baseline: " + inline(c.Baseline) + "\n- Candidate: " + inline(c.Candidate))
	list := func(title string, items []string) {
		if len(items) > 0 {
			m.paragraph("### " + title)
			m.code(items...)
		}
	}
	list("Not comparable", c.Obstacles)
	list("Differences and limits", c.Notes)
	m.table(c.checkTable())
	if len(c.Figures) > 0 {
		m.table(c.figureTable())
	}
	return m.writeTo(out)
}
