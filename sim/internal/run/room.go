package run

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"brine/internal/host/machine"
	"brine/sim/internal/plan"
	"brine/sim/internal/workload"
)

// These are below what was measured, so that only a run that cannot fit is refused.
const (
	simulatedMinionBytes = 16 << 10
	// The history has three records for a submission, and five for each target of a job.
	submissionBytes = 150
	targetBytes     = 500
)

// room is bytes of memory and of disk. Of what a machine has, 0 means not known.
type room struct{ memory, disk float64 }

// roomAt is what the machine has for a run in that folder.
func roomAt(dir string) room {
	has := room{memory: float64(machine.Memory())}
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) == nil && disk.Blocks > 0 {
		has.disk = max(float64(disk.Bavail)*float64(disk.Bsize), 1)
	}
	return has
}

// leastRoom is what the run will take at the very least.
func (r *Run) leastRoom() (needs room) {
	needs.memory = float64(r.scenario.Master.Count * r.offer.MasterBytes)
	for _, group := range r.scenario.Minions {
		each := simulatedMinionBytes
		if group.Real() {
			each = r.offer.MinionBytes
		}
		needs.memory += float64(group.Count) * float64(each)
	}
	for i, w := range r.scenario.Workloads {
		group, each := r.scenario.Group(w.Minions), submissionBytes
		var first workload.Submission
		if r.drivers[i].Plan(&first, group.ID(0)); r.drivers[i].Via != "" && first.Minion == "" && !group.Real() {
			each += group.Count * targetBytes
		}
		needs.disk += float64(plan.Count(r.Seed, w)) * float64(each)
	}
	return needs
}

func (needs room) fitsIn(has room) error {
	size := func(bytes float64) string { return humanize.IBytes(uint64(bytes)) }
	switch {
	case has.memory > 0 && needs.memory > has.memory:
		return fmt.Errorf("the run needs at least %s of memory, and the machine has %s: run fewer minions", size(needs.memory), size(has.memory))
	case has.disk > 0 && needs.disk > has.disk:
		return fmt.Errorf("the run's history needs at least %s, and its disk has %s free: give --out another disk, or shorten the run", size(needs.disk), size(has.disk))
	}
	return nil
}
