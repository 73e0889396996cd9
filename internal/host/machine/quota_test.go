package machine

import (
	"testing"
	"testing/fstest"
)

func TestAContainersQuotaIsSeen(t *testing.T) {
	for want, files := range map[float64]map[string]string{
		0:   {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cpu.max": "max 100000\n"},
		0.5: {"proc/self/cgroup": "0::/pod/job\n", "sys/fs/cgroup/pod/cpu.max": "50000 100000\n", "sys/fs/cgroup/pod/job/cpu.max": "200000 100000\n"},
		1.5: {
			"proc/self/cgroup":                           "3:memory:/x\n2:cpu,cpuacct:/docker/x\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "150000\n", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
		},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := quotaIn(root); got != want {
			t.Errorf("%v gives %v", files, got)
		}
	}
}
