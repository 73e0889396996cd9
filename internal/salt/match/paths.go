package match

import (
	"os"
	"strings"
)

// IsGlob reports whether Python would read text as a pattern.
func IsGlob(text string) bool { return strings.ContainsAny(text, "*?[") }

var literal = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

// Literal returns the pattern that matches text alone.
func Literal(text string) string { return literal.Replace(text) }

// Paths returns the existing paths that match, as Python's glob does, but sorted. Unlike
// filepath.Glob it has no escapes and no bad patterns, and a wildcard passes over hidden names.
func Paths(pattern string) []string {
	// Each path found so far ends in a slash, or is empty for the working folder.
	found := []string{""}
	for part := range strings.SplitSeq(pattern, "/") {
		var deeper []string
		for _, dir := range found {
			for _, name := range namesIn(dir, part) {
				deeper = append(deeper, dir+name+"/")
			}
		}
		found = deeper
	}
	var paths []string
	for _, path := range found {
		path = strings.TrimSuffix(path, "/")
		if _, err := os.Lstat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func namesIn(dir, pattern string) (names []string) {
	if !IsGlob(pattern) {
		return []string{pattern}
	}
	entries, _ := os.ReadDir(dir + ".")
	for _, entry := range entries {
		if name := entry.Name(); Glob(pattern, name) && (name[0] != '.' || pattern[0] == '.') {
			names = append(names, name)
		}
	}
	return names
}
