package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"brine/internal/py/jinja"
	"brine/internal/py/pycall"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/match"
)

// Function is an execution function that changes nothing on the host. Call
// may change its arguments, as Salt's do. Its result may share with the Host.
type Function struct {
	Signature pycall.Signature
	Summary   string
	Call      func(Host, pycall.Args) (any, error)
}

// Functions returns those that templates can call on a master and on a minion, by name.
func Functions() map[string]Function { return maps.Clone(functions) }

const (
	filterParams = "merge=None, default='default', base=None"
	mergeParams  = "strategy='smart', !renderer='yaml', merge_lists=False"
	omitParams   = "omit_pillar=False, omit_master=False"
	pillarParams = "!pillarenv=None, !saltenv=None, unmask=None"
)

var functions = map[string]Function{
	"grains.get": {"key, default='', delimiter=':', ordered=True", "Return a grain.",
		keyed(func(h Host, a pycall.Args) (any, error) { return LookUp(h.Grains, a.Text("key"), a), nil })},
	"grains.item": {"*keys, default='', delimiter=':'", "Return some grains.",
		func(h Host, a pycall.Args) (any, error) { return LookUpEach(h.Grains, a) }},
	"grains.items": {"!sanitize=False", "Return all grains.",
		func(h Host, _ pycall.Args) (any, error) { return orEmpty(h.Grains), nil }},
	"grains.filter_by": {"lookup_dict, grain='os_family', " + filterParams, "Pick an entry of lookup_dict by a grain.",
		func(h Host, a pycall.Args) (any, error) { return filterBy(h.Grains, a.Get("grain"), a) }},
	"pillar.get": {"key, default='', merge=False, merge_nested_lists=None, delimiter=':', " + pillarParams, "Return a value of the pillar.", keyed(pillarGet)},
	"pillar.item": {"*keys, default='', delimiter=':', " + pillarParams, "Return some values of the pillar.",
		func(h Host, a pycall.Args) (any, error) { return LookUpEach(h.Pillar, a) }},
	"pillar.filter_by": {"lookup_dict, pillar, " + filterParams, "Pick an entry of lookup_dict by a pillar value.",
		func(h Host, a pycall.Args) (any, error) { return filterBy(h.Pillar, a.Get("pillar"), a) }},
	"config.get": {"key, default='', delimiter=':', merge=None, omit_opts=False, " + omitParams + ", omit_grains=False",
		"Look for a key in the options, then the grains, then the pillar.", keyed(configGet)},
	"config.option": {"value, default=None, omit_opts=False, omit_grains=False, " + omitParams,
		"Look for a top-level key in the options, then the grains, then the pillar.", configOption},
	"slsutil.merge": {"obj_a, obj_b, " + mergeParams, "Merge two dictionaries into a new one.",
		func(_ Host, a pycall.Args) (any, error) { return mergeAll(a, a.Get("obj_a"), a.Get("obj_b")) }},
	"slsutil.merge_all": {"lst, " + mergeParams, "Merge a list of dictionaries into a new one.",
		func(_ Host, a pycall.Args) (any, error) {
			return mergeAll(a, append([]any{value.NewMap()}, a.List("lst")...)...)
		}},
	"slsutil.update": {"dest, upd, recursive_update=True, merge_lists=False", "Merge upd into dest, in place.", slsutilUpdate},
	"defaults.merge": {"dest, src, merge_lists=False, in_place=True, !convert_none=True", "Merge src into dest.", defaultsMerge},
	"defaults.deepcopy": {"source", "Return a copy that shares nothing with source.",
		func(_ Host, a pycall.Args) (any, error) { return value.Clone(a.Get("source")), nil }},
	"log.debug": logFunction, "log.info": logFunction, "log.warning": logFunction, "log.error": logFunction, "log.critical": logFunction, "log.exception": logFunction,
	"status.time":      {"format='%A, %d. %B %Y %I:%M%p'", "Return the time, as strftime words it.", statusTime},
	"pkg.version":      {"*names", "Return the version of each package on this host, which is empty if it is not installed.", packageVersions},
	"user.info":        {"name", "Describe a user of this host.", userInfo},
	"match.glob":       matcher("glob", "tgt"),
	"match.pcre":       matcher("pcre", "tgt"),
	"match.list":       matcher("list", "tgt"),
	"match.compound":   matcher("compound", "tgt"),
	"match.ipcidr":     matcher("ipcidr", "tgt"),
	"match.grain":      matcher("grain", "tgt, delimiter=':'"),
	"match.grain_pcre": matcher("grain_pcre", "tgt, delimiter=':'"),
	"match.pillar":     matcher("pillar", "tgt, delimiter=':'"),
}

func (h Host) function(name string) (jinja.Func, bool) {
	if h.Salt != nil {
		if f, ok := h.Salt(name); ok {
			return f, true
		}
	}
	f, ok := functions[name]
	return func(args []any, kwargs *value.Map) (any, error) {
		bound, err := f.Signature.Bind(name, args, kwargs)
		if err != nil {
			return nil, err
		}
		return f.Call(h, bound)
	}, ok
}

