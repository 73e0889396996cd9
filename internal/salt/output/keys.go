package output

import (
	"slices"
	"strings"

	"brine/internal/py/value"
)

type keySection struct {
	title             string
	titleColor, color color
}

// formatKeys prints salt-key's listing: key folders that hold a list of ids or
// a map from id to text. It reports false for any other data.
func formatKeys(data any, colors palette) (string, bool) {
	sections := map[string]keySection{
		"local":            {"Local Keys:", lightMagenta, magenta},
		"minions":          {"Accepted Keys:", lightGreen, green},
		"minions_denied":   {"Denied Keys:", lightMagenta, magenta},
		"minions_pre":      {"Unaccepted Keys:", lightRed, red},
		"minions_rejected": {"Rejected Keys:", lightBlue, blue},
	}
	folders, ok := data.(*value.Map)
	var lines []string
	for _, folder := range slices.Sorted(slices.Values(folders.Names())) {
		section, known := sections[folder]
		if !known {
			return "", false
		}
		lines = append(lines, colors.paint(section.titleColor, section.title))
		for _, id := range slices.Sorted(slices.Values(folders.Strings(folder))) {
			lines = append(lines, colors.paint(section.color, id))
		}
		details := folders.Map(folder)
		for _, id := range sortedKeys(details) {
			lines = append(lines, colors.paint(section.color, value.Str(id)+":  "+value.Str(details.Get(id))))
		}
	}
	return strings.Join(lines, "\n"), ok
}
