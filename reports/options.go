package reports

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"brine/sim/history"
	"brine/sim/result"
)

func optionValue(option history.Option) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, option.Value) // It has been read as JSON.
	return compact.String()
}

// optionLines has a line for each option in force.
func optionLines(r *result.Result) (lines []string) {
	for _, option := range r.Options {
		line := option.Of + " " + option.Name + ": " + optionValue(option)
		if option.From != "" {
			line += " (" + option.From + ")"
		}
		if option.Note != "" {
			line += " " + option.Note
		}
		lines = append(lines, line)
	}
	return lines
}

// changedOptions has a note for each option of the master that two runs did not share.
func changedOptions(baseline, candidate *result.Result) (notes []string) {
	values := map[string][2][]string{}
	for side, r := range []*result.Result{baseline, candidate} {
		for _, option := range r.Options {
			both := values[option.Name]
			if option.Of == "master" {
				both[side] = append(both[side], optionValue(option))
			}
			values[option.Name] = both
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if both := values[name]; !slices.Equal(both[0], both[1]) {
			shown := func(side int) string { return cmp.Or(strings.Join(both[side], " and "), "the default") }
			notes = append(notes, "the master's "+name+": "+shown(0)+", then "+shown(1))
		}
	}
	return notes
}
