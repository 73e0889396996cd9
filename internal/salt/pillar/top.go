package pillar

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"brine/internal/py/pyre"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/salt/render"
)

// target is one entry of the merged top files.
type target struct {
	targetKey
	order int
	names []string
}

type targetKey struct{ kind, expression string }

// section is the targets for one environment, in the order in which they apply.
type section struct {
	env     string
	targets []target
}

func (b *build) topEnvs() []string {
	only := b.request.Pillarenv
	if only == "" && b.strategy == render.None {
		only = cmp.Or(b.request.Saltenv, "base")
	}
	return slices.DeleteFunc(slices.Clone(b.envs), func(env string) bool { return only != "" && env != only })
}

// readTop merges the top files. Any of them may speak for any environment, and the last word on a target wins.
func (b *build) readTop() []section {
	written := value.NewMap()
	for _, env := range b.topEnvs() {
		for _, top := range b.topFiles(env) {
			if !collect(written, top) {
				b.malformedTop(env, "expected environments, each a mapping from targets to lists of SLS names")
				return nil
			}
		}
	}
	var sections []section
	for _, env := range written.Names() {
		s := section{env: env}
		for expression, entries := range written.Map(env).All() {
			// Salt matches no minion to a target that YAML read as a number.
			if text, ok := expression.(string); ok {
				list, _ := entries.([]any)
				s.targets = append(s.targets, b.readTarget(env, text, list))
			}
		}
		slices.SortStableFunc(s.targets, func(x, y target) int { return cmp.Compare(x.order, y.order) })
		sections = append(sections, s)
	}
	return sections
}

func (b *build) malformedTop(env, cause string) {
	b.log.Error("The pillar top file is malformed: "+cause, "saltenv", env, "file", b.topFile)
	b.failf("Error encountered while rendering pillar top file.")
}

// topFiles renders an environment's top file and those that it includes.
func (b *build) topFiles(env string) []any {
	file, found := b.find(env, b.topFile)
	if !found {
		return nil
	}
	top, err := b.render(env, file, "", nil)
	if err != nil {
		b.failf("Rendering Primary Top file failed, render error:\n%v", err)
		return nil
	}
	tops := []any{top}
	primary, _ := top.(*value.Map)
	for _, name := range primary.Strings("include") {
		file, found := b.find(env, render.Paths(name)...)
		if !found {
			b.log.Error("A pillar top file includes one that does not exist", "saltenv", env, "include", name)
		} else if included, err := b.render(env, file, "", nil); err != nil {
			b.failf("Rendering Top file %s failed, render error:\n%v", name, err)
		} else {
			tops = append(tops, included)
		}
	}
	return tops
}

// collect adds a top file's targets to written, and reports whether it is well formed.
func collect(written *value.Map, top any) bool {
	envs, ok := top.(*value.Map)
	for env, body := range envs.Named() {
		if env == "include" {
			continue
		}
		targets, isMap := body.(*value.Map)
		ok = ok && isMap
		for _, entries := range targets.All() {
			_, isList := entries.([]any)
			ok = ok && isList
		}
		written.Set(env, written.Map(env).Copy().Update(targets))
	}
	return ok
}

func (b *build) readTarget(env, expression string, entries []any) target {
	t := target{targetKey: targetKey{"compound", expression}}
	optional := false
	for _, entry := range entries {
		switch entry := entry.(type) {
		case string:
			t.names = append(t.names, entry)
		case *value.Map:
			if kind, ok := entry.Lookup("match"); ok {
				t.kind = value.Str(kind)
			}
			if order, ok := entry.Lookup("order"); ok {
				number, _ := strconv.ParseFloat(value.Str(order), 64)
				t.order = int(number)
			}
			optional = optional || entry.Bool("ignore_missing")
		}
	}
	for _, name := range t.names {
		if optional {
			b.optional[slsKey{env, name}] = true
		}
	}
	return t
}

// matches returns the SLS names and globs that a section gives this minion.
func (b *build) matches(s section) []string {
	var names []string
	for _, t := range s.targets {
		if !b.isTarget(t.targetKey) {
			continue
		}
		for _, name := range t.names {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (b *build) isTarget(key targetKey) bool {
	compiled, known := b.targets.Get(key)
	var err error
	if !known {
		compiled, err = match.Compile(key.kind, key.expression, match.Options{Nodegroups: b.nodegroups})
		if err != nil && slices.Contains(match.Kinds(), key.kind) && !errors.Is(err, pyre.ErrPattern) {
			// Salt too only logs a malformed expression, and gives the rest of the pillar.
			b.log.Error("A target in the pillar top file matches nobody", "target", key.expression, "error", err)
			return false
		}
		if err == nil {
			b.targets.Put(key, compiled, len(key.expression))
		}
	}
	matched := false
	if err == nil {
		matched, err = compiled.Check(match.Minion{ID: b.request.ID, Grains: b.host.Grains, Pillar: b.host.Pillar})
	}
	if err != nil {
		b.failf("Cannot match the target '%s' of the pillar top file: %v", key.expression, err)
	}
	return matched && err == nil
}

// inOrder keeps the sections that count for this request, with those of env_order first.
func (b *build) inOrder(sections []section) []section {
	sections = slices.DeleteFunc(sections, func(s section) bool { return b.request.Pillarenv != "" && s.env != b.request.Pillarenv })
	rank := func(s section) int {
		if i := slices.Index(b.envOrder, s.env); i >= 0 {
			return i
		}
		return len(b.envOrder)
	}
	slices.SortStableFunc(sections, func(x, y section) int { return cmp.Compare(rank(x), rank(y)) })
	return sections
}