func matcher(kind string, signature pycall.Signature) Function {
	return Function{signature, "Say whether this minion matches a " + kind + " target.", func(h Host, a pycall.Args) (any, error) {
		target, err := match.Compile(kind, a.Get("tgt"), match.Options{Delimiter: a.Text("delimiter"), Nodegroups: h.Opts.Map("nodegroups")})
		if err != nil {
			return nil, pycall.Invalidf("%v", err)
		}
		return target.Check(match.Minion{ID: h.Opts.Text("id"), Grains: h.Grains, Pillar: h.Pillar})
	}}
}

// keyed refuses a key or delimiter that would find the wrong thing once made text.
func keyed(lookUp func(Host, pycall.Args) (any, error)) func(Host, pycall.Args) (any, error) {
	return func(h Host, a pycall.Args) (any, error) {
		if err := checkKey(a.Get("key")); err != nil {
			return nil, err
		}
		if _, isText := a.Get("delimiter").(string); !isText {
			return nil, pycall.Invalidf("the delimiter must be text")
		}
		return lookUp(h, a)
	}
}

func checkKey(key any) error {
	switch key.(type) {
	case string, int64, bool:
		return nil
	}
	return pycall.Invalidf("the key must be text, as in 'a:b'")
}

// traverse is value.Traverse with Salt's last resort, in which "true" or "1.5" finds a key of that type.
func traverse(data *value.Map, key string, a pycall.Args) (any, bool) {
	delimiter := cmp.Or(a.Text("delimiter"), ":")
	var v any = data
	for step := range strings.SplitSeq(key, delimiter) {
		child, found := value.Traverse(v, step, delimiter)
		if m, isMap := v.(*value.Map); !found && isMap && (hasTypedKey(m) || step != strings.TrimSpace(step)) {
			child, found = m.Lookup(saltyaml.Yamlify(step))
		}
		if v = child; !found {
			return nil, false
		}
	}
	return v, true
}

func hasTypedKey(m *value.Map) bool {
	for key := range m.All() {
		if _, isText := key.(string); !isText {
			return true
		}
	}
	return false
}

// LookUp follows key through data, with the arguments "delimiter" and "default".
func LookUp(data *value.Map, key string, a pycall.Args) any {
	if v, found := traverse(data, key, a); found {
		return v
	}
	return a.Get("default")
}

// LookUpEach maps each of the extra positional arguments to its LookUp.
func LookUpEach(data *value.Map, a pycall.Args) (*value.Map, error) {
	found := value.NewMap()
	for _, key := range a.Rest {
		if err := checkKey(key); err != nil {
			return nil, err
		}
		found.Set(key, LookUp(data, value.Str(key), a))
	}
	return found, nil
}

func pillarGet(h Host, a pycall.Args) (any, error) {
	found, ok := traverse(h.Pillar, a.Text("key"), a)
	switch {
	case !ok && a.Get("default") == "" && h.Opts.Bool("pillar_raise_on_missing"):
		return nil, pycall.Errorf(pycall.Unexpected, "Pillar key not found: %s", a.Text("key"))
	case !ok:
		return value.Clone(a.Get("default")), nil
	case !a.Bool("merge"):
		return found, nil
	}
	_, isList := found.([]any)
	mergeLists := isList || a.Bool("merge_nested_lists") || !a.Given("merge_nested_lists") && h.Opts.Bool("pillar_merge_lists")
	return value.NewMap("", value.Clone(a.Get("default"))).Merge(value.NewMap("", found), mergeLists).Get(""), nil
}

// places lists where config.get looks, in order.
func (h Host) places(a pycall.Args) []*value.Map {
	var places []*value.Map
	for i, place := range []*value.Map{h.Opts, h.Grains, h.Pillar, h.Pillar.Map("master")} {
		if !a.Bool("omit_" + []string{"opts", "grains", "pillar", "master"}[i]) {
			places = append(places, place)
		}
	}
	return places
}

func configGet(h Host, a pycall.Args) (any, error) {
	places := h.places(a)
	if a.Given("merge") {
		merged, strategy := value.NewMap(), Recurse
		if a.Text("merge") == string(Overwrite) {
			strategy = Overwrite
		}
		for _, place := range slices.Backward(h.places(pycall.Args{})) {
			merged = strategy.Merge(merged, value.Clone(orEmpty(place)), false)
		}
		places = []*value.Map{merged}
	}
	for _, place := range places {
		v, found := traverse(place, a.Text("key"), a)
		if text, _ := v.(string); strings.HasPrefix(text, "sdb://") {
			return nil, pycall.Failf("brine does not support sdb, which the value of '%s' needs", a.Text("key"))
		}
		if found {
			return v, nil
		}
	}
	return a.Get("default"), nil
}

func configOption(h Host, a pycall.Args) (any, error) {
	for _, place := range h.places(a) {
		if v, found := place.Lookup(a.Get("value")); found {
			return v, nil
		}
	}
	if !a.Given("default") {
		return "", nil
	}
	return a.Get("default"), nil
}
