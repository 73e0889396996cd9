package jinja

import "strings"

// page is one rendering of a template, together with those that it extends.
type page struct {
	top *scope
	// blocks holds the versions of each block, the most derived first.
	blocks map[string][]block
	// parent is set by "extends". From then on nothing is printed to output.
	parent *loaded
	output *strings.Builder
}

type block struct {
	body   stmt
	origin string
}

// renderPage writes a template to r.out and returns its top-level scope.
func (r *run) renderPage(name string, t *template, outer *scope) *scope {
	before := r.enter()
	top := outer.inner()
	pg := &page{top: top, output: r.out}
	top.page = pg
	for {
		top.origin = name
		pg.addBlocks(t, name)
		if t.body(top); pg.parent == nil {
			r.leave(before)
			return top
		}
		name, t, pg.parent = pg.parent.path, pg.parent.template, nil
		top = pg.continued()
		r.enter()
	}
}

// continued gives the parent template the same variables under its own name.
func (pg *page) continued() *scope {
	if pg.top.vars == nil {
		pg.top.vars = map[string]any{}
	}
	pg.top = new(*pg.top)
	return pg.top
}

func (pg *page) addBlocks(t *template, origin string) {
	pg.top.allocate(len(t.blocks) * containerBytes)
	for name, body := range t.blocks {
		if pg.blocks == nil {
			pg.blocks = map[string][]block{}
		}
		pg.blocks[name] = append(pg.blocks[name], block{body, origin})
	}
}

func (s *scope) silenced() bool { return s.page.parent != nil && s.out == s.page.output }

func (p *parser) extendsTag() stmt {
	name := p.expression()
	return simple(func(s *scope) {
		if s != s.page.top || s.page.parent != nil {
			failf("'extends' must come once, at the top level")
		}
		s.page.parent = s.mustLoad(name(s))
	})
}

func (p *parser) blockTag() stmt {
	name, scoped := p.name(), p.take("scoped")
	body := p.detached("endblock")
	p.take(name)
	if p.blocks[name] != nil {
		p.fail("block '%s' defined twice", name)
	}
	p.blocks[name] = body
	return printing(func(s *scope) any {
		if scoped {
			return renderBlock(s, s.page.blocks[name])
		}
		return renderBlock(s.page.top, s.page.blocks[name])
	})
}

func renderBlock(outer *scope, versions []block) string {
	if len(versions) == 0 {
		failf("there is no parent block")
	}
	before := outer.enter()
	inner := outer.inner()
	inner.origin = versions[0].origin
	inner.set("super", def("", func(*call) any { return renderBlock(outer, versions[1:]) }).named("super"))
	text := outer.capture(func() { versions[0].body(inner) })
	outer.leave(before)
	return text
}
