package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/kljensen/snowball/english"

	"brine/ci"
	"brine/internal/exit"
	"brine/internal/salt/realsalt"
	"brine/internal/suggest"
	"brine/scenarios"
	"brine/sim"
)

// nearestShown is how many scenarios a search by symptom gives.
const nearestShown = 5

// entry is a scenario of the catalogue, with what the built-in suites know of it.
type entry struct {
	*scenarios.Scenario
	failsOn, passesOn []string
}

func readCatalogue() (entries []entry, _ error) {
	var cases []scenarios.Case
	for _, name := range []string{"regression", "field-bugs"} {
		suite, err := ci.Load(name, ci.Filter{})
		if err != nil {
			return nil, err
		}
		cases = append(cases, suite.Cases...)
	}
	for _, name := range scenarios.Catalogue() {
		scenario, err := scenarios.Load(name, sim.Kinds())
		if err != nil {
			return nil, err
		}
		e := entry{Scenario: scenario}
		for _, c := range cases {
			switch {
			case c.Scenario != name || c.Salt == "":
			case len(c.Fails) > 0:
				e.failsOn = append(e.failsOn, c.Salt)
			case len(c.Set) == 0: // One with changes is a control.
				e.passesOn = append(e.passesOn, c.Salt)
			}
		}
		e.failsOn, e.passesOn = slices.Compact(slices.Sorted(slices.Values(e.failsOn))), slices.Compact(slices.Sorted(slices.Values(e.passesOn)))
		entries = append(entries, e)
	}
	return entries, nil
}

func (e entry) print(out io.Writer) {
	fmt.Fprintf(out, "%s\n  %s\n", e.Name, oneLine(cmp.Or(e.Symptom, e.Summary)))
	var known []string
	if len(e.failsOn) > 0 {
		known = append(known, "Fails on "+strings.Join(e.failsOn, ", ")+".")
	}
	if len(e.passesOn) > 0 {
		known = append(known, "Passes on "+strings.Join(e.passesOn, ", ")+".")
	}
	if len(known) > 0 {
		fmt.Fprintf(out, "  %s\n", strings.Join(known, " "))
	}
}

// scenarioQuery finds scenarios. An empty field asks for nothing.
type scenarioQuery struct{ symptom, check, release string }

func (q scenarioQuery) print(out io.Writer) error {
	entries, err := readCatalogue()
	if err = cmp.Or(err, q.validate()); err != nil {
		return err
	}
	scores := nearness(q.symptom, entries)
	entries = slices.DeleteFunc(entries, func(e entry) bool { return !q.admits(e) || (q.symptom != "" && scores[e.Name] == 0) })
	if len(entries) == 0 {
		if near := suggest.Nearest(q.symptom, slices.Concat(listSections, explainable())); near != "" {
			return exit.Badf("no scenario matches; did you mean %q?", near)
		}
		return exit.Badf("no scenario matches; brine list scenarios shows them all, and brine init reproduce starts one of your own")
	}
	if q.symptom != "" {
		slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
		entries = entries[:min(len(entries), nearestShown)]
	}
	for _, e := range entries {
		e.print(out)
	}
	return nil
}

func (q scenarioQuery) validate() error {
	var checks []string
	for _, kind := range sim.Kinds().Checks {
		checks = append(checks, kind.Name)
	}
	if q.check != "" && !slices.Contains(checks, q.check) {
		return exit.Badf("--check: %s", suggest.Unknown("check", q.check, checks))
	}
	if _, err := realsalt.ParseRelease(q.release); q.release != "" && err != nil && !regexp.MustCompile(`^\d{4}(\.\d+)?$`).MatchString(q.release) {
		return exit.Badf("--salt: %w", err)
	}
	return nil
}

// admits goes by the series, since few of a series' releases have been tried, but leaves out what is known to pass on the very one.
func (q scenarioQuery) admits(e entry) bool {
	series := func(release string) string { return release[:min(len(release), len("3006"))] }
	release := strings.TrimPrefix(q.release, "v")
	return (q.check == "" || slices.ContainsFunc(e.Checks, func(c scenarios.Check) bool { return c.Name == q.check })) &&
		(release == "" || !slices.Contains(e.passesOn, release) && slices.ContainsFunc(e.failsOn, func(known string) bool { return series(known) == series(release) }))
}

var wordPattern = regexp.MustCompile(`[\pL\d]+`)

func stemsOf(text string) (stems []string) {
	for _, word := range wordPattern.FindAllString(strings.ToLower(text), -1) {
		if !english.IsStopWord(word) {
			stems = append(stems, english.Stem(word, false))
		}
	}
	return stems
}

// nearness weighs each word by how few scenarios have it, and doubly in a symptom.
func nearness(words string, entries []entry) map[string]float64 {
	scores := map[string]float64{}
	for _, stem := range slices.Compact(slices.Sorted(slices.Values(stemsOf(words)))) {
		weights := map[string]float64{}
		for _, e := range entries {
			if slices.Contains(stemsOf(e.Symptom), stem) {
				weights[e.Name] = 2
			} else if slices.Contains(stemsOf(e.Name+" "+e.Summary+" "+e.Source[strings.LastIndex(e.Source, "/")+1:]), stem) {
				weights[e.Name] = 1
			}
		}
		for name, weight := range weights {
			scores[name] += weight * math.Log(1+float64(len(entries))/float64(len(weights)))
		}
	}
	return scores
}
