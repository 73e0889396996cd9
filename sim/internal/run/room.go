package run

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"brine/internal/host/machine"
	"brine/sim/internal/workload"
)

// These are below what was measured, so that only a run that cannot fit is refused.
const (
	simulatedMinionBytes = 64 << 10
	// remoteMinionBytes is what a minion costs here if an agent, which may be on another machine, runs it.
	remoteMinionBytes = 16 << 10
	// A payload is held sealed, opened and decoded, on its way out and back, by both ends.
	payloadCopies = 8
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
		} else if r.Agents.Count > 0 {
			each = remoteMinionBytes
		}
		needs.memory += float64(group.Count) * float64(each)
	}
	var payloads float64
	for i, w := range r.scenario.Workloads {
		groups, members, each := r.scenario.Groups(w.Minions), r.scenario.Count(w.Minions), submissionBytes
		var first workload.Submission
		if r.drivers[i].Plan(&first, groups[0].ID(0)); r.drivers[i].Via != "" && first.Minion == "" && !groups[0].Real() {
			each += members * targetBytes
		}
		atOnce := max(w.Burst, w.Concurrency, 1)
		busy := min(atOnce, members)
		if first.Minion == "" {
			busy = members
		}
		// Workloads may take turns, so only the largest counts.
		payloads = max(payloads, float64(first.PayloadBytes())*float64(min(atOnce, maxInFlight)+payloadCopies*busy))
		needs.disk += float64(r.sends[i]) * float64(each)
	}
	needs.memory += payloads
	return needs
}

func (needs room) fitsIn(has room) error {
	size := func(bytes float64) string { return humanize.IBytes(uint64(bytes)) }
	switch {
	case has.memory > 0 && needs.memory > has.memory:
		return fmt.Errorf("the run needs at least %s of memory, and may have %s here: run fewer minions, or smaller payloads", size(needs.memory), size(has.memory))
	case has.disk > 0 && needs.disk > has.disk:
		return fmt.Errorf("the run's history needs at least %s, and its disk has %s free: give --out another disk, or shorten the run", size(needs.disk), size(has.disk))
	}
	return nil
}

// memoryGuard ends a run before the kernel would, which may pick any process to kill.
func memoryGuard(limit int64, abort func(error)) (look func(used int64)) {
	return func(used int64) {
		if limit > 0 && used > limit/10*9 {
			abort(fmt.Errorf("the run has taken %s of the %s of memory that it may have here: run fewer minions, or smaller payloads", humanize.IBytes(uint64(used)), humanize.IBytes(uint64(limit))))
		}
	}
}
