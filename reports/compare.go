package reports

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"brine/internal/py/value"
	"brine/scenarios"
	"brine/sim/result"
)

// Tolerance says how much worse a figure may get before that is a regression.
type Tolerance struct {
	// Share is of the baseline's figure: 0.2 allows 20%.
	Share float64
	// Latency is the difference below which latencies count as the same.
	Latency time.Duration
}

// Comparison sets a candidate beside a baseline. Its JSON form is that of "brine compare --format json".
type Comparison struct {
	// Verdict is Fail for a regression, and Inconclusive if the runs are not comparable.
	Verdict   result.Verdict `json:"verdict"`
	Baseline  string         `json:"baseline"`
	Candidate string         `json:"candidate"`
	Tolerance float64        `json:"tolerance"`
	// Obstacles say why the runs are not comparable, and Notes how else they differ.
	Obstacles []string       `json:"obstacles"`
	Notes     []string       `json:"notes"`
	Checks    []checkChange  `json:"checks"`
	Figures   []figureChange `json:"figures"`
}

type checkChange struct {
	Name      string         `json:"name"`
	Baseline  result.Verdict `json:"baseline"`
	Candidate result.Verdict `json:"candidate"`
	Finding   string         `json:"finding"`
}

type figureChange struct {
	Name      string   `json:"name"`
	Unit      string   `json:"unit"`
	Baseline  estimate `json:"baseline"`
	Candidate estimate `json:"candidate"`
	Finding   string   `json:"finding"`
}

// The findings about a check or a figure.
const (
	regression      = "regression"
	better          = "better"
	same            = "same"
	withinNoise     = "within noise"
	withinTolerance = "within tolerance"
	undecided       = "undecided"
	notJudged       = "not judged"
)

// Compare sets two sides against each other, each one run or several repeats.
func Compare(baseline, candidate []Run, tolerance Tolerance) (*Comparison, error) {
	if len(baseline) == 0 || len(candidate) == 0 {
		return nil, errors.New("each side of a comparison needs a run")
	}
	c := &Comparison{
		Baseline: sideName(baseline), Candidate: sideName(candidate), Tolerance: tolerance.Share,
		Obstacles: []string{}, Notes: differences(baseline[0], candidate[0]), Checks: []checkChange{}, Figures: []figureChange{},
	}
	for _, run := range slices.Concat(baseline, candidate) {
		c.Obstacles = append(c.Obstacles, obstacles(baseline[0], run)...)
	}
	before, err := pooled(baseline, milliseconds(tolerance.Latency))
	if err != nil {
		return nil, err
	}
	after, err := pooled(candidate, milliseconds(tolerance.Latency))
	if err != nil {
		return nil, err
	}
	c.compareChecks(verdicts(baseline), verdicts(candidate))
	c.compareFigures(before, after, min(len(baseline), len(candidate)) < enoughRuns)
	switch {
	case c.regressions() > 0:
		c.Verdict = result.Fail
	case len(c.Obstacles) > 0 || c.undecided() || slices.ContainsFunc(c.Checks, func(check checkChange) bool { return check.Finding == notJudged }):
		c.Verdict = result.Inconclusive
	default:
		c.Verdict = result.Pass
	}
	return c, nil
}

func sideName(runs []Run) string {
	r := runs[0].Result
	if len(runs) > 1 {
		return fmt.Sprintf("%s, %d runs in %s", headline(r), len(runs), filepath.Dir(runs[0].Dir))
	}
	return fmt.Sprintf("%s, %s, in %s", headline(r), verdictWord(r.Verdict), runs[0].Dir)
}

// obstacles lists what keeps a run from being set beside the first.
func obstacles(first, run Run) []string {
	var found []string
	add := func(differs bool, format string, args ...any) {
		if differs {
			found = append(found, run.Dir+": "+fmt.Sprintf(format, args...))
		}
	}
	for _, doubt := range run.Result.Doubts {
		add(true, "%s", doubt)
	}
	a, b := first.Scenario, run.Scenario
	add(a.Duration != b.Duration, "the load lasts %v, against %v", b.Duration, a.Duration)
	add(!slices.EqualFunc(a.Minions, b.Minions, sameGroup), "the minions are not the same in groups, numbers or behaviour")
	add(!reflect.DeepEqual(a.Workloads, b.Workloads), "the workloads are not the same")
	add(!reflect.DeepEqual(a.Faults, b.Faults), "the faults are not the same")
	cores, otherCores := first.Result.Repeat.Cores, run.Result.Repeat.Cores
	add(cores != otherCores, "the machine had %s, against %d", plural(otherCores, "core"), cores)
	return found
}

