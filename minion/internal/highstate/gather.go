package highstate

import (
	"errors"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/salt/render"
	"brine/minion/internal/job"
)

// firstAutoOrder is the order that Salt gives the first state that names none.
const firstAutoOrder = 10000

type gatherer struct {
	tree      Tree
	wanted    *value.Map
	autoOrder bool
	nextOrder int
	listings  map[string][]string
	rendered  map[slsName]bool
	problems  Problems
}

type slsName struct{ saltenv, sls string }

// Gather renders the SLS files in wanted, which maps an environment to names or
// globs, and all that they include. With autoOrder, states run in the order
// in which they are written. Its error is Problems.
func Gather(tree Tree, wanted *value.Map, autoOrder bool) (*High, error) {
	g := gatherer{
		tree: tree, wanted: wanted, autoOrder: autoOrder, nextOrder: firstAutoOrder,
		listings: map[string][]string{}, rendered: map[slsName]bool{},
	}
	high := &High{ids: value.NewMap()}
	for _, saltenv := range wanted.Names() {
		known := g.knows(saltenv)
		for _, pattern := range wanted.Strings(saltenv) {
			if !known {
				g.problems.addf("No matching salt environment for environment '%s' found", saltenv)
			}
			for _, sls := range g.expand(saltenv, pattern) {
				if part, found := g.load(slsName{saltenv, sls}); found {
					g.merge(high, part)
				} else {
					g.problems.addf("No matching sls found for '%s' in env '%s'", sls, saltenv)
				}
			}
		}
	}
	return high, g.problems.orNil()
}

func (g *gatherer) knows(saltenv string) bool {
	if saltenv == "base" || len(g.listings[saltenv]) > 0 {
		return true
	}
	envs, err := g.tree.Envs()
	if err != nil {
		g.problems.addf("Unable to list the environments: %v", err)
	}
	return slices.Contains(envs, saltenv) || slices.Contains(envs, "__env__")
}

func (g *gatherer) matching(saltenv, pattern string) []string {
	names, listed := g.listings[saltenv]
	if !listed {
		var err error
		if names, err = g.tree.States(saltenv); err != nil {
			g.problems.addf("Unable to list the SLS files of saltenv '%s': %v", saltenv, err)
		}
		g.listings[saltenv] = names
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !match.Glob(pattern, name) })
}

// expand keeps a name that the listing lacks, since the master caches listings.
func (g *gatherer) expand(saltenv, pattern string) []string {
	if names := g.matching(saltenv, pattern); len(names) > 0 {
		return names
	}
	return []string{pattern}
}

// load returns what an SLS and its includes declare, or nothing if it has been loaded before.
func (g *gatherer) load(name slsName) (part *High, found bool) {
	part = &High{ids: value.NewMap()}
	if g.rendered[name] {
		return part, true
	}
	data, isInit, err := renderSLS(g.tree, name)
	if errors.Is(err, job.ErrNotFound) {
		return nil, false
	}
	g.rendered[name] = true
	declared, isMap := data.(*value.Map)
	switch {
	case err != nil:
		g.problems.addf("Rendering SLS '%s:%s' failed: %v", name.saltenv, name.sls, err)
	case isMap:
		for _, entry := range g.read(part, name, declared) {
			g.include(part, name, isInit, entry)
		}
		g.number(part)
	case value.Truthy(data):
		g.problems.addf("SLS %s does not render to a dictionary", name.sls)
		g.problems.addf("Error when rendering state with contents: %s", value.Str(data))
	}
	return part, true
}

func renderSLS(tree Tree, name slsName) (data any, isInit bool, err error) {
	paths := render.Paths(name.sls)
	if data, err = tree.Render(name.saltenv, paths[0], name.sls); !errors.Is(err, job.ErrNotFound) {
		return data, false, err
	}
	data, err = tree.Render(name.saltenv, paths[1], name.sls)
	return data, true, err
}

func (g *gatherer) include(part *High, from slsName, isInit bool, entry any) {
	saltenv, pattern := from.saltenv, value.Str(entry)
	if env, name, ok := firstEntry(entry); ok {
		saltenv, pattern = env, value.Str(name)
	}
	if !g.knows(saltenv) {
		g.problems.addf("Nonexistent saltenv '%s' found in include of '%s' within SLS '%s:%s'", saltenv, pattern, from.saltenv, from.sls)
		return
	}
	absolute, ok := resolveRelative(pattern, from.sls, isInit)
	if !ok {
		g.problems.addf("Attempted relative include of '%s' within SLS '%s:%s' goes beyond top level package ", pattern, from.saltenv, from.sls)
		return
	}
	if !g.wanted.Has(saltenv) && len(g.matching(saltenv, absolute)) == 0 {
		g.problems.addf("Unknown include: Specified SLS %s: %s is not available on the salt master in saltenv(s): %[1]s ", saltenv, absolute)
		return
	}
	for _, sls := range g.expand(saltenv, absolute) {
		included, found := g.load(slsName{saltenv, sls})
		if !found {
			g.problems.addf("Specified SLS %s in saltenv %s is not available on the salt master or through a configured fileserver", sls, saltenv)
			continue
		}
		for _, body := range included.bodies() {
			body.Set(includedFrom, append(body.List(includedFrom), from.sls))
		}
		g.merge(part, included)
	}
}

const includedFrom = "__sls_included_from__"

// resolveRelative climbs one package for each leading dot of name.
func resolveRelative(name, from string, isInit bool) (string, bool) {
	rest := strings.TrimLeft(name, ".")
	levels := len(name) - len(rest)
	if levels == 0 {
		return name, true
	}
	packages := strings.Split(from, ".")
	if isInit {
		packages = append(packages, "init")
	}
	if levels > len(packages) {
		return "", false
	}
	return strings.Join(append(packages[:len(packages)-levels], rest), "."), true
}

func (g *gatherer) merge(into, from *High) {
	into.extends = append(into.extends, from.extends...)
	into.excludes = append(into.excludes, from.excludes...)
	for id, body := range from.bodies() {
		if held := into.body(id); held != nil {
			g.problems.addf("Detected conflicting IDs, SLS IDs need to be globally unique.\n"+
				"    The conflicting ID is '%s' and is found in SLS '%s:%s' and SLS '%s:%s'",
				value.Str(id), held.Text("__env__"), held.Text("__sls__"), body.Text("__env__"), body.Text("__sls__"))
		}
		into.ids.Set(id, body)
	}
}

// number comes after a file's includes, so that their states run first.
func (g *gatherer) number(part *High) {
	for _, body := range part.bodies() {
		for _, module := range modules(body) {
			if declaration := body.List(module); g.autoOrder && declaration != nil && argumentIndex(declaration, "order") < 0 {
				body.Set(module, append(declaration, value.NewMap("order", g.nextOrder)))
				g.nextOrder++
			}
		}
	}
}
