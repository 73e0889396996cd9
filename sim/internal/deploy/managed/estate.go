package managed

import (
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/salt/roots"
	"brine/internal/salt/saltconf"
	"brine/scenarios"
	"brine/sim/internal/deploy"
)

func (t *target) Estate(scenario *scenarios.Scenario) deploy.Estate {
	options := t.chosenOptions(scenario)
	onDisk := func(option, flag string) *saltconf.Config {
		given := saltconf.FromMap(saltconf.Master, "", options.Map(option))
		environments := value.NewMap().Update(options.Map(option)).Set("base", given.Strings("base"))
		if flag != "" {
			environments.Set("base", append([]string{match.Literal(flag)}, given.Strings("base")...))
		}
		return saltconf.FromMap(saltconf.Master, "", options.Copy().Set(option, environments))
	}
	_, others := backends(options)
	return deploy.Estate{
		States: roots.Files(onDisk("file_roots", t.flags.FileRoot)), Pillars: roots.Pillars(onDisk("pillar_roots", t.flags.PillarRoot)),
		OtherBackends: len(others) > 0, ExternalPillar: options.Bool("ext_pillar"), Options: options, MinionSalt: t.minionSalt, Executable: t.flags.Executable,
	}
}