// sameGroup leaves out the minions' options, which are among the things that a comparison is for.
func sameGroup(a, b scenarios.Group) bool {
	a.Config, b.Config = nil, nil
	return reflect.DeepEqual(a, b)
}

func differences(baseline, candidate Run) []string {
	notes := []string{}
	add := func(what string, a, b any) {
		if a != b {
			notes = append(notes, fmt.Sprintf("%s: %v, then %v", what, a, b))
		}
	}
	a, b := baseline.Scenario, candidate.Scenario
	add("masters", a.Master.Count, b.Master.Count)
	add("API", a.Master.API, b.Master.API)
	if len(baseline.Result.Options) > 0 && len(candidate.Result.Options) > 0 {
		notes = append(notes, changedOptions(baseline.Result, candidate.Result)...)
	} else { // An earlier release may have saved one of them.
		add("master options", options(a.Master.Config), options(b.Master.Config))
	}
	for i := range min(len(a.Minions), len(b.Minions)) {
		add("options of "+a.Minions[i].Name, options(a.Minions[i].Config), options(b.Minions[i].Config))
	}
	add("seed", baseline.Result.Seed, candidate.Result.Seed)
	add("brine", baseline.Result.Repeat.BrineVersion, candidate.Result.Repeat.BrineVersion)
	if !maps.Equal(a.Files, b.Files) || !maps.Equal(a.Pillar, b.Pillar) {
		notes = append(notes, "the scenarios carry different state or pillar files")
	}
	return notes
}

func options(config *value.Map) string { return value.Repr(config.Copy()) }

// verdicts gives each check, by name, the worst of its verdicts.
func verdicts(runs []Run) map[string]result.Verdict {
	worst := map[string]result.Verdict{}
	for _, run := range runs {
		for _, check := range run.Result.Checks {
			if name := checkName(check); worst[name] != result.Fail && (worst[name] == "" || check.Verdict != result.Pass) {
				worst[name] = check.Verdict
			}
		}
	}
	return worst
}

func (c *Comparison) compareChecks(before, after map[string]result.Verdict) {
	either := maps.Clone(before)
	maps.Copy(either, after)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		change := checkChange{name, before[name], after[name], notJudged}
		switch {
		case len(c.Obstacles) > 0:
		case change.Baseline == result.Pass && change.Candidate == result.Fail:
			change.Finding = regression
		case change.Baseline == change.Candidate && change.Candidate != result.Inconclusive:
			change.Finding = same
		case change.Candidate == result.Pass && change.Baseline == result.Fail:
			change.Finding = better
		}
		c.Checks = append(c.Checks, change)
	}
}

func (c *Comparison) compareFigures(before, after []measure, fewRuns bool) {
	for _, m := range before {
		i := indexOfMeasure(after, m.name)
		if i < 0 {
			c.Notes = append(c.Notes, m.name+" was measured only in the baseline")
			continue
		}
		change := figureChange{m.name, m.unit, m.estimate, after[i].estimate, notJudged}
		if len(c.Obstacles) == 0 {
			change.Finding = m.against(after[i].estimate, c.Tolerance)
		}
		if m.name == masterCPU && fewRuns && change.Finding == withinNoise && c.Tolerance < runNoise && m.Value > m.floor {
			change.Finding = undecided
		}
		c.Figures = append(c.Figures, change)
	}
	if fewRuns && len(c.Obstacles) == 0 {
		c.Notes = append(c.Notes, "one run on a side cannot prove a change of less than a third in CPU, throughput or p50, of 70% in p90, or of four times in p99; brine bench can")
	}
}

func (m measure) against(candidate estimate, tolerance float64) string {
	worse := candidate.Value - m.Value
	if m.moreIsBetter {
		worse = -worse
	}
	switch overlap := candidate.Low <= m.High && m.Low <= candidate.High; {
	case worse == 0:
		return same
	case math.Abs(worse) < m.floor:
		return withinNoise
	case overlap && m.noise == runNoise && !m.sparse && worse > tolerance*m.Value:
		return undecided
	case overlap:
		return withinNoise
	case worse < 0:
		return better
	case worse <= tolerance*m.Value:
		return withinTolerance
	}
	return regression
}

func (c *Comparison) regressions() int {
	n := 0
	for _, check := range c.Checks {
		if check.Finding == regression {
			n++
		}
	}
	for _, figure := range c.Figures {
		if figure.Finding == regression {
			n++
		}
	}
	return n
}

func (c *Comparison) undecided() bool {
	return slices.ContainsFunc(c.Figures, func(figure figureChange) bool { return figure.Finding == undecided })
}
