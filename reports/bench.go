package reports

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/py/shlex"
	"brine/sim/result"
)

// benchView is a comparison of costs in the words and tables that all its formats share.
type benchView struct {
	*result.Bench
	Headline string
	// Facts are lines that say what was compared, and how to read the table.
	Facts     []string
	Table     table
	Explained []explanation
}

type explanation struct {
	Title string
	// Grew has no rows if no function did.
	Grew   table
	Flames []flame
}

const noneGrew = "No function grew by more than chance would explain."

func viewBench(b *result.Bench) benchView {
	view := benchView{Bench: b, Headline: benchHeadline(b), Table: table{Labels: 2}, Facts: []string{
		"Base: " + benchSide(b.Base), "Head: " + benchSide(b.Head),
		fmt.Sprintf("%s in %s, on %s. The intervals allow for the number of figures, at %.0f%% confidence.", plural(b.Sittings, "sitting"), seconds(b.Seconds), plural(b.Repeat.Cores, "core"), 100*b.Confidence),
	}}
	view.Table.add("figure", "finding", "base", "head", "change", "interval", "tolerance")
	for _, f := range b.Figures {
		view.Table.add(f.Name, loud(string(f.Finding)), figureValue(f, f.Base), figureValue(f, f.Head), signedPercent(f.Change), interval(f), fmt.Sprintf("%.3g%%", 100*f.Tolerance))
	}
	for _, diff := range b.Profiles {
		view.Explained = append(view.Explained, explain(diff))
	}
	return view
}

func benchHeadline(b *result.Bench) string {
	names := map[result.Finding][]string{}
	for _, f := range b.Figures {
		names[f.Finding] = append(names[f.Finding], f.Name)
	}
	switch {
	case len(names[result.Regression]) > 0:
		return "the head costs more: " + strings.Join(names[result.Regression], ", ")
	case len(b.Problems) > 0:
		return "the comparison ended early"
	case b.Verdict == result.Pass:
		return "the head costs no more than the base, within the tolerances"
	}
	return fmt.Sprintf("%s of %s undecided; raise --budget or the tolerance", count(len(names[result.Undecided])), plural(len(b.Figures), "figure"))
}

func benchSide(side result.BenchSide) string {
	return fmt.Sprintf("%s (%s)", side.Name, targetName(side.Target, nil))
}

func figureValue(f result.Figure, value float64) string {
	switch {
	case f.Rounds == 0:
		return "-"
	case f.Unit == "bytes":
		return size(int64(value))
	case f.Unit == "share":
		return fmt.Sprintf("%.1f%%", 100*value)
	}
	return fineMillis(value)
}

func fineMillis(value float64) string {
	if value < 100 {
		return fmt.Sprintf("%.2f ms", value)
	}
	return millis(value)
}

func signedPercent(share float64) string { return fmt.Sprintf("%+.1f%%", 100*share) }

func interval(f result.Figure) string {
	if f.Interval == nil {
		return "-"
	}
	return signedPercent(f.Interval[0]) + " to " + signedPercent(f.Interval[1])
}

func explain(diff result.ProfileDiff) explanation {
	e, stacks := explanation{Title: "What grew in " + diff.Figure, Grew: table{Labels: 1}}, flames{}
	if diff.Waiting {
		e.Title += ", with the time spent waiting"
	}
	for i, f := range diff.Grew {
		if i == 0 {
			e.Grew.add("function with its calls, roughly, for each request", "base", "head")
		}
		e.Grew.add(f.Function, fineMillis(f.BaseMS), fineMillis(f.HeadMS))
	}
	for role, costs := range diff.Stacks {
		for _, stack := range costs {
			stacks.add(role, stack)
		}
	}
	e.Flames = stacks.graphs(true)
	return e
}

// BenchText writes a comparison of costs, in colour if out is a terminal and NO_COLOR is not set.
func BenchText(out io.Writer, b *result.Bench) error {
	view, s := viewBench(b), &screen{ink: inkFor(out)}
	s.labelled(0, verdictStyle(b.Verdict), verdictWord(b.Verdict), view.Headline)
	for _, line := range slices.Concat(b.Problems, view.Facts, b.Notes) {
		s.line(2, "", line)
	}
	s.line(0, "", "")
	s.table(2, view.Table)
	for _, e := range view.Explained {
		s.heading(e.Title)
		if s.table(2, e.Grew); len(e.Grew.Rows) == 0 {
			s.line(2, "", noneGrew)
		}
	}
	s.heading("Repeat with")
	s.line(2, "", shlex.Join(b.Repeat.Command))
	return s.writeTo(out)
}

func (view benchView) markdown(out io.Writer) error {
	m := &markdown{}
	m.paragraph("## " + verdictWord(view.Verdict) + ": " + inline(view.Headline))
	for _, line := range slices.Concat(view.Problems, view.Facts, view.Notes) {
		m.paragraph(inline(line))
	}
	m.table(view.Table)
	for _, e := range view.Explained {
		m.paragraph("### " + inline(e.Title))
		if m.table(e.Grew); len(e.Grew.Rows) == 0 {
			m.paragraph(noneGrew)
		}
	}
	m.code(shlex.Join(view.Repeat.Command))
	return m.writeTo(out)
}

func (view benchView) junit(out io.Writer) error {
	suite, verdict := newJUnitSuite("bench", view.Seconds), result.Pass
	if len(view.Problems) > 0 {
		verdict = view.Verdict
	}
	suite.add("comparison", view.Seconds, verdict, view.Headline, slices.Concat(view.Problems, view.Facts, view.Notes))
	verdicts := map[result.Finding]result.Verdict{result.Regression: result.Fail, result.Undecided: result.Inconclusive, result.Better: result.Pass, result.WithinTolerance: result.Pass}
	for _, f := range view.Figures {
		var details []string
		if i := slices.IndexFunc(view.Profiles, func(diff result.ProfileDiff) bool { return diff.Figure == f.Name }); i >= 0 {
			details = view.Explained[i].Grew.aligned()
		}
		suite.add(f.Name, 0, verdicts[f.Finding], fmt.Sprintf("%s: %s (%s)", f.Finding, signedPercent(f.Change), interval(f)), details)
	}
	return suite.write(out)
}

// SaveBench writes bench.json, junit.xml, summary.md and the page index.html into the folder of a comparison.
func SaveBench(dir string, b *result.Bench) error {
	view := viewBench(b)
	return errors.Join(os.MkdirAll(dir, 0o755),
		saveFile(filepath.Join(dir, "bench.json"), func(out io.Writer) error { return writeJSON(out, b) }),
		saveFile(filepath.Join(dir, "junit.xml"), view.junit),
		saveFile(filepath.Join(dir, "summary.md"), view.markdown),
		saveFile(filepath.Join(dir, "index.html"), func(out io.Writer) error { return renderPage(out, "bench.html", "", view) }))
}
