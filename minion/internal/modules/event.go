package modules

import (
	"errors"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/job"
)

func eventModule() module {
	return module{
		"event.fire_master": {"data, tag, !preload=None", "Put an event on the master's bus.", eventFireMaster},
		"event.send": {
			"tag, data=None, !preload=None, !with_env=False, with_grains=False, with_pillar=False, !with_env_opts=False, **kwargs",
			"Put an event on the master's bus, with any keyword arguments in its data.", eventSend,
		},
	}
}

func eventFireMaster(s *session, a pycall.Args) (any, error) {
	err := s.host.FireEvent(s.ctx, a.Text("tag"), a.Get("data"))
	if errors.Is(err, job.ErrNoMaster) {
		return false, nil
	}
	return true, err
}

func eventSend(s *session, a pycall.Args) (any, error) {
	given, err := a.Map("data")
	if err != nil {
		return nil, err
	}
	data := value.NewMap()
	if a.Bool("with_grains") {
		data.Set("grains", subset(s.host.Grains(), a.Get("with_grains")))
	}
	if a.Bool("with_pillar") {
		data.Set("pillar", subset(s.pillar(), a.Get("with_pillar")))
	}
	return eventFireMaster(s, a.With("data", data.Update(s.withPublish(a.Extra)).Update(given)))
}

// subset returns the entries that a list of keys names, or all of them if keys is no list.
func subset(all *value.Map, keys any) *value.Map {
	list, isList := keys.([]any)
	if !isList {
		return all
	}
	some := value.NewMap()
	for _, key := range list {
		if v, found := all.Lookup(key); found {
			some.Set(key, v)
		}
	}
	return some
}
