package managed

import (
	"strings"

	"brine/internal/exit"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/transport"
	"brine/scenarios"
	"brine/sim/internal/deploy"
)

// loadOverlay reads --master-overlay. It is often a copy of a live master's file,
// so the options that brine must set are dropped, not refused.
func (t *target) loadOverlay() (*value.Map, error) {
	overlay := value.NewMap()
	if t.flags.MasterOverlay == "" {
		return overlay, nil
	}
	loaded, err := saltyaml.LoadFile(t.flags.MasterOverlay)
	if err != nil {
		return nil, exit.Badf("--master-overlay: %w", err)
	}
	options, ok := loaded.(*value.Map)
	if !ok && loaded != nil {
		return nil, exit.Badf("--master-overlay: %s must hold options as \"name: value\"", t.flags.MasterOverlay)
	}
	var dropped []string
	for name, v := range options.Named() {
		if deploy.Reserved(name, v) {
			dropped = append(dropped, name)
		} else {
			overlay.Set(name, v)
		}
	}
	if len(dropped) > 0 {
		deploy.Notef(t.notices, "brine keeps its own settings in place of these in %s: %s", t.flags.MasterOverlay, strings.Join(dropped, ", "))
	}
	return overlay, nil
}

// chosenOptions are the master options that the user chose: the scenario's, under the overlay's.
func (t *target) chosenOptions(scenario *scenarios.Scenario) *value.Map {
	return value.Clone(value.NewMap().Update(scenario.Master.Config).Update(t.overlay))
}

func transportOf(options *value.Map) (transport.Kind, error) {
	kind, err := transport.ParseKind(saltconf.FromMap(saltconf.Master, "", options).String("transport", string(transport.ZeroMQ)))
	if err != nil {
		return kind, exit.Badf("the master's transport: %w", err)
	}
	return kind, nil
}
