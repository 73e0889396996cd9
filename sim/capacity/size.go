package capacity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"brine/internal/exit"
	"brine/internal/salt/pyspy"
	"brine/scenarios"
	"brine/sim/result"
)

// SizeOptions describe a sizing. Of Options it uses Run, Load, Target, Dir and Progress.
type SizeOptions struct {
	Options
	// Minions is the fleet to size for. With 0, it is the scenario's.
	Minions int
	// UpTo bounds the fleets that are run. With 0, a default does.
	UpTo int
	// BurstWithin is the time in which the master is to get through a burst.
	BurstWithin time.Duration
	// Profile adds a run of the costliest load, in which the master's stacks are sampled.
	Profile bool
}

const defaultUpTo = 500

type sizing struct {
	*search
	upTo int
	// full is the scenario with the whole fleet.
	full *scenarios.Scenario
	size *result.Size
}

// Size measures what each part of a scenario's load costs a master with a small fleet, and projects that to the whole one.
// A run that fails, as it does for a tree that cannot render, gives an error with exit.Fail.
func Size(ctx context.Context, options SizeOptions) (*result.Size, error) {
	s := &sizing{search: &search{Options: options.Options, found: &result.Capacity{Started: time.Now().UTC()}}}
	demands, err := s.plan(options)
	if err != nil {
		return nil, err
	}
	s.size = &result.Size{Format: result.SizeFormat, Scenario: s.full.Name, Minions: s.full.Count(""), Started: s.found.Started}
	m := &model{minions: float64(s.size.Minions), burstWithin: options.BurstWithin}
	if m.base, err = s.measureBase(ctx); err != nil {
		return nil, err
	}
	if own := s.ownJobs(m.base); own.perSecond > 0 {
		demands = append(demands, own)
	}
	if !slices.ContainsFunc(demands, func(d demand) bool { return d.appliesStates }) && s.hasTopFile() {
		demands = append(demands, highstateOf(s.full))
	}
	for _, d := range demands {
		measured, err := s.measureDemand(ctx, d, m.base)
		if err != nil {
			return nil, err
		}
		m.loads = append(m.loads, measured)
	}
	m.project(s.size)
	if options.Profile {
		if err := s.profile(ctx, m); err != nil {
			return nil, err
		}
	}
	s.size.Target, s.size.Repeat, s.size.Seconds = s.found.Target, s.found.Repeat, time.Since(s.size.Started).Seconds()
	s.size.Assumptions = s.assumptions(m)
	s.size.Caveats = slices.DeleteFunc(s.caveats([]variant{{scenario: s.full}}), func(c result.Caveat) bool { return c.Name == "skipped-first-fetch" })
	return s.size, nil
}

// plan refuses whatever is wrong before the first run.
func (s *sizing) plan(options SizeOptions) (demands []demand, err error) {
	if s.attached() {
		return nil, exit.Badf("size starts masters of its own; give a running one's configuration as --master-overlay")
	}
	if s.full, err = s.Load(); err == nil && options.Minions > 0 {
		s.full, err = s.Load(s.full.Resized(options.Minions)...)
	}
	if err = cmp.Or(err, s.Target.Validate()); err != nil {
		return nil, err
	}
	s.upTo = min(cmp.Or(options.UpTo, defaultUpTo), s.full.Count(""))
	switch entries, _ := os.ReadDir(s.Dir); {
	case len(entries) > 0:
		return nil, exit.Badf("%s is not empty, and brine does not write over it; give --out another folder", s.Dir)
	case s.full.Master.Count > 1 || slices.ContainsFunc(s.full.Minions, func(g scenarios.Group) bool { return g.Real() || g.Syndic }):
		return nil, exit.Badf("size projects one master under simulated minions, and the scenario has more masters, a syndic or real minions")
	case s.upTo < len(s.full.Minions):
		return nil, exit.Badf("--up-to must allow a minion for each of the scenario's %d groups", len(s.full.Minions))
	case options.Profile && s.Target.Salt+s.Target.SaltMaster == "":
		return nil, exit.Badf("--profile samples the Python of a real master; give --salt")
	case options.Profile && pyspy.Obstacle() != nil:
		return nil, fmt.Errorf("--profile: %w", pyspy.Obstacle())
	case options.BurstWithin <= 0:
		return nil, exit.Badf("--burst-within must be above zero, such as 15m")
	}
	for i := range s.full.Workloads {
		d, err := demandOf(s.full, i)
		if err != nil {
			return nil, err
		}
		demands = append(demands, d)
	}
	return demands, nil
}

