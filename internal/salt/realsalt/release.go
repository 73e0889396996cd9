package realsalt

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"brine/internal/exit"
)

// Release is a version of Salt: 2018.3.3 is {2018, 3, 3}, and 3006.9 is {3006, 0, 9}.
type Release struct {
	Major, Month, Patch int
}

// firstNumbered is the first series that was not named after its year and month.
const firstNumbered = 3000

// firstWithZero is the first series whose opening release has ".0" in its name.
const firstWithZero = 3006

func (r Release) String() string {
	if r.Major >= firstNumbered && r.Major < firstWithZero && r.Patch == 0 {
		return r.series()
	}
	return fmt.Sprintf("%s.%d", r.series(), r.Patch)
}

func (r Release) series() string {
	if r.Major >= firstNumbered {
		return strconv.Itoa(r.Major)
	}
	return fmt.Sprintf("%d.%d", r.Major, r.Month)
}

// Compare orders releases by version, as cmp.Compare does numbers.
func (r Release) Compare(other Release) int {
	return cmp.Or(cmp.Compare(r.Major, other.Major), cmp.Compare(r.Month, other.Month), cmp.Compare(r.Patch, other.Patch))
}

// AuthVersion is the version of the request protocol that the release's minions and clients send.
func (r Release) AuthVersion() int {
	switch {
	case r.Major > 3007, r.Major == 3007 && r.Patch >= 4, r.Major == 3006 && r.Patch >= 12:
		return 3
	case r.Major >= 3005, r.Major == 3004 && r.Patch >= 1, r.Major == 3003 && r.Patch >= 4, r.Major == 3002 && r.Patch >= 8:
		return 2
	}
	return 0
}

var versionPattern = regexp.MustCompile(`^v?(\d{4})(?:\.(\d{1,3}))?(?:\.(\d{1,3}))?`)

// leadingRelease reads the release at the start of a version such as "v3007.1-58-gabc123".
func leadingRelease(version string) (Release, bool) {
	parts := versionPattern.FindStringSubmatch(version)
	if parts == nil {
		return Release{}, false
	}
	var numbers [3]int
	for i, part := range parts[1:] {
		numbers[i], _ = strconv.Atoi(part)
	}
	if numbers[0] >= firstNumbered {
		return Release{Major: numbers[0], Patch: numbers[1]}, true
	}
	return Release{Major: numbers[0], Month: numbers[1], Patch: numbers[2]}, true
}

// ParseRelease reads the exact name of a release that brine can install. For the
// series that still get releases, only an install can tell whether the patch exists.
func ParseRelease(name string) (Release, error) {
	release, ok := leadingRelease(name)
	if !ok {
		return Release{}, exit.Badf("%q is neither a Salt release, such as 3008.3, nor a folder", name)
	}
	last, known := lastPatches()[release.series()]
	switch {
	case !known:
		return Release{}, exit.Badf("brine knows no Salt release %q: it installs 2016.3, 2016.11, 2017.7, 2018.3, 2019.2 and 3000 to 3008", name)
	case name != release.String() && name != "v"+release.String():
		return Release{}, exit.Badf("there is no Salt release named %q; give a full name, such as %s", name, release)
	case last != stillReleased && release.Patch > last:
		final := Release{release.Major, release.Month, last}
		return Release{}, exit.Badf("Salt %s does not exist: that series ended with %s", name, final)
	}
	return release, nil
}

const stillReleased = -1

// lastPatches gives the final patch number of each series.
func lastPatches() map[string]int {
	return map[string]int{
		"2016.3": 8, "2016.11": 10, "2017.7": 8, "2018.3": 5, "2019.2": 8,
		"3000": 9, "3001": 8, "3002": 9, "3003": 5, "3004": 2, "3005": 5,
		"3006": stillReleased, "3007": stillReleased, "3008": stillReleased,
	}
}
