package modules

import (
	"cmp"
	"fmt"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/internal/salt/render"
	"brine/minion/internal/job"
)

func pillarModule() module {
	const (
		from  = "pillarenv=None, saltenv=None, unmask=None"
		fresh = "*keys, pillar=None, " + from
	)
	return module{
		"pillar.get":   {"key, default='', merge=False, merge_nested_lists=None, delimiter=':', " + from, "Return a value of the pillar in memory.", pillarGet},
		"pillar.item":  {"*keys, default='', delimiter=':', " + from, "Return some values of the pillar in memory.", pillarItem},
		"pillar.items": {fresh, "Have the pillar compiled afresh and return it.", pillarItems},
		"pillar.keys":  {"key, delimiter=':'", "List the keys of a dictionary in the pillar.", pillarKeys},
		"pillar.ls":    {fresh, "List the top-level keys of a fresh pillar.", pillarLs},
		"pillar.raw":   {"key=None, unmask=True", "Return the pillar in memory.", pillarRaw},
	}
}

// disclose hides pillar values as Salt 3008 does, unless a template or the argument "unmask" asks for them.
func (s *session) disclose(v any, a pycall.Args) any {
	if a.Bool("unmask") || !a.Given("unmask") && s.inTemplate {
		return v
	}
	return masked(v)
}

func masked(v any) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = masked(item)
		}
		return items
	case *value.Map:
		entries := value.NewMap()
		for key, item := range v.All() {
			entries.Set(key, masked(item))
		}
		return entries
	}
	if value.Truthy(v) {
		return "**********"
	}
	return v
}

// freshPillar has a pillar compiled, by the arguments "pillar", "pillarenv" and "saltenv".
func (s *session) freshPillar(a pycall.Args) (*value.Map, error) {
	override, err := a.Map("pillar")
	if err != nil {
		return nil, pycall.Invalidf("Pillar data must be formatted as a dictionary, unless pillar_enc is specified.")
	}
	request := job.PillarRequest{Saltenv: a.Text("saltenv"), Pillarenv: a.Text("pillarenv"), Override: override}
	if s.options().Bool("pillarenv_from_saltenv") {
		request.Pillarenv = cmp.Or(request.Pillarenv, request.Saltenv)
	}
	return s.host.FetchPillar(s.ctx, request)
}

func (s *session) chosenPillar(a pycall.Args) (*value.Map, error) {
	if a.Given("pillarenv") || a.Given("saltenv") {
		return s.freshPillar(a)
	}
	return s.pillar(), nil
}

func pillarGet(s *session, a pycall.Args) (any, error) {
	pillar, err := s.chosenPillar(a)
	if err != nil {
		return nil, err
	}
	found, err := render.Functions()["pillar.get"].Call(render.Host{Opts: s.options(), Pillar: pillar}, a)
	return s.disclose(found, a), err
}

func pillarItem(s *session, a pycall.Args) (any, error) {
	pillar, err := s.chosenPillar(a)
	if err != nil {
		return nil, err
	}
	found, err := render.LookUpEach(pillar, a)
	return s.disclose(found, a), err
}

func pillarItems(s *session, a pycall.Args) (any, error) {
	if len(a.Rest) > 0 {
		return pillarItem(s, a.With("default", ""))
	}
	if !a.Given("unmask") && s.options().Get("pillar_mask_output") == false {
		a = a.With("unmask", true)
	}
	pillar, err := s.freshPillar(a)
	return s.disclose(pillar, a), err
}

func pillarLs(s *session, a pycall.Args) (any, error) {
	items, err := pillarItems(s, a)
	pillar, _ := items.(*value.Map)
	return pillar.Names(), err
}

func pillarKeys(s *session, a pycall.Args) (any, error) {
	entries, ok := render.LookUp(s.pillar(), a.Text("key"), a).(*value.Map)
	if !ok {
		return nil, fmt.Errorf("the pillar has no dictionary at %s", a.Text("key"))
	}
	return entries.Names(), nil
}

func pillarRaw(s *session, a pycall.Args) (any, error) {
	if !a.Bool("key") {
		return s.disclose(s.pillar(), a), nil
	}
	if v, found := s.pillar().Lookup(a.Get("key")); found {
		return s.disclose(v, a), nil
	}
	return value.NewMap(), nil
}
