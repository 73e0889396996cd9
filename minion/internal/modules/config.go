package modules

import (
	"strings"

	"brine/internal/value"
	"brine/minion/internal/pycall"
)

func configModule() module {
	return module{
		"config.get": {
			"key, default='', delimiter=':', !merge=None, omit_opts=False, omit_pillar=False, omit_master=False, omit_grains=False",
			"Look for a key in the options, then the grains, then the pillar.", configGet,
		},
		"config.option": {
			"value, default=None, omit_opts=False, omit_grains=False, omit_pillar=False, omit_master=False",
			"Look for a top-level key in the options, then the grains, then the pillar.", configOption,
		},
	}
}

func (s *session) settings(a pycall.Args) []*value.Map {
	all := map[string]*value.Map{"opts": s.options(), "grains": s.host.Grains(), "pillar": s.pillar(), "master": s.pillar().Map("master")}
	var places []*value.Map
	for _, name := range []string{"opts", "grains", "pillar", "master"} {
		if !a.Bool("omit_" + name) {
			places = append(places, all[name])
		}
	}
	return places
}

func configGet(s *session, a pycall.Args) (any, error) {
	for _, place := range s.settings(a) {
		v, found := value.Traverse(place, a.Text("key"), delimiter(a))
		if text, _ := v.(string); strings.HasPrefix(text, "sdb://") {
			return nil, pycall.Failf("brine does not support sdb, which the value of '%s' needs", a.Text("key"))
		}
		if found {
			return v, nil
		}
	}
	return a.Get("default"), nil
}

func configOption(s *session, a pycall.Args) (any, error) {
	for _, place := range s.settings(a) {
		if v, found := place.Lookup(a.Get("value")); found {
			return v, nil
		}
	}
	if !a.Given("default") {
		return "", nil
	}
	return a.Get("default"), nil
}
