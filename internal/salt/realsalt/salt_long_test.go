//go:build long

package realsalt_test

import (
	"os"
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
)

// TestSaltRecipesWork runs each release's master, minion and API on the base configuration.
// Other tests cover the usual releases; BRINE_TEST_RELEASES="2016.3.1 3003" tries any list.
func TestSaltRecipesWork(t *testing.T) {
	t.Parallel()
	releases := strings.Fields(os.Getenv("BRINE_TEST_RELEASES"))
	if len(releases) == 0 {
		releases = []string{salttest.LTS}
	}
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			master := salttest.StartMaster(t, release, salttest.MasterOptions{
				API:    "tornado",
				Files:  map[string]string{"a/init.sls": "{{ pillar['word'] }}: test.succeed_without_changes"},
				Pillar: map[string]string{"top.sls": "base: {'*': [data]}", "data.sls": "word: pickle"},
			})
			if got := master.Install.Versions.Salt; got != release {
				t.Errorf("Salt calls itself %q", got)
			}
			minion := master.StartMinion(t, release, "web", nil)
			states := master.Salt(t, "web", "state.sls", "a").Map("web")
			if result, _ := value.Traverse(states, "test_|-pickle_|-pickle_|-succeed_without_changes:result", ":"); result != true {
				t.Errorf("state.sls gave %v", states)
			}
			t.Logf("master: %s\nminion: %s\nAPI: %s", master.Log(), minion.Log(), master.API.Log())
		})
	}
}
