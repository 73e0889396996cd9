package highstate

import (
	"strings"

	"brine/internal/py/value"
)

// read puts the declarations of one rendered SLS into part and returns its include list.
func (g *gatherer) read(part *High, name slsName, declared *value.Map) (includes []any) {
	if v, given := declared.Lookup("include"); given {
		includes = g.list(v, "Include", name)
	}
	if v, given := declared.Lookup("extend"); given {
		part.extends = g.extensions(v, name)
	}
	if v, given := declared.Lookup("exclude"); given {
		part.excludes = g.list(v, "Exclude", name)
	}
	for id, v := range declared.All() {
		// Salt takes an include that is no list for an ID as well.
		if id == "include" && isList(v) || id == "extend" || id == "exclude" {
			continue
		}
		if body := g.declaration(id, v, name); body != nil {
			part.ids.Set(id, body)
		}
	}
	return includes
}

func (g *gatherer) list(v any, what string, name slsName) []any {
	list, ok := v.([]any)
	if !ok {
		g.problems.addf("%s Declaration in SLS %s is not formed as a list", what, name.sls)
	}
	return list
}

func (g *gatherer) extensions(v any, name slsName) []extension {
	bodies, ok := v.(*value.Map)
	if !ok {
		g.problems.addf("Extension value in SLS '%s' is not a dictionary", name.sls)
	}
	var extensions []extension
	for id, body := range bodies.All() {
		if _, ok := body.(*value.Map); !ok {
			g.problems.addf("Extension name '%s' in SLS '%s' is not a dictionary", value.Str(id), name.sls)
			continue
		}
		extensions = append(extensions, extension{id, g.declaration(id, body, name)})
	}
	return extensions
}

// declaration brings the short forms of a body, "file.managed" and
// {file.managed: [...]}, to the long one, {file: [..., managed]}.
func (g *gatherer) declaration(id, v any, name slsName) *value.Map {
	if short, ok := v.(string); ok && strings.Contains(short, ".") {
		v = value.NewMap(short, []any{})
	}
	written, ok := v.(*value.Map)
	if !ok {
		g.problems.addf("ID %s in SLS %s is not a dictionary", value.Str(id), name.sls)
		return nil
	}
	body := value.NewMap()
	for key, arguments := range written.Named() {
		if module, function, dotted := strings.Cut(key, "."); dotted && isList(arguments) {
			key, arguments = module, append(written.List(key), function)
		}
		if body.Has(key) {
			g.problems.addf("ID '%s' in SLS '%s' contains multiple state declarations of the same type", value.Str(id), name.sls)
		}
		body.Set(key, arguments)
	}
	return body.Set("__sls__", name.sls).Set("__env__", name.saltenv)
}
