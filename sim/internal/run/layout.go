package run

import (
	"slices"

	"brine/internal/py/value"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

// Layout is what checks are told of the run.
func (r *Run) Layout() history.Layout {
	s := r.scenario
	layout := history.Layout{Masters: s.Master.Count, Workers: r.offer.Workers, Duration: s.Duration, Drain: s.Drain}
	layout.Cluster, layout.Presence = s.Master.Cluster, r.offer.Presence
	layout.Unwatched, layout.Upkeep = !r.offer.Has(deploy.Inspect), r.offer.Upkeep
	for _, group := range s.Minions {
		jobCap, _ := group.Config.Int("process_count_max")
		layout.Groups = append(layout.Groups, history.Group{Name: group.Name, IDs: group.IDs(), Real: group.Real(), Unlisted: group.SkipFirstPillar, JobCap: max(int(jobCap), 0)})
	}
	for i, w := range s.Workloads {
		via := r.drivers[i].Via
		layout.Workloads = append(layout.Workloads, history.Workload{
			Name: w.Name, Kind: w.Kind, Group: string(w.Minions), Planned: r.sends[i], Publishes: via != "", Via: via, Slow: w.Slow,
		})
		if compares := r.drivers[i].Compares; len(compares) > 0 {
			layout.Workloads[i].Compares = &compares
		}
	}
	for _, f := range s.Faults {
		layout.Faults = append(layout.Faults, history.Fault{Name: f.Name, Kind: f.Kind})
	}
	addTimers(&layout, s, r.offer, r.learnt.Longest)
	return layout
}

// Options are those in force: the user's, and over them those that workloads and faults need.
func (r *Run) Options() []history.Option {
	options := slices.Clone(r.offer.Options)
	for name, v := range r.needs.MasterConfig.Named() {
		needed := deploy.ShowOption("master", name, v, "a workload or fault")
		switch v.(type) {
		case []any, *value.Map: // These add to the user's.
		default:
			options = slices.DeleteFunc(options, func(o history.Option) bool { return o.Of == needed.Of && o.Name == name })
		}
		options = append(options, needed)
	}
	return options
}
