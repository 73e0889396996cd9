//go:build long

package fault_test

import (
	"testing"

	"brine/internal/realsalt/salttest"
)

func TestEachFaultHitsAndHealsOverTCP(t *testing.T) {
	together(t, faultCases(), func(t *testing.T, c faultCase) { checkHitAndHealed(t, c, "master.config.transport=tcp") })
}

func TestSaltWorkersAndKeyOfOtherReleases(t *testing.T) {
	for _, release := range []string{salttest.Latest, salttest.Python2} {
		t.Run(release, func(t *testing.T) {
			checkOnSalt(t, release)
			checkOnSalt(t, release, "faults.2={kind: master-down, at: 8s}")
		})
	}
}
