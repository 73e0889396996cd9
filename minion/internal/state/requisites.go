package state

import (
	"slices"
	"strings"

	"brine/minion/internal/highstate"
)

// tally counts how the states that one kind of requisite names have ended.
type tally struct {
	// all counts them; the others count those that did so.
	all, failed, changed int
	// ran counts states that ran and did not fail.
	ran int
	// notSucceeded counts failures and, under test=True, states that would change.
	notSucceeded, ranAndNotSucceeded int
}

func (r *run) tallies(chunk *highstate.Chunk) map[string]tally {
	tallies := map[string]tally{}
	for _, need := range chunk.Needs {
		s, o := tallies[need.Kind], r.outcomes[need.Chunk]
		s.all++
		s.failed += one(o.verdict == failure)
		s.changed += one(o.verdict != failure && o.changes.Len() > 0)
		s.ran += one(o.verdict != failure && !o.skipped)
		s.notSucceeded += one(o.verdict != success)
		s.ranAndNotSucceeded += one(o.verdict != success && !o.skipped)
		tallies[need.Kind] = s
	}
	return tallies
}

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// unmetRequisites returns the outcome of a state that its requisites keep from running.
func (r *run) unmetRequisites(chunk *highstate.Chunk) (outcome, bool) {
	var blocked, noFailure, wantsChange, sawChange bool
	for kind, s := range r.tallies(chunk) {
		switch kind {
		case "require", "watch":
			blocked = blocked || s.failed > 0
		case "require_any", "watch_any":
			blocked = blocked || s.failed > 0 && s.ran == 0
		case "onfail", "onfail_any":
			noFailure = noFailure || s.notSucceeded < s.all && s.ranAndNotSucceeded == 0
		case "onfail_all":
			noFailure = noFailure || s.notSucceeded < s.all
		default:
			wantsChange, sawChange = true, sawChange || s.changed > 0
		}
	}
	var result outcome
	switch {
	case blocked:
		result = refused("One or more requisite failed: %s", strings.Join(r.failedNeeds(chunk), ", "))
	case noFailure && (!sawChange || len(r.changedWatches(chunk)) == 0):
		result = unchanged("State was not run because onfail req did not change")
	case wantsChange && !sawChange:
		result = unchanged("State was not run because none of the onchanges reqs changed")
	default:
		return outcome{}, false
	}
	result.skipped = true
	return result, true
}

func (r *run) failedNeeds(chunk *highstate.Chunk) []string {
	var names []string
	for _, need := range chunk.Needs {
		if name := need.Chunk.SLS + "." + need.Chunk.ID; r.outcomes[need.Chunk].verdict == failure && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (r *run) changedWatches(chunk *highstate.Chunk) []highstate.Need {
	return slices.DeleteFunc(slices.Clone(chunk.Needs), func(need highstate.Need) bool {
		o := r.outcomes[need.Chunk]
		return !strings.HasPrefix(need.Kind, "watch") || o.verdict == failure || o.changes.Len() == 0
	})
}
