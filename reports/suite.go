package reports

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/host/atomicfile"
	"brine/internal/py/shlex"
	"brine/sim/result"
)

// Status says how a run, case or suite compares with what was expected of it.
type Status string

// The statuses. A suite is green if some cases are AsExpected and the rest are LeftOut.
const (
	AsExpected Status = "ok"
	// Broken is the failure of a check that was not expected to fail.
	Broken Status = "broken"
	// NotShown is a known bug that did not show, as when it has been fixed.
	NotShown  Status = "not-shown"
	NotRun    Status = "not-run"
	Undecided Status = "inconclusive"
	// LeftOut is a case whose target is too old to have what it tests.
	LeftOut Status = "left-out"
)

// Suite is the outcome of a suite.
type Suite struct {
	Name, Summary string
	Cases         []Case
}

// Case is the outcome of one case of a suite.
type Case struct {
	Name     string    `json:"name"`
	Expected string    `json:"expected"`
	Status   Status    `json:"status"`
	Finding  string    `json:"finding"`
	Runs     []CaseRun `json:"runs"`
}

// CaseRun is one attempt or repeat of a case.
type CaseRun struct {
	// Dir is the run's folder, relative to the suite's.
	Dir     string  `json:"dir"`
	Seconds float64 `json:"seconds"`
	Status  Status  `json:"status"`
	Finding string  `json:"finding"`
	// Problem says why the run gave no verdict.
	Problem string `json:"problem,omitempty"`
	// Result is nil if the run wrote none.
	Result *result.Result `json:"result,omitempty"`
}

// Status is the gravest status of the cases.
func (s *Suite) Status() Status {
	for _, status := range []Status{Broken, NotShown, NotRun} {
		if slices.ContainsFunc(s.Cases, func(c Case) bool { return c.Status == status }) {
			return status
		}
	}
	if s.count(AsExpected) == 0 || s.count(AsExpected)+s.count(LeftOut) < len(s.Cases) {
		return Undecided
	}
	return AsExpected
}

// verdict gives a status the colour of the nearest verdict.
func (s Status) verdict() result.Verdict {
	switch s {
	case AsExpected:
		return result.Pass
	case Broken, NotShown:
		return result.Fail
	}
	return result.Inconclusive
}

func (s Status) word() string { return strings.ToUpper(strings.ReplaceAll(string(s), "-", " ")) }

func (s *Suite) count(status Status) (cases int) {
	for _, c := range s.Cases {
		if c.Status == status {
			cases++
		}
	}
	return cases
}

func (s *Suite) headline() string {
	text := fmt.Sprintf("%s: %s of %s as expected", s.Name, count(s.count(AsExpected)), plural(len(s.Cases)-s.count(LeftOut), "case"))
	if s.count(LeftOut) > 0 {
		text += fmt.Sprintf(", and %s left out", count(s.count(LeftOut)))
	}
	return text
}

func (c Case) seconds() float64 {
	total := 0.0
	for _, run := range c.Runs {
		total += run.Seconds
	}
	return total
}

// telling returns the run that best explains a case's status.
func (c Case) telling() (CaseRun, bool) {
	i := slices.IndexFunc(c.Runs, func(run CaseRun) bool { return run.Status == c.Status })
	if i < 0 {
		return CaseRun{}, false
	}
	return c.Runs[i], true
}

// target names what the case really ran on.
func (c Case) target() string {
	for _, run := range c.Runs {
		if run.Result != nil {
			return targetName(run.Result.Target, run.Result.Repeat.Quirks)
		}
	}
	return "-"
}

// worthEvidence is true of a case that is not green, or is so in spite of something.
func (c Case) worthEvidence() bool {
	run, _ := c.telling()
	return c.Status != AsExpected || (run.Result != nil && (len(run.Result.AlsoSeen) > 0 ||
		slices.ContainsFunc(run.Result.Checks, func(check result.Check) bool { return len(check.Allowed) > 0 })))
}

// evidence is enough of the telling run to see what happened, and how to run it again.
func (c Case) evidence() []string {
	run, ok := c.telling()
	if !ok {
		return nil
	}
	var lines []string
	if run.Problem != "" {
		lines = append(lines, run.Problem)
	}
	if run.Result == nil {
		return lines
	}
	lines = append(lines, run.Result.Doubts...)
	for _, check := range run.Result.Checks {
		if check.Verdict != result.Pass || len(check.Allowed) > 0 {
			lines = append(lines, verdictWord(check.Verdict)+" "+checkName(check)+": "+checkFinding(check))
			for _, detail := range checkDetails(check, shownExamples) {
				lines = append(lines, "  "+detail)
			}
		}
	}
	lines = append(lines, alsoSeen(run.Result)...)
	return append(lines, "repeat with: "+shlex.Join(run.Result.Repeat.Command))
}

// Text writes a line for each case, and the evidence of those that had trouble.
func (s *Suite) Text(out io.Writer) error {
	page := &screen{ink: inkFor(out)}
	page.labelled(0, verdictStyle(s.Status().verdict()), s.Status().word(), s.headline())
	findings, width := table{Labels: 2}, 0
	for _, c := range s.Cases {
		findings.add(c.Name, c.Finding)
		width = max(width, len(c.Status))
	}
	for i, finding := range findings.aligned() {
		c := s.Cases[i]
		page.labelled(2, verdictStyle(c.Status.verdict()), fmt.Sprintf("%-*s", width, c.Status.word()), finding)
		if c.worthEvidence() {
			for _, line := range c.evidence() {
				page.line(width+6, "", line)
			}
		}
	}
	return page.writeTo(out)
}

// Save writes junit.xml, summary.md and index.html into the suite's folder.
func (s *Suite) Save(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return errors.Join(
		saveFile(filepath.Join(dir, "junit.xml"), s.junit),
		saveFile(filepath.Join(dir, "summary.md"), s.markdown),
		saveFile(filepath.Join(dir, "index.html"), s.html),
	)
}

func saveFile(path string, write func(io.Writer) error) error {
	var data bytes.Buffer
	if err := write(&data); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return atomicfile.Write(path, data.Bytes(), 0o644)
}
