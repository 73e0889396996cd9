package machine

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
)

// Quota returns the cores' worth of CPU time that this process's container may use, or 0 if that is no less than the machine has.
func Quota() float64 {
	if quota := quotaIn(os.DirFS("/")); quota < float64(runtime.NumCPU()) {
		return quota
	}
	return 0
}

// quotaIn finds the least limit on the process's control group and those above it, in either version of Linux's.
func quotaIn(root fs.FS) (least float64) {
	read := func(dir string, names ...string) (text string) {
		for _, name := range names {
			data, _ := fs.ReadFile(root, path.Join(dir, name)) // Where there is no such file, there is no limit.
			text += strings.TrimSpace(string(data)) + " "
		}
		return text
	}
	for line := range strings.Lines(read("proc/self", "cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || (fields[1] != "" && !slices.Contains(strings.Split(fields[1], ","), "cpu")) {
			continue
		}
		for group, top := path.Join("/", fields[2]), false; !top; group, top = path.Dir(group), group == "/" {
			var quota, period float64
			limit := read(path.Join("sys/fs/cgroup", fields[1], group), "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
			if _, err := fmt.Sscan(limit, &quota, &period); err == nil && quota > 0 && period > 0 && (least == 0 || quota/period < least) {
				least = quota / period
			}
		}
	}
	return least
}
