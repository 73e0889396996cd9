// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName keeps the quadratic distance cheap on hostile input.
const longestName = 100

// Nearest returns the known name closest to name, or "" if none is known.
func Nearest(name string, known []string) string {
	name = strings.ToLower(name[:min(len(name), longestName)])
	nearest, least := "", 0
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		if distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); nearest == "" || distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Unknown words the refusal of a name, such as: unknown check "intakt"; did you mean "intact"?
func Unknown(what, name string, known []string) string {
	if len(known) == 0 {
		return fmt.Sprintf("unknown %s %q; there are none", what, name)
	}
	return fmt.Sprintf("unknown %s %q; did you mean %q?", what, name, Nearest(name, known))
}
