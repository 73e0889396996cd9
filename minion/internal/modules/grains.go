package modules

import (
	"errors"
	"slices"

	"brine/internal/py/pycall"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/render"
	"brine/minion/internal/grains"
	"brine/minion/internal/hostfs"
)

func grainsModule() module {
	return module{
		"grains.equals":    {"key, value", "Say whether a grain has a value.", grainsEquals},
		"grains.has_value": {"key", "Say whether a grain is set.", grainsHasValue},
		"grains.ls":        {"", "List the names of the grains.", grainsLs},
		"grains.setval":    {"key, val, destructive=False, refresh_pillar=True", "Set a grain, in the grains file too.", editing(grainsSetval)},
		"grains.setvals":   {"grains, destructive=False, refresh_pillar=True", "Set several grains, in the grains file too.", editing(grainsSetvals)},
	}
}

func grainsLs(s *session, _ pycall.Args) (any, error) {
	return slices.Sorted(slices.Values(s.host.Grains().Names())), nil
}

func grainsHasValue(s *session, a pycall.Args) (any, error) {
	_, found := value.Traverse(s.host.Grains(), a.Text("key"), ":")
	return found, nil
}

func grainsEquals(s *session, a pycall.Args) (any, error) {
	return value.Str(render.LookUp(s.host.Grains(), a.Text("key"), a.With("default", ""))) == value.Str(a.Get("value")), nil
}

func grainsSetval(_ *value.Map, a pycall.Args) (grainEdit, error) {
	return grainsSetvals(nil, a.With("grains", value.NewMap(a.Get("key"), a.Get("val"))))
}

func grainsSetvals(_ *value.Map, a pycall.Args) (grainEdit, error) {
	updates, err := a.Map("grains")
	return grainEdit{updates, updates, a.Bool("destructive")}, err
}

func (s *session) withGrainsLock(do func() error) error {
	lock, err := s.lockFile("grains.lock")
	if err != nil {
		return err
	}
	if _, err = lock.TryLockContext(s.ctx, lockPoll); err == nil {
		err = do()
	}
	return errors.Join(err, lock.Close())
}

// storeGrains needs the grains lock.
func (s *session) storeGrains(updates *value.Map, destructive bool) error {
	path := grains.StaticFile(s.host.Options())
	if path == "" {
		return pycall.Failf("This minion has no configuration folder to keep grains in")
	}
	static, err := grains.ReadStatic(s.host.Options())
	if err != nil {
		return pycall.Failf("Unable to read existing grains file: %v", err)
	}
	current := s.host.Grains().Copy().Update(updates)
	static.Update(updates)
	for key, v := range updates.All() {
		if v == nil && destructive {
			static.Delete(key)
			current.Delete(key)
		}
	}
	if err := place(path, hostfs.Text(saltyaml.Dump(static)), 0o666); err != nil {
		return err
	}
	s.host.SetGrains(current)
	return nil
}
