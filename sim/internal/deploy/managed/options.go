package managed

import (
	"cmp"
	"fmt"
	"slices"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/saltconf"
	"brine/internal/suggest"
	builtinmaster "brine/master"
	"brine/minion"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

// reviewOptions lists the options that the user chose, and notes those that will not do what they seem to.
// What a built-in daemon would refuse as it starts is bad input.
func (t *target) reviewOptions(scenario *scenarios.Scenario) ([]history.Option, error) {
	chosen := t.chosenOptions(scenario)
	chosen.Delete("ssl") // It is whole only once the run has made the certificates.
	sourceOf := func(name string) string {
		return cmp.Or(t.overlay.Source(name), scenario.Where("master", "config", name))
	}
	shown, err := t.review("master", saltconf.Master, chosen, sourceOf, t.masterSalt, "the built-in master", builtinmaster.CheckConfig)
	if err != nil {
		return nil, err
	}
	for i, option := range shown {
		if own, set := scenario.Master.Config.Lookup(option.Name); set && !value.Equal(own, chosen.Get(option.Name)) {
			shown[i].Note = cmp.Or(option.Note, "takes the place of the scenario's "+string(deploy.ShowOption("", option.Name, own, "").Value))
		}
	}
	for _, group := range scenario.Minions {
		salt, reader, read := t.minionSalt, "the built-in minion", minion.CheckConfig
		if !group.Real() {
			salt, reader, read = nil, "a simulated minion", checkSimulated
		}
		sourceOf := func(name string) string { return scenario.Where("minions", group.Name, "config", name) }
		more, err := t.review("minions."+group.Name, saltconf.Minion, group.Config, sourceOf, salt, reader, read)
		if err != nil {
			return nil, err
		}
		shown = append(shown, more...)
	}
	for _, option := range shown {
		if option.Note != "" {
			deploy.Notef(t.notices, "%s: %s %s", cmp.Or(option.From, option.Of), option.Name, option.Note)
		}
	}
	return shown, nil
}

func checkSimulated(config *saltconf.Config) error {
	config.Ignore("mine_functions")
	_, err := minion.NewSimulator(minion.SimulatorConfig{Options: config})
	return err
}

// review holds options against the tables of salt, or if that is nil against what read asks for.
func (t *target) review(of string, role saltconf.Role, options *value.Map, sourceOf func(string) string,
	salt *realsalt.Install, reader string, read func(*saltconf.Config) error,
) (shown []history.Option, _ error) {
	if options.Len() == 0 {
		return nil, nil
	}
	var known, otherRole []string
	other, meant := saltconf.Minion, suggest.Nearest
	if salt == nil {
		config := saltconf.FromMap(role, "", nil)
		for name, v := range options.Named() {
			config.Set(name, v, sourceOf(name))
		}
		// The API's section is whole only once the run has added its port.
		config.Set("rest_cherrypy", nil, "")
		config.Ignore("log_level")
		if err := read(config); err != nil {
			return nil, exit.Badf("%w", err)
		}
		known, meant = config.Known(), suggest.Slip
	} else if tables, err := t.askOptions(salt, options.Names()); err != nil {
		deploy.Notef(t.notices, "the options go unchecked: %v", err)
		known = options.Names()
	} else {
		if reader, known, otherRole = "Salt "+salt.Versions.Salt, tables.Master, tables.Minion; role == saltconf.Minion {
			known, otherRole, other = otherRole, known, saltconf.Master
		}
		if role == saltconf.Master { // salt-api reads these, which are not in the master's tables.
			known = append(known, "rest_cherrypy", "rest_tornado")
		}
		t.unquoteOverlay(options, tables.Numbers)
	}
	for name, v := range options.Named() {
		option := deploy.ShowOption(of, name, v, sourceOf(name))
		switch nearest := meant(name, known); {
		case slices.Contains(known, name):
		case slices.Contains(otherRole, name):
			option.Note = fmt.Sprintf("is a %s's option in %s, not a %s's", other, reader, role)
		case nearest != "":
			option.Note = fmt.Sprintf("is unknown to %s; did you mean %q?", reader, nearest)
		default:
			option.Note = "is unknown to " + reader
		}
		shown = append(shown, option)
	}
	return shown, nil
}
