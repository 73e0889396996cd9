package jinja

import "brine/internal/py/value"

func (p *parser) postfix(result expr) expr {
	defer p.restore(p.depth)
	for {
		switch owner := result; {
		case p.take("."):
			result = p.member(owner)
		case p.take("["):
			result = p.subscript(owner)
			p.expect("]")
		case p.sees("("):
			result = p.call(owner)
		default:
			return result
		}
		p.deepen()
	}
}

func (p *parser) member(owner expr) expr {
	if p.peek().kind == tokenNumber {
		index := p.number()
		return func(s *scope) any { return s.item(owner(s), index) }
	}
	name := p.name()
	return func(s *scope) any { return s.attribute(owner(s), name) }
}

func (p *parser) subscript(owner expr) expr {
	bounds := []expr{constant(nil), constant(nil), constant(nil)}
	if !p.sees(":") {
		if bounds[0] = p.tuple(p.expression); !p.sees(":") {
			return func(s *scope) any { return s.item(owner(s), bounds[0](s)) }
		}
	}
	for i := 1; i < len(bounds) && p.take(":"); i++ {
		if !p.sees(":") && !p.sees("]") {
			bounds[i] = p.expression()
		}
	}
	return func(s *scope) any { return s.slice(owner(s), bounds[0](s), bounds[1](s), bounds[2](s)) }
}

// arguments are those of a call as written.
type arguments struct {
	positional       []expr
	names            []string
	named            []expr
	spread, keywords expr
}

// arguments reads a list in parentheses, if one comes next.
func (p *parser) arguments() *arguments {
	a := new(arguments)
	if !p.take("(") {
		return a
	}
	p.commaList(")", func() {
		switch {
		case a.keywords != nil:
			p.unexpected("')'")
		case a.spread == nil && p.take("*"):
			a.spread = p.expression()
		case p.take("**"):
			a.keywords = p.expression()
		case p.peek().kind == tokenName && p.sees(p.peek().text, "="):
			a.names = append(a.names, p.name())
			p.next()
			a.named = append(a.named, p.expression())
		case a.spread != nil || a.names != nil:
			p.fail("a positional argument follows a keyword argument")
		default:
			a.positional = append(a.positional, p.expression())
		}
	})
	return a
}

// evaluate returns the arguments after those in args. kwargs is nil if there are none.
func (a *arguments) evaluate(s *scope, args ...any) ([]any, *value.Map) {
	for _, e := range a.positional {
		args = append(args, e(s))
	}
	if a.spread != nil {
		args = append(args, s.items(a.spread(s))...)
	}
	if a.names == nil && a.keywords == nil {
		return args, nil
	}
	kwargs := value.NewMap()
	add := func(name string, v any) {
		if kwargs.Has(name) {
			failf("got multiple values for keyword argument '%s'", name)
		}
		kwargs.Set(name, v)
	}
	for i, name := range a.names {
		add(name, a.named[i](s))
	}
	if a.keywords != nil {
		for _, entry := range s.entries(asDict(a.keywords(s))) {
			add(asText(entry[0]), entry[1])
		}
	}
	return args, kwargs
}

func (p *parser) call(callee expr) expr {
	written := p.arguments()
	return func(s *scope) any {
		f := callee(s)
		args, kwargs := written.evaluate(s)
		return s.call(f, args, kwargs)
	}
}

func (p *parser) dottedName() string {
	name := p.name()
	for p.take(".") {
		name += "." + p.name()
	}
	return name
}

type transform func(*scope, any) any

func (p *parser) filter() transform {
	name, written := p.dottedName(), p.arguments()
	return func(s *scope, operand any) any {
		args, kwargs := written.evaluate(s, operand)
		return s.filter(name, args, kwargs)
	}
}

func (p *parser) test(operand expr) expr {
	negated, name := p.take("not"), p.dottedName()
	kind, bracketed := p.peek().kind, p.sees("(")
	written := p.arguments()
	isWord := kind == tokenName && !p.sees("else") && !p.sees("or") && !p.sees("and")
	if !bracketed && (isWord || kind == tokenString || kind == tokenNumber || p.sees("[") || p.sees("{")) {
		written.positional = []expr{p.postfix(p.primary())}
	}
	return func(s *scope) any {
		args, kwargs := written.evaluate(s, operand(s))
		return s.test(name, args, kwargs) != negated
	}
}
