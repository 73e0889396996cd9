package managed

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/exit"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/transport"
	"brine/scenarios"
	"brine/sim/internal/deploy"
)

// loadOverlay reads --master-overlay. It is often a live master's configuration,
// so the options that brine must set are dropped, not refused.
func (t *target) loadOverlay() (*saltconf.Config, error) {
	overlay := saltconf.FromMap(saltconf.Master, "", nil)
	if t.flags.MasterOverlay == "" {
		return overlay, nil
	}
	loaded, err := saltconf.LoadPath(t.flags.MasterOverlay, saltconf.Master)
	if err != nil {
		return nil, exit.Badf("--master-overlay: %w", err)
	}
	if files := loaded.Files(); len(files) > 1 {
		deploy.Notef(t.notices, "the master's options come from %s", strings.Join(files, ", "))
	}
	for _, path := range loaded.Absent() {
		deploy.Notef(t.notices, "--master-overlay goes on without %s, which does not exist", path)
	}
	var dropped []string
	for name, v := range loaded.All().Named() {
		switch problem := deploy.RangeProblem(name, v); {
		case name == "include" || name == "default_include":
		case deploy.Reserved(name, v):
			dropped = append(dropped, name)
		case problem != "":
			return nil, exit.Badf("--master-overlay: %s: %s %s", loaded.Source(name), name, problem)
		case name == "file_roots" || name == "pillar_roots" || strings.HasSuffix(name, "_dirs"):
			overlay.Set(name, t.anchor(name, v), loaded.Source(name))
		default:
			overlay.Set(name, v, loaded.Source(name))
		}
	}
	if len(dropped) > 0 {
		deploy.Notef(t.notices, "brine keeps its own settings in place of these in %s: %s", t.flags.MasterOverlay, strings.Join(dropped, ", "))
	}
	return overlay, nil
}

// anchor makes an option's folders absolute. Salt takes them from its working folder, and the daemons' is not the user's.
func (t *target) anchor(option string, v any) any {
	switch v := v.(type) {
	case *value.Map:
		for _, environment := range v.Names() {
			v.Set(environment, t.anchor(option, v.Get(environment)))
		}
	case []any:
		for i, folder := range v {
			v[i] = t.anchor(option, folder)
		}
	case string:
		folder, _ := filepath.Abs(v)
		if _, err := os.Stat(folder); err != nil && !match.IsGlob(v) && !strings.Contains(v, "__env__") {
			deploy.Notef(t.notices, "the folder %s, in the overlay's %s, does not exist", folder, option)
		}
		if !filepath.IsAbs(v) {
			return folder
		}
	}
	return v
}

// unquoteOverlay reads "5" as 5 where Salt wants a number, in the overlay and in these options that came from it.
func (t *target) unquoteOverlay(options *value.Map, numbers []string) {
	for name, v := range t.overlay.All().Named() {
		if text, quoted := v.(string); quoted && slices.Contains(numbers, name) && options.Get(name) == v {
			options.Set(name, saltyaml.Yamlify(text))
			t.overlay.Set(name, options.Get(name), t.overlay.Source(name))
		}
	}
}

// chosenOptions are the master options that the user chose: the scenario's, under the overlay's.
func (t *target) chosenOptions(scenario *scenarios.Scenario) *value.Map {
	options := value.Clone(value.NewMap().Update(scenario.Master.Config).Update(t.overlay.All()))
	// The user's own certificates are for another host, so ssl only says that there is TLS.
	if secured := scenario.Master.TLS || options.Bool("ssl"); !secured {
		options.Delete("ssl")
	} else if options.Set("ssl", true); !options.Has("transport") {
		options.Set("transport", string(transport.TCP))
	}
	return options
}

func transportOf(options *value.Map) (transport.Kind, error) {
	kind, err := transport.ParseKind(saltconf.FromMap(saltconf.Master, "", options).String("transport", string(transport.ZeroMQ)))
	if err != nil {
		return kind, exit.Badf("the master's transport: %w", err)
	}
	if options.Has("ssl") && kind.IsZeroMQ() {
		return kind, exit.Badf("TLS needs the transport tcp or ws, and the master's is %s", kind)
	} else if options.Has("ssl") && options.Bool("disable_aes_with_tls") {
		return kind, exit.Badf("disable_aes_with_tls is not supported: it needs a certificate for each minion, and the run's minions share one")
	}
	return kind, nil
}
