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

// mostChoices is how many names a message lists.
const mostChoices = 60

// Nearest returns the known name that name is probably a slip for, or "" if none is close.
func Nearest(name string, known []string) string {
	name = strings.ToLower(name[:min(len(name), longestName)])
	// A third of the letters may be wrong, and in any name one.
	nearest, least := "", max(float64(len(name))/3, 1.5)+0.01
	var containing []string
	for _, candidate := range slices.Compact(slices.Sorted(slices.Values(known))) {
		lower := strings.ToLower(candidate)
		if d := distance(name, lower); d < least {
			nearest, least = candidate, d
		}
		if len(name) > 3 && strings.Contains(lower, name) {
			containing = append(containing, candidate)
		}
	}
	if nearest == "" && len(containing) == 1 {
		return containing[0]
	}
	return nearest
}

// Slip is Nearest where known holds only some of the right names. It allows for a slip of the fingers and no more,
// since a name that differs by a word is more likely one of the others.
func Slip(name string, known []string) string {
	if nearest := Nearest(name, known); nearest != "" && levenshtein.ComputeDistance(strings.ToLower(name[:min(len(name), longestName)]), nearest) <= 2 {
		return nearest
	}
	return ""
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
// Where no name is close, it lists them.
func Unknown(what, name string, known []string) string {
	if len(known) == 0 {
		return fmt.Sprintf("unknown %s %q; there are none", what, name)
	}
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf("unknown %s %q; did you mean %q?", what, name, nearest)
	}
	choices := slices.Compact(slices.Sorted(slices.Values(known)))
	if more := len(choices) - mostChoices; more > 0 {
		choices = append(choices[:mostChoices], fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("unknown %s %q; the choices are: %s", what, name, strings.Join(choices, ", "))
}

// Among is Unknown for a few choices, which it always lists.
func Among(what, name string, known []string) string {
	if Nearest(name, known) == "" {
		return Unknown(what, name, known)
	}
	return Unknown(what, name, known) + " The choices are: " + strings.Join(known, ", ")
}
