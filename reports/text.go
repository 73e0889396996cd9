package reports

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"brine/internal/py/shlex"
	"brine/sim/result"
)

// shownExamples is how many of a check's violations a summary spells out.
const shownExamples = 3

const alsoSeenHeading = "Also seen, with no part in the verdict"

// Text writes the summary of a run, in colour if out is a terminal and NO_COLOR is not set.
func Text(out io.Writer, r *result.Result) error {
	s := &screen{ink: inkFor(out)}
	s.labelled(0, verdictStyle(r.Verdict), verdictWord(r.Verdict), headline(r))
	if r.Summary != "" {
		s.line(2, "", r.Summary)
	}
	s.line(2, faint, runFacts(r))
	if len(r.Doubts) > 0 {
		s.heading("Doubts")
		for _, doubt := range r.Doubts {
			s.line(2, "", doubt)
		}
	}
	if r.Error != "" {
		s.heading("Error")
		s.line(2, "", r.Error)
	}
	textChecks(s, r.Checks)
	if len(r.AlsoSeen) > 0 {
		s.heading(alsoSeenHeading)
	}
	for _, c := range r.AlsoSeen {
		s.line(2, "", checkName(c)+": "+checkFinding(c))
		for _, detail := range checkDetails(c, shownExamples) {
			s.line(4, "", detail)
		}
	}
	if len(r.Caveats) > 0 {
		s.heading("Caveats")
	}
	for _, line := range caveatLines(r) {
		s.line(2, "", line)
	}
	textLoad(s, r)
	for _, t := range requestTables(r, summaryShares) {
		s.heading("Requests by " + t.Rows[0][0])
		s.table(2, t)
	}
	textProfile(s, r.Profile)
	if len(r.Options) > 0 {
		s.heading("Options")
	}
	for _, line := range optionLines(r) {
		s.line(2, "", line)
	}
	s.heading("Cost")
	s.labelled(2, "", "master   ", usage(r.Master))
	s.labelled(2, "", "generator", generatorCost(r.Generator))
	s.heading("Repeat with")
	s.line(2, "", shlex.Join(r.Repeat.Command))
	return s.writeTo(out)
}

func textChecks(s *screen, checks []result.Check) {
	s.heading("Checks")
	findings, width := table{Labels: 2}, 0
	for _, c := range checks {
		findings.add(checkName(c), checkFinding(c))
		width = max(width, len(c.Verdict))
	}
	for i, finding := range findings.aligned() {
		c := checks[i]
		s.labelled(2, verdictStyle(c.Verdict), fmt.Sprintf("%-*s", width, verdictWord(c.Verdict)), finding)
		for _, detail := range checkDetails(c, shownExamples) {
			s.line(width+6, "", detail)
		}
	}
}

// checkDetails lists a check's causes, notes and first examples.
func checkDetails(c result.Check, examples int) []string {
	var details []string
	if len(c.Causes) > 0 {
		details = append(details, "causes: "+causes(c))
	}
	details = slices.Concat(details, signatures(c), c.Notes)
	shown := c.Examples[:min(examples, len(c.Examples))]
	for _, example := range shown {
		details = append(details, example.Text)
	}
	if more := c.Violations - int64(len(shown)); more > 0 && len(shown) > 0 {
		details = append(details, "and "+count(more)+" more")
	}
	if i := slices.IndexFunc(c.Examples, func(e result.Example) bool { return e.Stack != "" }); i >= 0 {
		details = append(details, strings.Split(fmt.Sprintf("in the violation at %s, %s", seconds(c.Examples[i].AtSeconds), c.Examples[i].Stack), "\n")...)
	}
	return details
}

// alsoSeen words what the history proves beyond the run's own checks.
func alsoSeen(r *result.Result) (lines []string) {
	for _, c := range r.AlsoSeen {
		lines = append(lines, "also seen by "+checkName(c)+": "+checkFinding(c))
		for _, detail := range checkDetails(c, shownExamples) {
			lines = append(lines, "  "+detail)
		}
	}
	return lines
}

// signatures has a line for each that says more than its check and cause do.
func signatures(c result.Check) (lines []string) {
	for _, signature := range slices.Sorted(maps.Keys(c.Signatures)) {
		if !strings.HasPrefix(signature, c.Name+" ") {
			lines = append(lines, count(c.Signatures[signature])+" with the signature: "+signature)
		}
	}
	return lines
}

func textLoad(s *screen, r *result.Result) {
	if len(r.Workloads) > 0 {
		s.heading("Workloads")
		s.table(2, workloadTable(r))
	}
	for _, w := range r.Workloads {
		if w.FirstError != "" {
			s.line(2, "", "first error of "+w.Name+": "+w.FirstError)
		}
	}
	if len(r.Faults) > 0 {
		s.heading("Faults")
	}
	for _, fault := range r.Faults {
		s.line(2, "", faultFacts(fault))
		if fault.StartSeconds > 0 && len(fault.Windows) > 0 {
			s.table(4, windowTable(fault))
		}
	}
}
