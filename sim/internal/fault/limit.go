package fault

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"brine/internal/host/rlimit"
	"brine/scenarios"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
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

func (f *limit) Needs(*scenarios.Scenario) deploy.Needs {
	needs := deploy.Need(deploy.Inspect)
	if f.Processes > 0 {
		needs.Abilities = append(needs.Abilities, deploy.LimitProcesses)
	}
	if f.FileSize > 0 {
		// The limit would otherwise cut off the log, which the checks read.
		needs.PipedStderr = []deploy.DaemonScope{f.daemons()}
	}
	return needs
}

func (f *limit) Inject(ctx context.Context, env *Env) error {
	return env.eachDaemon(f.daemons(), func(d *daemon.Daemon) error {
		return env.inTurn(ctx, "limits of "+d.Name, func(*subject) error {
			usual, err := f.lower(env, d)
			if err == nil {
				<-ctx.Done()
			}
			return errors.Join(err, restoreLimits(d, usual))
		})
	})
}

// lower returns the highest of each limit that it lowered.
func (f *limit) lower(env *Env, d *daemon.Daemon) (usual limits, _ error) {
	usual = limits{}
	return usual, eachProcess(d, func(pid int) error {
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
			env.Hit(hitOn(d, fmt.Sprintf("process %d of %s", pid, d.Name)))
		}
		return nil
	})
}

// restoreLimits also reaches the processes that have inherited the limits. A daemon that is down has shed them.
func restoreLimits(d *daemon.Daemon, usual limits) error {
	err := eachProcess(d, func(pid int) error {
		for resource, most := range usual {
			if _, err := rlimit.Set(pid, resource, most); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, daemon.ErrDown) {
		return nil
	}
	return err
}

// eachProcess goes round twice, for the children that were forked before their parent's turn.
func eachProcess(d *daemon.Daemon, act func(pid int) error) error {
	for range 2 {
		processes, err := d.Processes()
		if err != nil {
			return err
		}
		for _, process := range processes {
			if err := act(process.PID); err != nil && !daemon.HasEnded(err) {
				return fmt.Errorf("the limits of %s: %w", d.Name, err)
			}
		}
	}
	return nil
}
