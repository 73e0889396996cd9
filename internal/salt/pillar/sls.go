package pillar

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/salt/render"
	"brine/internal/salt/roots"
	"brine/internal/salt/saltlog"
)

// Limits on one pillar, which templates that make up their own includes could pass.
const (
	maxFiles        = 10_000
	maxIncludeDepth = 100
)

func (b *build) find(env string, paths ...string) (roots.File, bool) {
	for _, path := range paths {
		if file, ok := b.roots.Find(env, path); ok && slices.Contains(b.envs, env) {
			return file, true
		}
	}
	return roots.File{}, false
}

func (b *build) render(env string, file roots.File, sls string, vars *value.Map) (any, error) {
	if b.files++; b.files > maxFiles {
		return nil, fmt.Errorf("one pillar may use at most %d files", maxFiles)
	}
	if err := b.ctx.Err(); err != nil {
		return nil, err
	}
	text, err := b.roots.Text(file)
	if err != nil {
		return nil, err
	}
	load := func(path string) (string, error) {
		if other, ok := b.find(env, path); ok {
			return b.roots.Text(other)
		}
		return "", fs.ErrNotExist
	}
	vars = value.NewMap("tplpath", file.Path).Update(vars)
	return b.renderer.Data(b.ctx, b.host, render.File{Path: file.Rel, Text: text, Saltenv: env, SLS: sls, Vars: vars, Load: load})
}

// existing returns the SLS names that a name or glob stands for. Only a glob costs a walk of the tree.
func (b *build) existing(env, pattern string) []string {
	if !strings.ContainsAny(pattern, "*?[") {
		if _, ok := b.find(env, render.Paths(pattern)...); ok && !strings.Contains(pattern, "/") && !strings.Contains(pattern, "..") {
			return []string{pattern}
		}
		return nil
	}
	if b.available[env] == nil {
		listing, err := b.roots.List(env, "")
		if err != nil {
			b.failf("Cannot list the pillar files: %v", err)
		}
		b.available[env] = render.Names(listing.Files)
	}
	return slices.DeleteFunc(slices.Clone(b.available[env]), func(name string) bool { return !match.Glob(pattern, name) })
}

// renderMatches renders and merges the files that the top files give the minion.
func (b *build) renderMatches(sections []section) *value.Map {
	data := b.override()
	for _, s := range b.inOrder(sections) {
		t := tree{build: b, env: s.env, rendered: map[string]*value.Map{}}
		for _, pattern := range b.matches(s) {
			if !slices.Contains(b.envs, s.env) {
				b.failf("No matching pillar environment for environment '%s' found", s.env)
				continue
			}
			names := []string{pattern}
			if strings.ContainsAny(pattern, "*?[") {
				names = orElse(b.existing(s.env, pattern), pattern)
			}
			for _, name := range names {
				data = b.merge(data, t.load(name, nil, 0))
			}
		}
	}
	return data
}

func orElse(names []string, fallback string) []string {
	if len(names) == 0 {
		return []string{fallback}
	}
	return names
}

// tree renders the SLS files of one environment.
type tree struct {
	*build
	env string
	// rendered holds each file's own data. A second include gets just that, which also ends cycles.
	rendered map[string]*value.Map
}

// load returns an SLS file merged with its includes, or nil.
func (t *tree) load(sls string, vars *value.Map, depth int) *value.Map {
	file, found := t.find(t.env, render.Paths(sls)...)
	if !found {
		if !t.optional[slsKey{t.env, sls}] && len(t.roots.Dirs(t.env)) > 0 {
			t.failf("Specified SLS '%s' in environment '%s' is not available on the salt master", sls, t.env)
		}
		return nil
	}
	t.rendered[sls] = nil
	result, err := t.render(t.env, file, sls, vars)
	if err == nil && depth > maxIncludeDepth {
		err = fmt.Errorf("includes nest deeper than %d", maxIncludeDepth)
	}
	if err != nil {
		t.renderFailed(sls, err)
		return nil
	}
	data, isMap := result.(*value.Map)
	if !isMap && value.Truthy(result) {
		t.failf("SLS '%s' does not render to a dictionary", sls)
	}
	includes, isList := data.Get("include").([]any)
	if isList {
		data.Delete("include")
	} else if data.Has("include") {
		t.failf("Include Declaration in SLS '%s' is not formed as a list", sls)
	}
	t.rendered[sls] = data
	if !isList {
		return value.Clone(data)
	}
	parent := strings.Split(sls, ".")
	if !strings.HasSuffix(file.Rel, "/init.sls") {
		parent = parent[:len(parent)-1]
	}
	return t.withIncludes(value.Clone(data), t.includeAll(includes, parent, vars, depth+1))
}

// renderFailed keeps the cause, which may quote secrets, from the minion unless the options allow it.
func (t *tree) renderFailed(sls string, err error) {
	message := fmt.Sprintf("Rendering SLS '%s' failed, render error:\n%v", sls, err)
	if t.hideRenderErrors {
		t.log.Log(t.ctx, saltlog.LevelCritical, message, "minion", t.request.ID)
		message = fmt.Sprintf("Rendering SLS '%s' failed. Please see master log for details.", sls)
	}
	t.failf("%s", message)
}

func (t *tree) withIncludes(own *value.Map, included []*value.Map) *value.Map {
	layers := slices.Concat(included, []*value.Map{own})
	if t.includesWin {
		layers = slices.Concat([]*value.Map{own}, included)
	}
	merged := value.NewMap()
	for _, layer := range layers {
		merged = t.merge(merged, layer)
	}
	return merged
}

func (t *tree) includeAll(includes []any, parent []string, vars *value.Map, depth int) []*value.Map {
	var layers []*value.Map
	for _, include := range includes {
		pattern, key := value.Str(include), ""
		if options, ok := include.(*value.Map); ok && options.Len() > 0 {
			// As in Salt, these defaults also reach the plain includes that follow.
			pattern = options.Names()[0]
			vars, key = options.Map(pattern).Map("defaults"), options.Map(pattern).Text("key")
		}
		if strings.Count(key, ":") >= value.MaxDepth {
			t.failf("The key of the include '%s' is nested deeper than %d", pattern, value.MaxDepth)
			continue
		}
		for _, name := range t.resolve(pattern, parent) {
			data, seen := t.rendered[name]
			if data = value.Clone(data); !seen {
				data = t.load(name, vars, depth)
			}
			if data.Len() > 0 {
				layers = append(layers, nested(data, key))
			}
		}
	}
	return layers
}

// resolve expands an include. Salt tries ".name" from the root as well as from
// parent, and so takes a plain name twice.
func (t *tree) resolve(pattern string, parent []string) []string {
	names := t.existing(t.env, strings.ReplaceAll(strings.TrimLeft(pattern, "."), "/", "."))
	if rest, relative := strings.CutPrefix(pattern, "."); relative {
		pattern = strings.Join(slices.Concat(parent, []string{rest}), ".")
	}
	return orElse(append(names, t.existing(t.env, pattern)...), pattern)
}

func nested(data *value.Map, key string) *value.Map {
	if key != "" {
		for _, step := range slices.Backward(strings.Split(key, ":")) {
			data = value.NewMap(step, data)
		}
	}
	return data
}
