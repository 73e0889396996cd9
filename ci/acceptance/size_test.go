package acceptance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/result"
)

func TestAConfigFolderAndAnInventoryGiveAPage(t *testing.T) {
	salttest.SkipIfShort(t, "it makes four runs")
	t.Parallel()
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{
		"etc/master": "worker_threads: 3\n", "etc/master.d/roots.conf": "file_roots: {base: [" + dir + "/salt]}\npillar_roots: {base: [" + dir + "/pillar]}\n",
		"salt/top.sls": "base:\n  'G@os_family:RedHat': [rpm]\n  '*': [common]\n", "salt/rpm.sls": "a: test.nop\n", "salt/common.sls": "b: test.nop\n",
		"pillar/top.sls": "base:\n  'web*': [beat]\n", "pillar/beat.sls": "schedule: {beat: {function: test.ping, seconds: 100}}\n",
		"grains.json": `{"web1.example": {"os": "Rocky"}} {"db1.example": {"os": "Debian"}}`,
	})
	printed := brine(t, "size", "estate", "--master-overlay", dir+"/etc", "--inventory", dir+"/grains.json", "--minions", "3600", "--up-to", "8",
		"--set", "workloads=[{name: highstates, kind: state, sls: highstate, every_minion: 30m}]", "--out", dir+"/out", "--json")
	var sized result.Size
	if err := json.Unmarshal([]byte(printed.Stdout), &sized); err != nil || printed.Code != int(exit.Pass) {
		t.Fatalf("%v: %s", err, printed)
	}
	if l := sized.Loads; len(l) != 3 || l[1].PerSecond != 2 || l[1].CPUMS <= 0 || l[2].PerSecond < 17.9 || l[2].PerSecond > 18.1 || sized.LargestFleet != 8 || sized.JobCacheBytes == 0 || len(sized.Bursts) != 2 {
		t.Errorf("got %s", printed)
	}
	page, _ := os.ReadFile(filepath.Join(dir, "out", "index.html"))
	for _, says := range []string{"A master for 3,600 minions", "This is a projection", "may be far too low", "everyone applies at once"} {
		if !strings.Contains(string(page), says) {
			t.Errorf("the page does not say %q", says)
		}
	}
}

func TestALoadWithNoSizeIsRefused(t *testing.T) {
	refused(t, "no master is large enough", "size", "estate", "--set", "workloads=[{kind: job, concurrency: 2}]")
	refused(t, "or real minions", "size", "failover")
	refused(t, "1 or more", "size", "estate", "--up-to", "0")
}
