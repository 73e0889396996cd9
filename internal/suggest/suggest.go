// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName keeps the quadratic distance cheap on hostile input.
const longestName = 100

// Nearest returns the known name closest to name, or "" if none is known.
func Nearest(name string, known []string) string {
	name = strings.ToLower(name[:min(len(name), longestName)])
	nearest, least := "", math.Inf(1)
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		if d := distance(name, strings.ToLower(candidate)); d < least {
			nearest, least = candidate, d
		}
	}
	return nearest
}

// distance is the edit distance, made to favour the slips that people make:
// letters in the wrong order, a name cut short, and errors after the first letter.
func distance(name, candidate string) float64 {
	edits := float64(levenshtein.ComputeDistance(name, candidate))
	letters := func(text string) []byte { return slices.Sorted(slices.Values([]byte(text))) }
	if slices.Equal(letters(name), letters(candidate)) || (len(name) > 2 && strings.HasPrefix(candidate, name)) {
		edits = min(edits, 1)
	}
	if name != "" && candidate != "" && name[0] != candidate[0] {
		edits += 0.5
	}
	return edits
}

// Unknown words the refusal of a name, such as: unknown check "intakt"; did you mean "intact"?
func Unknown(what, name string, known []string) string {
	if len(known) == 0 {
		return fmt.Sprintf("unknown %s %q; there are none", what, name)
	}
	return fmt.Sprintf("unknown %s %q; did you mean %q?", what, name, Nearest(name, known))
}
