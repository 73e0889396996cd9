package ci

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"brine/reports"
	"brine/scenarios"
	"brine/sim/result"
)

func expectation(c scenarios.Case) string {
	if c.Expect != string(result.Fail) {
		return c.Expect
	}
	text := "fail " + strings.Join(c.Fails, ", ")
	if len(c.Causes) > 0 {
		text += " (" + strings.Join(c.Causes, ", ") + ")"
	}
	return text
}

// assess sets one run's result against what its case expects.
func assess(c scenarios.Case, r *result.Result) (reports.Status, string) {
	var failed, others []string
	for _, check := range r.Checks {
		if check.Verdict != result.Fail {
			continue
		}
		failed = append(failed, check.Name)
		if !slices.Contains(c.Fails, check.Name) && !slices.Contains(c.MayFail, check.Name) {
			others = append(others, check.Name)
		}
	}
	switch trouble := otherTrouble(c, r); {
	case len(others) > 0 && c.Expect == string(result.Fail):
		return reports.Broken, "failed otherwise, on " + strings.Join(others, ", ") + "; if that comes with the bug, add allow: " + trouble
	case trouble != "" && c.Expect == string(result.Fail):
		return reports.Broken, "had other trouble; if that comes with the bug, add allow: " + trouble
	case len(others) > 0:
		return reports.Broken, "failed " + strings.Join(others, ", ")
	case r.Error != "":
		return reports.NotRun, "could not run"
	case !r.Complete:
		return reports.Undecided, "was cut short"
	case r.Verdict == result.Fail:
		return assessKnownBug(c, r, failed)
	case r.Verdict == result.Inconclusive && c.Expect == string(r.Verdict):
		return reports.AsExpected, "was inconclusive as expected"
	case r.Verdict == result.Inconclusive:
		return reports.Undecided, "was inconclusive"
	case c.Expect == string(result.Pass):
		return reports.AsExpected, "passed"
	}
	return reports.NotShown, "passed, though it should " + strings.Replace(expectation(c), "inconclusive", "be inconclusive", 1)
}

// otherTrouble lists, as a suite file would, the signatures of the violations that a case does not account for.
func otherTrouble(c scenarios.Case, r *result.Result) string {
	var quoted []string
	for _, check := range slices.Concat(r.Checks, r.AlsoSeen) {
		if !slices.Contains(c.Fails, check.Name) && !slices.Contains(c.MayFail, check.Name) {
			for _, signature := range slices.Sorted(maps.Keys(check.Signatures)) {
				quoted = append(quoted, strconv.Quote(signature))
			}
		}
	}
	if len(quoted) == 0 {
		return ""
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func assessKnownBug(c scenarios.Case, r *result.Result, failed []string) (reports.Status, string) {
	var missing []string
	for _, name := range c.Fails {
		if !slices.Contains(failed, name) {
			missing = append(missing, name)
		}
	}
	for _, cause := range c.Causes {
		if !slices.ContainsFunc(r.Checks, func(check result.Check) bool { return slices.Contains(c.Fails, check.Name) && check.Causes[cause] > 0 }) {
			missing = append(missing, "the cause "+cause)
		}
	}
	if len(missing) > 0 {
		return reports.NotShown, fmt.Sprintf("failed %s, but without %s", strings.Join(failed, ", "), strings.Join(missing, ", "))
	}
	return reports.AsExpected, "failed as expected"
}

// worthAnotherAttempt is true if the known bug did not show, and nothing else went wrong that a new run would hide.
func worthAnotherAttempt(status reports.Status) bool {
	return status == reports.NotShown || status == reports.Undecided
}

// conclude gives a case its status, from runs of which need must be as expected.
func conclude(outcome *reports.Case, need int) {
	by := map[reports.Status][]reports.CaseRun{}
	for _, run := range outcome.Runs {
		by[run.Status] = append(by[run.Status], run)
	}
	good := by[reports.AsExpected]
	switch {
	case len(by[reports.Broken]) > 0:
		outcome.Status = reports.Broken
	case len(by[reports.NotRun]) > 0 || len(outcome.Runs) == 0:
		outcome.Status = reports.NotRun
	case len(good) >= need:
		outcome.Status = reports.AsExpected
	case len(by[reports.NotShown]) > 0:
		outcome.Status = reports.NotShown
	default:
		outcome.Status = reports.Undecided
	}
	outcome.Finding = tally(outcome.Runs)
}

// tally words what the runs did, such as "failed as expected in 9 of 10; was inconclusive in 1 of 10".
func tally(runs []reports.CaseRun) string {
	switch len(runs) {
	case 0:
		return "was not run"
	case 1:
		return runs[0].Finding
	}
	var findings []string
	counts := map[string]int{}
	for _, run := range runs {
		if counts[run.Finding]++; counts[run.Finding] > 1 {
			continue
		}
		if run.Status == reports.AsExpected {
			findings = slices.Insert(findings, 0, run.Finding)
		} else {
			findings = append(findings, run.Finding)
		}
	}
	for i, finding := range findings {
		findings[i] = fmt.Sprintf("%s in %d of %d", finding, counts[finding], len(runs))
	}
	return strings.Join(findings, "; ")
}
