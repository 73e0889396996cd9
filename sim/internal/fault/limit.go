package fault

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"

	"brine/internal/exit"
	"brine/internal/host/rlimit"
	"brine/scenarios"
	"brine/sim/internal/target"
)

// limit lowers resource limits, which stands for a host that runs out of descriptors, disk, memory or processes.
type limit struct {
	daemonScope
	OpenFiles int            `yaml:"open_files" min:"1" doc:"The most descriptors that each process may have."`
	FileSize  scenarios.Size `yaml:"file_size" min:"1B" doc:"The size past which no file can be written."`
	Memory    scenarios.Size `yaml:"memory" min:"1B" doc:"The most private memory that each process may have."`
	Processes int            `yaml:"processes" min:"1" doc:"No process or thread can be started while the user has this many. It does not bind root."`
}

func newLimit() any { return &limit{} }

type limits map[rlimit.Resource]uint64

func (f *limit) wanted() limits {
	wanted := limits{rlimit.OpenFiles: uint64(f.OpenFiles), rlimit.FileSize: uint64(f.FileSize), rlimit.Memory: uint64(f.Memory), rlimit.Processes: uint64(f.Processes)}
	maps.DeleteFunc(wanted, func(_ rlimit.Resource, most uint64) bool { return most == 0 })
	return wanted
}

func (f *limit) Validate(scenario *scenarios.Scenario) error {
	if len(f.wanted()) == 0 {
		return errors.New("the fault limit needs open_files, file_size, memory or processes")
	}
	return f.daemonScope.Validate(scenario)
}

func (f *limit) Prepare(setup *Setup) error {
	if f.Processes > 0 && os.Geteuid() == 0 {
		return exit.Badf("the fault limit cannot limit the processes of root: run brine as another user")
	}
	if f.FileSize > 0 {
		// The limit would otherwise cut off the log, which the checks read.
		f.beforeStart(setup, func(daemon *target.Daemon) { daemon.PipeStderr = true })
	}
	return claimProcesses(setup, "limit")
}

func (f *limit) Inject(ctx context.Context, env *Env) error {
	return f.eachDaemon(env, func(daemon *target.Daemon) error {
		return env.withCustody(ctx, "limits of "+daemon.Name, func(*ward) error {
			usual, err := f.lower(env, daemon)
			if err == nil {
				<-ctx.Done()
			}
			return errors.Join(err, restoreLimits(daemon, usual))
		})
	})
}

// lower returns the highest of each limit that it lowered.
func (f *limit) lower(env *Env, daemon *target.Daemon) (usual limits, _ error) {
	usual = limits{}
	return usual, eachProcess(daemon, func(pid int) error {
		lowered := false
		for resource, most := range f.wanted() {
			current, err := rlimit.Get(pid, resource)
			if err == nil && current > most {
				usual[resource], lowered = max(usual[resource], current), true
				_, err = rlimit.Set(pid, resource, most)
			}
			if err != nil {
				return err
			}
		}
		if lowered {
			env.Hit(hitOn(daemon, fmt.Sprintf("process %d of %s", pid, daemon.Name)))
		}
		return nil
	})
}

// restoreLimits also reaches the processes that have inherited the limits. A daemon that is down has shed them.
func restoreLimits(daemon *target.Daemon, usual limits) error {
	err := eachProcess(daemon, func(pid int) error {
		for resource, most := range usual {
			if _, err := rlimit.Set(pid, resource, most); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, target.ErrDown) {
		return nil
	}
	return err
}

// eachProcess goes round twice, for the children that were forked before their parent's turn.
func eachProcess(daemon *target.Daemon, act func(pid int) error) error {
	for range 2 {
		processes, err := daemon.Processes()
		if err != nil {
			return err
		}
		for _, process := range processes {
			if err := act(process.PID); err != nil && !hasEnded(err) {
				return fmt.Errorf("the limits of %s: %w", daemon.Name, err)
			}
		}
	}
	return nil
}
