package modules

import (
	"fmt"
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
)

// grainsEditModule holds the functions that change a part of a grain.
func grainsEditModule() module {
	return module{
		"grains.append": {"key, val, convert=False, delimiter=':'", "Add a value, or each of a list, to a grain that is a list.", editing(grainsAppend)},
		"grains.delkey": {"key, force=False", "Remove a grain from the grains file.", editing(grainsDelkey)},
		"grains.delval": {"key, destructive=False, force=False", "Set a grain to None.", editing(grainsDelval)},
		"grains.remove": {"key, val, delimiter=':'", "Take a value out of a grain that is a list.", editing(grainsRemove)},
		"grains.set":    {"key, val='', force=False, destructive=False, delimiter=':'", "Set a grain, or a key within one.", editing(grainsSet)},
	}
}

// grainEdit is a call's answer, and the top-level grains that it sets, if any.
type grainEdit struct {
	answer      any
	updates     *value.Map
	destructive bool
}

// editing holds the lock from the reading of the grains to their storing, so that no job undoes another's edit.
func editing(edit func(current *value.Map, a pycall.Args) (grainEdit, error)) handler {
	return func(s *session, a pycall.Args) (any, error) {
		var done grainEdit
		err := s.withGrainsLock(func() (err error) {
			if done, err = edit(value.Clone(s.host.Grains()), a); err != nil || done.updates == nil {
				return err
			}
			return s.storeGrains(done.updates, done.destructive)
		})
		if err == nil && done.updates != nil && a.Get("refresh_pillar") != false {
			err = s.host.RefreshPillar(s.ctx)
		}
		return done.answer, err
	}
}

// nest returns the top-level grain in which key has the value v, or with drop has none.
func nest(current *value.Map, a pycall.Args, v any, drop bool) (*value.Map, error) {
	if a.Text("delimiter") == "" {
		return nil, pycall.Invalidf("The delimiter is empty")
	}
	path := strings.Split(a.Text("key"), a.Text("delimiter"))
	holder, last := current, len(path)-1
	for _, key := range path[:last] {
		inner, isMap := holder.Get(key).(*value.Map)
		if _, isList := holder.Get(key).([]any); isList {
			return nil, pycall.Invalidf("brine does not support changing a key within the list '%s'", key)
		}
		if !isMap && holder.Has(key) && !a.Bool("force") {
			return nil, pycall.Invalidf("The key '%s' holds %s, which is not a dictionary", key, value.Repr(holder.Get(key)))
		}
		if !isMap {
			inner = value.NewMap()
			holder.Set(key, inner)
		}
		holder = inner
	}
	if holder.Set(path[last], v); drop {
		holder.Delete(path[last])
	}
	return value.NewMap(path[0], current.Get(path[0])), nil
}

// grainList returns the list at key, and where val is in it. A missing grain is an empty list.
func grainList(current *value.Map, a pycall.Args) (list []any, at int, isList bool) {
	held, found := value.Traverse(current, a.Text("key"), a.Text("delimiter"))
	if list, isList = held.([]any); !isList && (!found || a.Bool("convert")) {
		list, isList = []any{}, true
		if held != nil {
			list = []any{held}
		}
	}
	return list, slices.IndexFunc(list, func(item any) bool { return value.Equal(item, a.Get("val")) }), isList
}

func listEdit(current *value.Map, a pycall.Args, list []any) (grainEdit, error) {
	updates, err := nest(current, a, list, false)
	return grainEdit{answer: updates, updates: updates}, err
}

func notAList(a pycall.Args) grainEdit {
	return grainEdit{answer: fmt.Sprintf("The key %s is not a valid list", a.Text("key"))}
}

func grainsAppend(current *value.Map, a pycall.Args) (grainEdit, error) {
	list, at, isList := grainList(current, a)
	if !isList {
		return notAList(a), nil
	}
	if at >= 0 {
		return grainEdit{answer: fmt.Sprintf("The val %s was already in the list %s", value.Str(a.Get("val")), a.Text("key"))}, nil
	}
	if several, ok := a.Get("val").([]any); ok {
		return listEdit(current, a, append(list, several...))
	}
	return listEdit(current, a, append(list, a.Get("val")))
}

func grainsRemove(current *value.Map, a pycall.Args) (grainEdit, error) {
	list, at, isList := grainList(current, a)
	if !isList {
		return notAList(a), nil
	}
	if at < 0 {
		return grainEdit{answer: fmt.Sprintf("The val %s was not in the list %s", value.Str(a.Get("val")), a.Text("key"))}, nil
	}
	return listEdit(current, a, slices.Delete(list, at, at+1))
}

func grainsDelkey(current *value.Map, a pycall.Args) (grainEdit, error) {
	return grainsDelval(current, a.With("destructive", true))
}

func grainsDelval(current *value.Map, a pycall.Args) (grainEdit, error) {
	return grainsSet(current, a.With("delimiter", ":"))
}

func grainsSet(current *value.Map, a pycall.Args) (grainEdit, error) {
	answer := value.NewMap("comment", "", "changes", value.NewMap(), "result", true)
	refuse := func(why string) (grainEdit, error) {
		comment := fmt.Sprintf("The key '%s' exists %s a dict or a list. Use 'force=True' to overwrite.", a.Text("key"), why)
		return grainEdit{answer: answer.Set("comment", comment).Set("result", false)}, nil
	}
	held, found := value.Traverse(current, a.Text("key"), a.Text("delimiter"))
	drop := !a.Given("val") && a.Bool("destructive")
	switch {
	case found && !drop && value.Equal(held, a.Get("val")):
		return grainEdit{answer: answer.Set("comment", "Grain is already set")}, nil
	case held == nil || a.Bool("force"):
	case isCollection(held):
		return refuse("but is")
	case isCollection(a.Get("val")):
		return refuse("and the given value is")
	}
	updates, err := nest(current, a, a.Get("val"), drop)
	return grainEdit{answer.Set("changes", updates), updates, drop}, err
}

func isCollection(v any) bool {
	switch v.(type) {
	case []any, *value.Map:
		return true
	}
	return false
}
