package modules

import (
	"cmp"

	"brine/internal/match"
	"brine/internal/value"
	"brine/minion/internal/pycall"
)

func delimiter(a pycall.Args) string { return cmp.Or(a.Text("delimiter"), ":") }

// lookUp follows key through data, with the arguments "delimiter" and "default".
func lookUp(data *value.Map, key string, a pycall.Args) any {
	if v, found := value.Traverse(data, key, delimiter(a)); found {
		return v
	}
	return a.Get("default")
}

func lookUpEach(data *value.Map, a pycall.Args) *value.Map {
	found := value.NewMap()
	for _, key := range a.Rest {
		found.Set(key, lookUp(data, value.Str(key), a))
	}
	return found
}

// filterBy picks the entry of lookup_dict whose key, a glob, matches the value at key in data.
func filterBy(data *value.Map, key string, a pycall.Args) (any, error) {
	choices, err := a.Map("lookup_dict")
	if err != nil {
		return nil, err
	}
	overrides, err := a.Map("merge")
	if err != nil {
		return nil, err
	}
	actual, _ := value.Traverse(data, key, ":")
	chosen := choose(choices, pycall.Texts(pycall.Listed(actual)))
	if chosen == nil {
		chosen = choices.Get(a.Get("default"))
	}
	var layers []any
	if a.Bool("base") {
		layers = append(layers, choices.Get(a.Get("base")))
	}
	if layers = append(layers, chosen); overrides.Len() > 0 {
		layers = append(layers, overrides)
	}
	return stack(layers)
}

func choose(choices *value.Map, actual []string) any {
	for _, text := range actual {
		for pattern, choice := range choices.Named() {
			if choice != nil && match.Glob(pattern, text) {
				return choice
			}
		}
	}
	return nil
}

// stack merges each layer that is not None over those before it.
func stack(layers []any) (result any, err error) {
	for _, layer := range layers {
		lower, lowerIsMap := result.(*value.Map)
		upper, upperIsMap := layer.(*value.Map)
		switch {
		case layer == nil:
		case lowerIsMap && upperIsMap:
			result = merged(lower, upper, false)
		case lowerIsMap || upperIsMap && result != nil:
			return nil, pycall.Invalidf("filter_by default and look-up values must both be dictionaries.")
		default:
			result = layer
		}
	}
	return result, nil
}
