package reports

import (
	"fmt"
	"slices"
	"strings"

	"brine/sim/result"
)

// opening says in plain sentences what was tested, what came of it, and what to do next.
func opening(r *result.Result) []string {
	return []string{whatWasTested(r), whatCameOfIt(r), whatNext(r)}
}

// inWords lists the first few of some names.
func inWords(names []string) string {
	const shown = 4
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > shown+1 {
		names = append(names[:shown], count(len(names)-shown)+" more")
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

func whatWasTested(r *result.Result) string {
	var sent int64
	var workloads, faults []string
	for _, w := range r.Workloads {
		sent, workloads = sent+w.OK+w.Failed, append(workloads, w.Name)
	}
	for _, f := range r.Faults {
		if f.Hits > 0 {
			faults = append(faults, f.Kind)
		}
	}
	text := fmt.Sprintf("brine ran %s against %s", plural(r.Minions.Ready, "minion"), targetName(r.Target, r.Repeat.Quirks))
	if sent > 0 {
		text += fmt.Sprintf(", and sent %s (%s)", plural(sent, "request"), inWords(workloads))
	}
	if len(faults) == 0 {
		return text + ". No fault was injected."
	}
	return text + ". Meanwhile it injected " + inWords(faults) + "."
}

func checksWith(r *result.Result, verdict result.Verdict) (checks []result.Check, names []string) {
	for _, c := range r.Checks {
		if c.Verdict == verdict {
			checks, names = append(checks, c), append(names, c.Name)
		}
	}
	return checks, names
}

func whatCameOfIt(r *result.Result) string {
	failed, failedNames := checksWith(r, result.Fail)
	open, openNames := checksWith(r, result.Inconclusive)
	_, held := checksWith(r, result.Pass)
	var text string
	switch {
	case len(failed) > 0 && len(failed[0].Examples) > 0:
		first, _, _ := strings.Cut(failed[0].Examples[0].Text, "\n")
		text = fmt.Sprintf("It broke %s. For example, %s.", inWords(failedNames), strings.TrimSuffix(first, "."))
	case len(failed) > 0:
		text = fmt.Sprintf("It broke %s.", inWords(failedNames))
	case r.Verdict == result.Pass:
		text = fmt.Sprintf("Every check held: %s.", inWords(held))
	case len(r.Doubts) > 0:
		text = fmt.Sprintf("No check failed, but the run proves nothing: %s.", strings.TrimSuffix(r.Doubts[0], "."))
	case len(open) > 0:
		text = fmt.Sprintf("No check failed, but %s could not decide.", inWords(openNames))
	default:
		text = "No check had anything to examine."
	}
	if slices.ContainsFunc(r.AlsoSeen, func(c result.Check) bool { return c.Violations > 0 }) {
		text += " Something that the scenario does not check went wrong too, and is under “Also seen”."
	}
	return text
}

func whatNext(r *result.Result) string {
	switch {
	case r.Verdict == result.Fail:
		return "Next, read the timeline of a violation below. To cut the scenario down to what it takes, give this run's folder to brine shrink."
	case r.Verdict == result.Inconclusive:
		return "Next, read the doubts and the checks' notes below, which give the reasons. Mend what they name, and run it again."
	case r.Target.Kind == "builtin" && r.Target.MinionVersion == "":
		return "This says nothing yet about Salt itself. Next, run it again with --salt and a release or checkout."
	}
	return "That holds for this load and these faults. To look further, try another --seed, more --minions, or brine explore."
}
