//go:build long

package swarm

import (
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
)

const everyRelease = "2016.3.1 2017.7.2 2018.3.3 3003 3004.2 3005.1 3006.9 3006.30 3007.1 3007.14 3007.17 3008.3 3008.6"

func TestSaltOfEveryReleaseHears200Minions(t *testing.T) {
	for release := range strings.FieldsSeq(everyRelease) {
		t.Run(release, func(t *testing.T) { checkSaltHears(t, salttest.StartMaster(t, release, salttest.MasterOptions{}), 200) })
	}
}

func TestSaltHearsTheSwarmOverTCP(t *testing.T) {
	for _, release := range []string{salttest.Python2, salttest.LTS, salttest.Latest} {
		t.Run(release, func(t *testing.T) {
			master := salttest.StartMaster(t, release, salttest.MasterOptions{Config: value.NewMap("transport", "tcp")})
			checkSaltHears(t, master, 20, "--transport", "tcp")
		})
	}
}

func TestSaltOfTwoReleasesAndSimulatedMinionsShareARun(t *testing.T) {
	t.Parallel()
	checkMixedRun(t, "salt", "[salt.minion", "--salt-master", salttest.LTS, "--salt-minion", salttest.Python2)
}

func TestSaltMinionsOfEveryReleaseAreMatched(t *testing.T) {
	for release := range strings.FieldsSeq(everyRelease) {
		t.Run(release, func(t *testing.T) { startPair(t, release).checkLikeness(t) })
	}
}

func TestSaltOfEveryReleaseCarriesARun(t *testing.T) {
	for release := range strings.FieldsSeq(everyRelease) {
		t.Run(release, func(t *testing.T) {
			printed := salttest.Run(t, nil, salttest.Brine(t), "run", "steady-pings", "--salt", release, "--minions", "2",
				"--set", "duration=1s", "--set", "checks=[no-lost-return, intact]", "--out", salttest.TempDir(t)+"/run")
			if printed.Code != 0 {
				t.Errorf("got %s", printed)
			}
		})
	}
}
