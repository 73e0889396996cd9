package jinja

import (
	"slices"
	"strings"
)

// statements reads up to a tag with one of the names in ends, and returns that
// name. Without ends it reads to the end of the template.
func (p *parser) statements(ends ...string) (stmt, string) {
	defer p.restore(p.depth)
	p.deepen()
	var steps []step
	for {
		start, nested, first := p.at, p.nested, p.next()
		var do stmt
		switch first.kind {
		case tokenEOF:
			if len(ends) > 0 {
				p.fail("Unexpected end of template. Jinja was looking for the following tags: '%s'", strings.Join(ends, "' or '"))
			}
			return sequence(steps), ""
		case tokenData:
			do = printing(constant(first.text))
		case tokenPrint:
			do = printing(p.tuple(p.expression))
			p.end()
		default:
			name := p.name()
			if slices.Contains(ends, name) {
				return sequence(steps), name
			}
			do = p.tag(name)
			p.end()
		}
		steps = append(steps, step{do, first.line, p.at - start - (p.nested - nested)})
		p.nested = nested + p.at - start
	}
}

// step is a statement with its line, and its cost in tokens.
type step struct {
	do         stmt
	line, cost int
}

func sequence(steps []step) stmt {
	return func(s *scope) flow {
		for _, next := range steps {
			s.file, s.line = s.origin, next.line
			s.work(next.cost)
			if ending := next.do(s); ending != flowNext {
				return ending
			}
		}
		return flowNext
	}
}

// simple makes a statement of an action that cannot leave a loop.
func simple(action func(*scope)) stmt {
	return func(s *scope) flow {
		action(s)
		return flowNext
	}
}

func printing(e expr) stmt {
	return simple(func(s *scope) {
		if !s.silenced() {
			text := s.display(e(s))
			s.append(s.out, text)
		}
	})
}

// body closes the opening tag, then reads statements as far as one of ends.
func (p *parser) body(ends ...string) (stmt, string) {
	p.take(":")
	p.end()
	return p.statements(ends...)
}

// detached reads a body that "break" and "continue" cannot leave.
func (p *parser) detached(end string) stmt {
	outer := p.inLoop
	p.inLoop = false
	body, _ := p.body(end)
	p.inLoop = outer
	return body
}

var otherJinjaTags = []string{"autoescape", "trans", "debug"}

func (p *parser) tag(name string) stmt {
	switch name {
	case "if":
		return p.ifTag()
	case "for":
		return p.forTag()
	case "break", "continue":
		return p.leaveTag(name)
	case "set":
		return p.setTag()
	case "do":
		e := p.tuple(p.expression)
		return simple(func(s *scope) { e(s) })
	case "print":
		return printing(p.expression())
	case "with":
		return p.withTag()
	case "filter":
		return printing(p.captured(p.filters(p.filter()), "endfilter"))
	case "macro":
		return p.macroTag()
	case "call":
		return p.callTag()
	case "include":
		return p.includeTag()
	case "import", "import_yaml", "import_json", "import_text":
		return p.importTag(strings.TrimPrefix(name, "import"))
	case "from":
		return p.fromTag()
	case "load_yaml", "load_json", "load_text":
		return p.loadTag(name)
	case "extends":
		return p.extendsTag()
	case "block":
		return p.blockTag()
	case "profile":
		p.expect("as")
		p.expression()
		body, _ := p.body("endprofile")
		return body
	}
	if slices.Contains(otherJinjaTags, name) {
		p.fail("the tag '%s' is not supported", name)
	}
	panic(syntaxError(p.file, p.peek().line, "Encountered unknown tag '%s'", name))
}

func (p *parser) ifTag() stmt {
	type branch struct {
		line      int
		condition expr
		body      stmt
	}
	var branches []branch
	end := "elif"
	for end == "elif" {
		next := branch{line: p.peek().line, condition: p.tuple(p.or)}
		next.body, end = p.body("elif", "else", "endif")
		branches = append(branches, next)
	}
	otherwise := sequence(nil)
	if end == "else" {
		otherwise, _ = p.body("endif")
	}
	return func(s *scope) flow {
		for _, next := range branches {
			if s.line = next.line; truth(next.condition(s)) {
				return next.body(s)
			}
		}
		return otherwise(s)
	}
}

// assigner binds a value to the names on the left of "=" or "in".
type assigner func(*scope, any)

func (p *parser) target() assigner {
	defer p.restore(p.depth)
	p.deepen()
	targets := []assigner{p.singleTarget()}
	if !p.sees(",") {
		return targets[0]
	}
	for p.take(",") && !p.sees(")") {
		targets = append(targets, p.singleTarget())
	}
	return func(s *scope, v any) {
		items := s.items(v)
		if len(items) != len(targets) {
			failf("expected %d values to unpack, got %d", len(targets), len(items))
		}
		for i, assign := range targets {
			assign(s, items[i])
		}
	}
}

func (p *parser) singleTarget() assigner {
	if p.take("(") {
		inner := p.target()
		p.expect(")")
		return inner
	}
	name := p.name()
	p.assignable(name)
	if !p.take(".") {
		return func(s *scope, v any) { s.set(name, v) }
	}
	attribute := p.name()
	return func(s *scope, v any) {
		space, ok := s.lookup(name).(*namespace)
		if !ok {
			failf("cannot assign attribute on non-namespace object")
		}
		s.store(space.members, attribute, v)
	}
}

func (p *parser) setTag() stmt {
	assign := p.target()
	var e expr
	if p.take("=") {
		e = p.tuple(p.expression)
	} else {
		e = p.captured(p.filters(), "endset")
	}
	return simple(func(s *scope) { assign(s, e(s)) })
}

func (p *parser) loadTag(filter string) stmt {
	p.expect("as")
	assign, text := p.target(), p.captured(nil, "endload")
	return simple(func(s *scope) { assign(s, s.filter(filter, []any{text(s)}, nil)) })
}

func (p *parser) filters(chain ...transform) []transform {
	for p.take("|") {
		chain = append(chain, p.filter())
	}
	return chain
}

// captured reads a body whose output, once filtered, is a value.
func (p *parser) captured(filters []transform, end string) expr {
	body := p.detached(end)
	return func(s *scope) any {
		var v any = s.capture(func() { body(s.inner()) })
		for _, apply := range filters {
			v = apply(s, v)
		}
		return v
	}
}

func (p *parser) withTag() stmt {
	var targets []assigner
	var values []expr
	for !p.atEnd() {
		if targets != nil {
			p.expect(",")
		}
		targets = append(targets, p.target())
		p.expect("=")
		values = append(values, p.expression())
	}
	body, _ := p.body("endwith")
	return func(s *scope) flow {
		inner := s.inner()
		for i, assign := range targets {
			assign(inner, values[i](s))
		}
		return body(inner)
	}
}

func (p *parser) assignable(name string) {
	if _, reserved := literals[name]; reserved {
		p.fail("can't assign to '%s'", name)
	}
}
