package managed

import (
	"time"

	"brine/internal/py/value"
	"brine/sim/history"
)

// olderWorkerWarmUp was measured on 3006.30, whose workers each take 10 to 15 MiB and then stay level.
const olderWorkerWarmUp = 3000

// upkeepOf reads a master's options, with Salt's defaults.
func (t *target) upkeepOf(options *value.Map) history.Upkeep {
	seconds := func(option string, preset time.Duration) time.Duration {
		if count, given := options.Int(option); given {
			return time.Duration(count) * time.Second
		}
		return preset
	}
	upkeep := history.Upkeep{
		MaintenanceLife: seconds("maintenance_interval", time.Hour), FileserverLife: seconds("fileserver_interval", time.Hour),
		JobRetention: seconds("keep_jobs_seconds", 0), Round: seconds("loop_interval", time.Minute),
	}
	// The older option keep_jobs wins, and is the only one before 3006.
	if _, older := options.Lookup("keep_jobs"); older || (t.masterSalt != nil && t.masterSalt.Release.Major < 3006) {
		upkeep.JobRetention = 0
	}
	if t.masterSalt != nil && t.masterSalt.Release.Major < 3008 {
		upkeep.WorkerWarmUp = olderWorkerWarmUp
	}
	return upkeep
}
