package promise

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/sim/internal/deploy"
)

const (
	sharedPillar, privatePillar = "brine_shared", "brine_private"
	// grainName is a grain that the exercise sets, and that the shared pillar shows.
	grainName = "brine_colour"
)

// sharedData has a template, so that each minion's copy is its own.
func sharedData(version, id, colour string) *value.Map {
	return value.NewMap(
		sharedPillar, value.NewMap("version", version, "id", id, "colour", colour, "nested", value.NewMap("list", []any{1, "two", false}, "empty", value.NewMap())),
		sharedPillar+"_"+version, "ünï", sharedPillar+"_last", 0)
}

func sharedTemplate(version string) *value.Map {
	return sharedData(version, "{{ grains.id }}", `{{ grains.get("`+grainName+`", "none") }}`)
}

func sls(data *value.Map) string { return saltyaml.Style{Width: -1}.Dump(data) }

func pillarNeeds(r *roster) deploy.Needs {
	return deploy.Needs{Abilities: []deploy.Ability{deploy.EditTrees}, Pillars: []deploy.Pillar{
		{Name: sharedPillar, IDs: r.sample, Text: sls(sharedTemplate("first"))},
		{Name: privatePillar, IDs: r.sample[:1], Text: privatePillar + ": secret\n"},
	}}
}

func (e *exercise) editPillar(name string, data *value.Map) (path string) {
	path, err := e.Deployment.(deploy.TreeEditor).EditPillar(name, sls(data))
	e.must(err)
	return path
}

// ownPillar leaves out what the user's trees and the other exercises give.
func ownPillar(v any) any {
	all, ok := v.(*value.Map)
	if !ok {
		return v
	}
	return pick(all, slices.DeleteFunc(all.Names(), func(name string) bool {
		return !strings.HasPrefix(name, sharedPillar) && name != privatePillar && name != "_errors"
	})...)
}

// pillar changes a pillar file and a grain, and expects each minion to get its own pillar afresh.
func pillar(e *exercise) {
	colours, version := map[string]string{}, ""
	want := func(id string) *value.Map {
		data := sharedData(version, id, cmp.Or(colours[id], "none"))
		if id == e.sample[0] {
			data.Set(privatePillar, "secret")
		}
		return data
	}
	changed := e.few(1)
	e.refreshes.RLock()
	for round := range 2 {
		version = e.mark()
		for _, id := range changed {
			colours[id] = version
		}
		e.job(on(changed, "grains.setval", grainName, version))
		e.editPillar(sharedPillar, sharedTemplate(version))
		// One more than there are workers, so that any of them that remembers a pillar is asked twice.
		for i := 0; len(e.simulated) > 0 && i <= min(e.setup.Offer.Workers, 8); i++ {
			e.compiled(e.simulated[0], want)
		}
		refreshed := e.sample
		if round == 0 {
			refreshed = changed
		}
		e.job(on(refreshed, "saltutil.refresh_pillar"))
		for _, id := range refreshed {
			e.eventually(about("stale", "the pillar that %s holds after a change and a refresh", id).on(id, ""), want(id), e.answerOf(id, ownPillar, "pillar.raw"))
		}
	}
	e.refreshes.RUnlock()
	// The master targets by the data that came with the last pillar.
	e.witness(step{Job: client.Job{Target: grainName + ":" + version, TargetType: "grain"}, targets: changed})
	e.witness(step{Job: client.Job{Target: sharedPillar + ":version:" + version, TargetType: "pillar"}, targets: e.sample})
}

func (e *exercise) compiled(id string, want func(string) *value.Map) {
	line := e.line(id)
	e.ask(about("wrong-pillar", "the pillar that the master compiles for %s after a change", id).on(id, ""), want(id), func(ctx context.Context) (any, error) {
		data, err := line.FetchPillar(ctx)
		return ownPillar(data), err
	})
}
