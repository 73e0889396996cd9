package jinja

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"brine/internal/py/value"
)

// loaded is a template that a render has fetched, which it does once for each name.
type loaded struct {
	*template
	path string
	// shared is the result of importing it without context, which also happens once.
	shared *module
}

// module is an imported template: its top-level names, and its output.
type module struct {
	top  *scope
	text string
}

func (m *module) attribute(name string) (any, bool) {
	v, ok := m.top.vars[name]
	return v, ok && !strings.HasPrefix(name, "_") && !m.top.imported[name]
}

// load returns nil for a template that does not exist. Like Salt, it moves
// tpldir to each template that it loads by a path from the root, and resolves
// "./" and "../" against wherever tpldir then is.
func (r *run) load(name string) *loaded {
	if known, ok := r.loaded[name]; ok || r.env.Load == nil {
		return known
	}
	full, dir := name, path.Dir(name)
	if first, _, _ := strings.Cut(name, "/"); first == "." || first == ".." {
		var known bool
		if dir, known = r.location.Get("tpldir").(string); !known {
			return nil
		}
		full = path.Join(dir, name)
	}
	r.location = value.NewMap("tplfile", name, "tpldir", dir, "tpldot", strings.ReplaceAll(strings.TrimPrefix(dir, "."), "/", "."))
	r.work(callSteps)
	if full == ".." || strings.HasPrefix(full, "../") {
		return nil
	}
	source, err := r.env.Load(full)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	found := &loaded{template: r.compile(full, must(source, err)), path: full}
	r.loaded[name] = found
	return found
}

func (r *run) mustLoad(name any) *loaded {
	found := r.load(asText(name))
	if found == nil {
		failf("TemplateNotFound: %s", name)
	}
	return found
}

func (s *scope) runModule(source *loaded, withContext bool) *module {
	if !withContext && source.shared != nil {
		return source.shared
	}
	outer := s.globalScope()
	if withContext {
		outer = s.snapshot()
	}
	m := new(module)
	m.text = s.capture(func() { m.top = s.renderPage(source.path, source.template, outer) })
	if !withContext {
		source.shared = m
	}
	return m
}

func (p *parser) seesContext() bool { return p.sees("with", "context") || p.sees("without", "context") }

func (p *parser) context(fallback bool) bool {
	return p.take("with", "context") || !p.take("without", "context") && fallback
}

func (p *parser) includeTag() stmt {
	names, optional, withContext := p.expression(), p.take("ignore", "missing"), p.context(true)
	return simple(func(s *scope) {
		wanted := names(s)
		for _, name := range s.items(asSequence(wanted)) {
			if source := s.load(asText(name)); source != nil {
				text := s.runModule(source, withContext).text
				s.append(s.out, text)
				return
			}
		}
		if !optional {
			failf("TemplateNotFound: %s", s.str(wanted))
		}
	})
}

// importTag reads "import", and with a format such as "_yaml" also Salt's "import_yaml".
func (p *parser) importTag(format string) stmt {
	source := p.expression()
	p.expect("as")
	name, withContext := p.name(), p.context(false)
	return simple(func(s *scope) {
		m := s.runModule(s.mustLoad(source(s)), withContext)
		if format == "" {
			s.setImported(name, m)
		} else {
			s.set(name, s.filter("load"+format, []any{m}, nil))
		}
	})
}

func (p *parser) fromTag() stmt {
	source := p.expression()
	p.expect("import")
	var names, aliases []string
	for more := true; more && !p.seesContext(); more = p.take(",") {
		name := p.name()
		if strings.HasPrefix(name, "_") {
			p.fail("names starting with an underline can not be imported")
		}
		alias := name
		if p.take("as") {
			alias = p.name()
		}
		p.assignable(alias)
		names, aliases = append(names, name), append(aliases, alias)
	}
	withContext := p.context(false)
	return simple(func(s *scope) {
		from := s.mustLoad(source(s))
		m := s.runModule(from, withContext)
		for i, name := range names {
			v, ok := m.attribute(name)
			if !ok {
				v = &undefined{hint: "the template '" + from.path + "' does not export the requested name '" + name + "'"}
			}
			s.setImported(aliases[i], v)
		}
	})
}