// profile makes a run of its own, since py-spy would take a part of the cores from one that measures.
func (s *sizing) profile(ctx context.Context, m *model) error {
	loads := slices.DeleteFunc(slices.Clone(m.loads), func(l load) bool { return l.kind == "join" })
	if len(loads) == 0 {
		return nil
	}
	costliest := slices.MaxFunc(loads, func(a, b load) int {
		return cmp.Or(cmp.Compare(a.perSecond*a.cost[whole], b.perSecond*b.cost[whole]), cmp.Compare(a.once*a.cost[whole], b.once*b.cost[whole]))
	})
	s.sayf("profiling %s", costliest.name)
	s.Run = append(slices.Clone(s.Run), "--profile")
	run, err := s.measure(ctx, "profile-"+costliest.name, int(costliest.ranOn), s.assignmentsFor(costliest.demand, int(costliest.ranOn))...)
	if err == nil {
		s.size.Profile, s.size.ProfileRun = run.result.Profile, s.size.Runs[len(s.size.Runs)-1]
	}
	return err
}

func (s *sizing) hasTopFile() bool {
	return s.Target.FileRoot != "" || s.full.Files["top.sls"] != "" || s.overlayHas("file_roots", "gitfs_remotes")
}

// measure makes a run of the scenario with that many minions, which do nothing unasked, and with no faults.
func (s *sizing) measure(ctx context.Context, name string, minions int, assignments ...string) (outcome, error) {
	name = fmt.Sprintf("%02d-%s", len(s.size.Runs)+1, name)
	common := append(s.full.Resized(minions), "faults=[]", "drain=10m")
	for _, group := range s.full.Minions {
		common = append(common, "minions."+group.Name+".skip_own_jobs=true", "minions."+group.Name+".start_cold=false", "minions."+group.Name+".ramp=")
	}
	run := s.run(ctx, name, common, []string{"checks=[{error-rate: {max: 0%}}]"}, assignments)
	if err := cmp.Or(ctx.Err(), run.err); err != nil {
		return run, err
	}
	s.trialOf(run)
	s.size.Runs, s.size.LargestFleet = append(s.size.Runs, name), max(s.size.LargestFleet, run.result.Minions.Planned)
	problems := slices.DeleteFunc(slices.Sorted(maps.Keys(run.usage.problems)), func(text string) bool { return strings.Contains(text, noSchedule) })
	switch {
	case len(problems) > 0:
		return run, &exit.Error{Code: exit.Fail, Err: fmt.Errorf("the load fails with only %d minions, so there is nothing to size: %s\nThe run is in %s",
			run.result.Minions.Planned, problems[0], filepath.Join(s.Dir, name))}
	case run.result.Verdict == result.Inconclusive:
		return run, &exit.Error{Code: exit.Inconclusive, Err: fmt.Errorf("the run in %s proved nothing: %s", filepath.Join(s.Dir, name), strings.Join(run.reasons(), "; "))}
	case run.result.Master.CPUSeconds == 0:
		return run, errors.New("size needs Linux, to sample the master's processes")
	}
	return run, nil
}

func (s *sizing) assumptions(m *model) []string {
	all := []string{
		fmt.Sprintf("This is a projection from runs of at most %d minions. Each part of the load was measured by itself, with a key on the master for every minion of the whole fleet.", s.size.LargestFleet),
		"A core is as fast as one of the machine that measured this, and the master's disk and external pillar are as quick as they were there.",
		fmt.Sprintf("The steady load may take %.0f%% of the cores, and a burst is to be through within %.3g minutes.", 100*mostBusy, m.burstWithin.Minutes()),
		fmt.Sprintf("The range allows %.0f%% on what was measured, and %.0f%% on what was fitted: sending each job to every subscriber, presence and memory for each minion.", 100*measuredError, 100*fittedError),
		"Minions have their files cached, and none times out and asks again, as they do under a master that is overloaded.",
		fmt.Sprintf("Jobs are kept for %.3g hours. The master's sweep of so large a job cache is not counted, nor are reactors, runners and the salt command itself.", m.base.retention.Hours()),
	}
	if len(s.full.Faults) > 0 {
		all = append(all, "The scenario's faults were left out.")
	}
	if !slices.ContainsFunc(m.loads, func(l load) bool { return l.appliesStates }) {
		all = append(all, "No states were applied, since the scenario has no such workload and no top file.")
	}
	return all
}
