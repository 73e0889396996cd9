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

// Between lists, oldest first, two releases and those known to lie between them.
func Between(first, last Release) []Release {
	patches := lastPatches()
	// The newest that are known of the series that still get releases.
	patches["3006"], patches["3007"], patches["3008"] = 30, 17, 7
	patches[last.series()] = last.Patch
	releases := []Release{first}
	for series, newest := range patches {
		release, _ := leadingRelease(series)
		for ; release.Patch <= newest; release.Patch++ {
			if release.Compare(first) > 0 && release.Compare(last) <= 0 {
				releases = append(releases, release)
			}
		}
	}
	slices.SortFunc(releases, Release.Compare)
	return releases
}

// NamesFolder reports whether Open could take name only for a folder.
func NamesFolder(name string) bool {
	_, err := ParseRelease(name)
	return name != "" && err != nil
}
