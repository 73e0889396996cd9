package run

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/event"
	"brine/internal/exit"
	"brine/internal/wire/crypt"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/learn"
	"brine/sim/internal/secret"
)

// LearningFolder is where, in a run's folder, the daemons that brine learns from leave their logs.
const LearningFolder = "learning"

// estate is what a run has from the user's own trees.
type estate struct {
	// key and secrets are nil unless the masters are private.
	key     *crypt.PrivateKey
	secrets event.Secrets
	learnt  learn.Outcome
	// hasStates is set if the masters serve state files of the user's.
	hasStates bool
}

func (r *Run) meetEstate(ctx context.Context) (err error) {
	learns := r.Learn || r.Traces != ""
	keeper, keeps := r.Target.(deploy.EstateKeeper)
	if learns && !keeps {
		return exit.Badf("--learn and --traces need a master that brine starts; give the running one's configuration as --master-overlay")
	}
	if keeps && (learns || r.offer.Private) {
		own := keeper.Estate(r.scenario)
		secrets := secret.InTrees(own.Pillars, own.States, r.scenario.IDs(""))
		r.hasStates = own.OtherBackends || slices.ContainsFunc(own.States.Envs(), func(env string) bool { return len(own.States.Dirs(env)) > 0 })
		if r.offer.Private {
			if r.key, err = crypt.GenerateKey(); err != nil {
				return err
			}
			r.secrets = secrets
		}
		if learns {
			learnt, err := learn.Fleet(ctx, learn.Config{
				Scenario: r.scenario, Target: r.Target, Estate: own, Secrets: secrets, Traces: r.Traces, MayRun: r.Learn,
				Dir: filepath.Join(r.Dir, LearningFolder), Notices: r.Notices,
			})
			if err != nil {
				return err
			}
			r.learnt = *learnt
		}
	}
	for _, caveat := range r.Caveats() {
		deploy.Notef(r.Notices, "%s", caveat.Text)
	}
	return nil
}

func (e *estate) keyOf(id string) *crypt.PrivateKey {
	if e.key != nil {
		return e.key
	}
	return swarm.WeakKey(id)
}

// linksToWatch gives real minions on the user's trees a proxy, which records their requests. It would change how a fault reaches them.
func (r *Run) linksToWatch() (links []deploy.LinkScope) {
	for _, group := range r.scenario.Minions {
		if r.offer.Private && group.Real() && !group.Syndic && len(r.scenario.Faults) == 0 {
			links = append(links, deploy.LinkScope{Peer: deploy.PeerMinions, Group: group.Name})
		}
	}
	return links
}

// Caveats say how far the simulated minions' load is that of real ones.
func (r *Run) Caveats() []history.Caveat {
	if r.learnt.Repertoires != nil || !r.scansStates() {
		return r.learnt.Caveats
	}
	return []history.Caveat{{Name: "scanned-states", Text: "Simulated minions scanned the state files and did not render them, so the load may be far too low, " +
		"and only the plainest mistakes in them show. --learn takes the load from a real minion."}}
}

// scansStates is true of any run on the user's trees, whose pillar may give minions a schedule.
func (r *Run) scansStates() bool {
	for _, group := range slices.DeleteFunc(slices.Clone(r.scenario.Minions), scenarios.Group.Real) {
		if r.hasStates || slices.ContainsFunc(r.scenario.Workloads, func(w scenarios.Workload) bool {
			caller, calls := w.Options.(interface{ Calls() string })
			return calls && w.Minions.Includes(group.Name) && strings.HasPrefix(caller.Calls(), "state.")
		}) {
			return true
		}
	}
	return false
}
