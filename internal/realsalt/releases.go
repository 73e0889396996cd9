package realsalt

import "slices"

// Releases lists, oldest first, the releases of the series that have ended, and the first of each other series.
func Releases() []string {
	var releases []Release
	for series, last := range lastPatches() {
		release, _ := leadingRelease(series)
		for ; release.Patch <= max(last, 0); release.Patch++ {
			releases = append(releases, release)
		}
	}
	slices.SortFunc(releases, Release.Compare)
	names := make([]string, len(releases))
	for i, release := range releases {
		names[i] = release.String()
	}
	return names
}
