package highstate

import (
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/internal/salt/match"
)

// extend lays each extension over its state. A strict one cannot add a module to an ID.
func (h *High) extend(extensions []extension, strict bool) Problems {
	var problems Problems
	for _, e := range extensions {
		names := modules(e.body)
		if len(names) == 0 || h.excludesSLS(e.body.Text("__sls__")) {
			continue
		}
		body := h.body(e.id)
		if body == nil || strict && !body.Has(names[0]) {
			body = h.soleHolder(names[0], e.id)
		}
		if body == nil {
			problems.addf("Cannot extend ID '%[1]s' in '%[2]s:%[3]s'. It is not part of the high state.\n"+
				"This is likely due to a missing include statement or an incorrectly typed ID.\n"+
				"Ensure that a state with an ID of '%[1]s' is available\nin environment '%[2]s' and to SLS '%[3]s'",
				value.Str(e.id), e.body.Text("__env__"), e.body.Text("__sls__"))
			continue
		}
		for _, module := range names {
			declaration := body.List(module)
			for _, item := range e.body.List(module) {
				declaration = overlay(declaration, item)
			}
			body.Set(module, declaration)
		}
	}
	return problems
}

// soleHolder returns the one body whose call of module has name as an argument's value.
func (h *High) soleHolder(module string, name any) *value.Map {
	var holders []*value.Map
	for _, body := range h.bodies() {
		for _, item := range body.List(module) {
			if _, v, ok := firstEntry(item); ok && value.Equal(v, name) {
				holders = append(holders, body)
			}
		}
	}
	if len(holders) != 1 {
		return nil
	}
	return holders[0]
}

// overlay replaces a function or an argument, but adds to a requisite.
func overlay(declaration []any, item any) []any {
	key, added, isArgument := firstEntry(item)
	at := slices.IndexFunc(declaration, isText)
	if isArgument {
		if at = argumentIndex(declaration, key); at < 0 && key == "name" {
			at = argumentIndex(declaration, "names")
		}
	}
	if at < 0 || !isArgument && !isText(item) {
		return append(declaration, item)
	}
	if slices.Contains(Requisites(), key) {
		_, held, _ := firstEntry(declaration[at])
		item = value.NewMap(key, slices.Concat(pycall.Listed(held), pycall.Listed(added)))
	}
	declaration[at] = item
	return declaration
}

// invert restates each require_in and its kin as an extension of the state that it names.
func (h *High) invert() ([]extension, Problems) {
	var extensions []extension
	var problems Problems
	for id, body := range h.bodies() {
		for _, module := range modules(body) {
			for _, item := range body.List(module) {
				key, targets, _ := firstEntry(item)
				requisite, inverse := inverseOf(key)
				if !inverse {
					continue
				}
				for _, t := range h.targets(targets, requisite, body.Text("__sls__"), &problems) {
					added := value.NewMap(requisite, []any{value.NewMap(module, id)})
					extensions = append(extensions, extension{t.name, value.NewMap(
						t.module, []any{added}, "__env__", body.Get("__env__"), "__sls__", body.Get("__sls__"))})
				}
			}
		}
	}
	return extensions, problems
}

func inverseOf(key string) (requisite string, ok bool) {
	switch key {
	case "require_in", "watch_in", "onchanges_in", "onfail_in":
		return strings.TrimSuffix(key, "_in"), true
	case "prereq", "prereq_in", "use_in":
		// These fail their own state, as unsupported. The other state must not then run as if all were well.
		return "require", true
	}
	return "", false
}

type target struct {
	module string
	name   any
}

func (h *High) targets(written any, requisite, sls string, problems *Problems) []target {
	var found []target
	for _, entry := range pycall.Listed(written) {
		named, isMap := entry.(*value.Map)
		if !isMap {
			named = value.NewMap("id", entry)
		}
		for kind, name := range named.Named() {
			module, _, dotted := strings.Cut(kind, ".")
			if dotted {
				problems.addf("Invalid requisite in %s: %s for %s, in SLS '%s'. Requisites must not contain dots, did you mean '%s'?",
					requisite, kind, value.Str(name), sls, module)
			}
			found = append(found, h.resolve(module, name)...)
		}
	}
	return found
}

func (h *High) resolve(kind string, name any) []target {
	if kind != "sls" && kind != "id" {
		return []target{{kind, name}}
	}
	if own := modules(h.body(name)); kind == "id" && len(own) > 0 {
		return []target{{own[0], name}}
	}
	var found []target
	for id, body := range h.bodies() {
		for _, module := range modules(body) {
			named := slices.ContainsFunc(body.List(module), func(item any) bool { return value.Equal(item, value.NewMap("name", name)) })
			if kind == "sls" && body.Get("__sls__") == name || kind == "id" && named {
				found = append(found, target{module, id})
			}
		}
	}
	return found
}

func (h *High) excludesSLS(sls string) bool {
	return slices.ContainsFunc(h.excludes, func(entry any) bool {
		if kind, name, ok := firstEntry(entry); ok {
			return kind == "sls" && match.Glob(value.Str(name), sls)
		}
		return match.Glob(value.Str(entry), sls)
	})
}

func (h *High) excluded(id any, body *value.Map) bool {
	return h.excludesSLS(body.Text("__sls__")) ||
		slices.ContainsFunc(h.excludes, func(entry any) bool { return value.Equal(entry, value.NewMap("id", id)) })
}
