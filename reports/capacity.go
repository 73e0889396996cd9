package reports

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"brine/internal/py/shlex"
	"brine/sim/result"
)

// capacityView is a search in the words and tables that the terminal and the page share.
type capacityView struct {
	*result.Capacity
	Headline string
	// Sweep has no rows unless there are settings to compare.
	Sweep    table
	Searches []searchView
}

type searchView struct {
	Settings, Finding string
	Tone              result.Verdict
	Details           []string
	// Trials are in the order of their loads, as are the rows of Curve.
	Trials       []result.Trial
	Curve, Costs table
	Plots        []loadPlot
}

func viewCapacity(c *result.Capacity) capacityView {
	view := capacityView{Capacity: c, Headline: "Capacity of " + targetName(c.Target, c.Repeat.Quirks) + " under " + c.Scenario}
	for _, a := range c.Answers {
		trials := slices.SortedStableFunc(slices.Values(a.Trials), func(a, b result.Trial) int { return cmp.Compare(a.Load, b.Load) })
		s := searchView{
			Settings: strings.Join(a.Settings, " "), Details: answerDetails(a, c.Unit), Trials: trials,
			Curve: curveTable(trials, c.Unit), Costs: costTable(a.Costs), Plots: loadPlots(trials, a.Holds, c.Unit),
		}
		s.Tone, s.Finding = answerFinding(a, c.Unit)
		view.Searches = append(view.Searches, s)
	}
	if len(c.Answers) > 1 {
		view.Sweep = sweepTable(c)
	}
	return view
}

// amount drops the error that arithmetic leaves in the last digits of a rate.
func amount(load float64) string { return humanize.Commaf(math.Round(load*1e6) / 1e6) }

func answerFinding(a result.Answer, unit string) (result.Verdict, string) {
	switch {
	case a.Limit == result.LimitMaster && a.Holds == 0:
		return result.Fail, fmt.Sprintf("no load holds, down to %s %s", amount(a.Breaks), unit)
	case a.Limit == result.LimitMaster:
		return result.Pass, amount(a.Holds) + " " + unit
	case a.Holds == 0:
		return result.Inconclusive, "no answer"
	case a.Limit == result.LimitRange:
		return result.Pass, "at least " + amount(a.Holds) + " " + unit
	}
	return result.Inconclusive, "at least " + amount(a.Holds) + " " + unit
}

func answerDetails(a result.Answer, unit string) []string {
	var details []string
	add := func(format string, args ...any) { details = append(details, fmt.Sprintf(format, args...)) }
	if a.Holds > 0 && a.Breaks > 0 {
		add("The checks hold at %s and fail at %s.", amount(a.Holds), amount(a.Breaks))
	}
	ceiling := cmp.Or(a.Ceiling(), &result.Trial{})
	reasons := strings.Join(ceiling.Reasons, "; ")
	switch a.Limit {
	case result.LimitMaster:
		add("Failed first: %s.", reasons)
	case result.LimitGenerator:
		add("This is not the master's limit: the run at %s did not pass (%s), but the generator may be why.", amount(ceiling.Load), reasons)
	case result.LimitUndecided:
		add("This is not the master's limit: the run at %s did not pass (%s), but proved nothing against the master.", amount(ceiling.Load), reasons)
	case result.LimitRange:
		add("This is not the master's limit: no greater load was allowed.")
	case result.LimitTime:
		add("The search was stopped before its end.")
	}
	if a.Saturated != nil {
		add("Saturated first, at %s: %s.", amount(ceiling.Load), a.Saturated.Text)
	}
	if a.Projected > 0 {
		add("A projection, not a measurement: the master's mean CPU would fill the machine at about %s %s, and checks may fail well before.", amount(a.Projected), unit)
	}
	return details
}

// worstP99 is that of the slowest workload, in milliseconds.
func worstP99(trial result.Trial) (p99 float64) {
	for _, w := range trial.Workloads {
		p99 = max(p99, w.Latency.P99)
	}
	return p99
}

func curveTable(trials []result.Trial, unit string) table {
	t := table{}
	t.add(unit, "verdict", "worst p99", "master cores", "generator cores", "master memory")
	for _, trial := range trials {
		row := []string{amount(trial.Load), "not run", "-", "-", "-", "-"}
		if trial.Verdict != "" {
			row[1], row[2], row[4] = string(trial.Verdict), millis(worstP99(trial)), fmt.Sprintf("%.2f", trial.GeneratorCores)
		}
		if trial.MasterMemoryBytes > 0 {
			row[3], row[5] = fmt.Sprintf("%.2f", trial.MasterCores), size(trial.MasterMemoryBytes)
		}
		t.add(row...)
	}
	return t
}

func costTable(costs []result.RequestCost) table {
	t := table{Labels: 1}
	for i, cost := range costs {
		if i == 0 {
			t.add("request", "master's CPU", "measured over")
		}
		if cost.Problem != "" {
			t.add(cost.Kind, "not measured", cost.Problem)
		} else {
			t.add(cost.Kind, millis(cost.CPUMS), count(cost.Requests))
		}
	}
	return t
}

func sweepTable(c *result.Capacity) table {
	t := table{Labels: 4}
	t.add("setting", "answer", "fails at", "saturated first")
	for _, a := range c.Answers {
		_, finding := answerFinding(a, c.Unit)
		row := []string{strings.Join(a.Settings, " "), finding, "-", "-"}
		if a.Breaks > 0 {
			row[2] = amount(a.Breaks)
		}
		if a.Saturated != nil {
			row[3] = string(a.Saturated.Resource)
		}
		t.add(row...)
	}
	return t
}

// CapacityText writes what a search found, in colour if out is a terminal and NO_COLOR is not set.
func CapacityText(out io.Writer, c *result.Capacity) error {
	view, s := viewCapacity(c), &screen{ink: inkFor(out)}
	s.line(0, bold, view.Headline)
	s.table(2, view.Sweep)
	for _, search := range view.Searches {
		s.line(0, "", "")
		s.line(0, verdictStyle(search.Tone), strings.TrimPrefix(search.Settings+": "+search.Finding, ": "))
		for _, detail := range search.Details {
			s.line(2, "", detail)
		}
		s.line(0, "", "")
		textCurve(s, search)
		if len(search.Costs.Rows) > 0 {
			s.line(0, "", "")
			s.table(2, search.Costs)
		}
	}
	s.heading("Caveats")
	for _, caveat := range c.Caveats {
		s.line(2, "", caveat.Text)
	}
	s.heading("Repeat with")
	s.line(2, "", shlex.Join(c.Repeat.Command))
	return s.writeTo(out)
}

// textCurve draws each run's p99 as a bar beside its row.
func textCurve(s *screen, search searchView) {
	const width = 20
	longest := math.SmallestNonzeroFloat64
	for _, trial := range search.Trials {
		longest = max(longest, worstP99(trial))
	}
	rows := search.Curve.aligned()
	s.line(2, faint, rows[0]+"  p99")
	for i, trial := range search.Trials {
		s.line(2, "", rows[i+1]+"  "+strings.Repeat("█", int(math.Ceil(worstP99(trial)/longest*width))))
	}
}

// SaveCapacity writes capacity.json and the page index.html into the folder of a search.
func SaveCapacity(dir string, c *result.Capacity) error {
	return errors.Join(
		saveFile(filepath.Join(dir, "capacity.json"), func(out io.Writer) error { return writeJSON(out, c) }),
		saveFile(filepath.Join(dir, "index.html"), func(out io.Writer) error { return renderPage(out, "capacity.html", "", viewCapacity(c)) }))
}
