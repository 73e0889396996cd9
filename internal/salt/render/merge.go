package render

import (
	"slices"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/internal/salt/match"
)

// Strategy is one of Salt's ways to merge two dictionaries.
type Strategy string

// The strategies. Salt's "aggregate" needs the yamlex renderer, and is not supported.
const (
	Smart     Strategy = "smart"
	Recurse   Strategy = "recurse"
	Overwrite Strategy = "overwrite"
	Pairs     Strategy = "list"
	None      Strategy = "none"
)

// Merge lays upper over lower. It may change lower, and the result shares with both.
func (s Strategy) Merge(lower, upper *value.Map, mergeLists bool) *value.Map {
	switch s {
	case Overwrite:
		return lower.Update(upper)
	case Pairs:
		// Keys that only upper has are lost, as in Salt.
		for key, held := range lower.All() {
			if incoming, ok := upper.Lookup(key); ok {
				lower.Set(key, []any{held, incoming})
			}
		}
		return lower
	}
	return lower.Merge(upper, mergeLists && s != None)
}

func dictionaries(values ...any) ([]*value.Map, error) {
	all := make([]*value.Map, len(values))
	for i, v := range values {
		var ok bool
		if all[i], ok = v.(*value.Map); !ok {
			return nil, pycall.Invalidf("Cannot update using non-dict types in dictupdate.update()")
		}
	}
	return all, nil
}

func mergeAll(a pycall.Args, values ...any) (any, error) {
	strategy := Strategy(a.Text("strategy"))
	if !slices.Contains([]Strategy{Smart, Recurse, Overwrite, Pairs, None}, strategy) {
		return nil, pycall.Invalidf("brine does not support the merging strategy '%s'", strategy)
	}
	layers, err := dictionaries(values...)
	if err != nil {
		return nil, err
	}
	merged := value.Clone(layers[0])
	for _, layer := range layers[1:] {
		merged = strategy.Merge(merged, value.Clone(layer), a.Bool("merge_lists"))
	}
	return merged, nil
}

func slsutilUpdate(_ Host, a pycall.Args) (any, error) {
	layers, err := dictionaries(a.Get("dest"), a.Get("upd"))
	if err != nil {
		return nil, err
	}
	if err := update(layers[0], layers[1], a.Bool("recursive_update"), a.Bool("merge_lists")); err != nil {
		return nil, err
	}
	return layers[0], nil
}

// update merges dictionaries that may have parts in common. It refuses to put
// one inside itself, after which no walk over it would end.
func update(dest, source *value.Map, recursive, mergeLists bool) error {
	for key, incoming := range source.Copy().All() {
		held, _ := dest.Get(key).(*value.Map)
		child, _ := incoming.(*value.Map)
		switch {
		case recursive && held != nil && child != nil:
			if err := update(held, child, recursive, mergeLists); err != nil {
				return err
			}
		case reaches(incoming, dest, map[*value.Map]bool{}):
			return pycall.Invalidf("the merge would make a dictionary contain itself")
		case recursive:
			dest.Merge(value.NewMap().Set(key, incoming), mergeLists)
		default:
			dest.Set(key, incoming)
		}
	}
	return nil
}

func reaches(v any, wanted *value.Map, seen map[*value.Map]bool) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return reaches(item, wanted, seen) })
	case *value.Map:
		if v == wanted || seen[v] {
			return v == wanted
		}
		seen[v] = true
		for _, item := range v.All() {
			if reaches(item, wanted, seen) {
				return true
			}
		}
	}
	return false
}

func defaultsMerge(h Host, a pycall.Args) (any, error) {
	dest, source := a.Get("dest"), a.Get("src")
	if source == nil {
		source = value.NewMap()
	}
	if !a.Bool("in_place") {
		if dest = value.Clone(dest); dest == nil {
			dest = value.NewMap()
		}
	}
	return slsutilUpdate(h, a.With("dest", dest).With("upd", source).With("recursive_update", true))
}

// filterBy picks the entry of lookup_dict whose key, a glob, matches the value at key in data.
func filterBy(data *value.Map, key any, a pycall.Args) (any, error) {
	choices, isMap := a.Get("lookup_dict").(*value.Map)
	if !isMap {
		return nil, pycall.Invalidf("lookup_dict must be a dictionary")
	}
	err := checkKey(key)
	if err != nil {
		return nil, err
	}
	var chosen any
	if actual, found := traverse(data, value.Str(key), a); found {
		chosen = choose(choices, actual)
	}
	if chosen == nil {
		chosen = choices.Get(a.Get("default"))
	}
	if base := choices.Get(a.Get("base")); a.Bool("base") {
		if _, isMap := base.(*value.Map); chosen == nil {
			chosen = base
		} else if isMap {
			chosen, err = layered(value.Clone(base), chosen)
		}
	}
	if err != nil || !a.Bool("merge") {
		return chosen, err
	}
	if chosen == nil {
		chosen = value.NewMap()
	}
	return layered(chosen, value.Clone(a.Get("merge")))
}

func choose(choices *value.Map, actual any) any {
	candidates, isList := actual.([]any)
	if !isList {
		candidates = []any{actual}
	}
	for _, candidate := range candidates {
		for pattern, choice := range choices.Named() {
			if match.Glob(pattern, value.Str(candidate)) {
				if choice != nil {
					return choice
				}
				break
			}
		}
	}
	return nil
}

func layered(lower, upper any) (any, error) {
	layers, err := dictionaries(lower, upper)
	if err != nil {
		return nil, pycall.Invalidf("filter_by default, look-up and merge values must all be dictionaries.")
	}
	return layers[0].Merge(layers[1], false), nil
}
