// Package machine tells what the host has, and how much of it is in use.
package machine

import (
	"math"
	"runtime"
	"time"

	"github.com/prometheus/procfs"
)

// CPU returns the time for which the machine's cores have been busy, or taken by a hypervisor.
// It is not known without Linux, or if this process is confined to some of the cores.
func CPU() (busy time.Duration, known bool) {
	files, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, false
	}
	stat, err := files.Stat()
	if err != nil || len(stat.CPU) != Cores() {
		return 0, false
	}
	all := stat.CPUTotal
	return time.Duration((all.User + all.Nice + all.System + all.IRQ + all.SoftIRQ + all.Steal) * float64(time.Second)), true
}

// Cores returns how many this process may use, under a container's limit too.
func Cores() int {
	// The runtime heeds the limit too, but never goes below two.
	if quota := Quota(); quota > 0 {
		return int(math.Ceil(quota))
	}
	return min(runtime.NumCPU(), runtime.GOMAXPROCS(0))
}
