package jinja

import (
	"slices"

	"brine/internal/py/value"
)

type macro struct {
	name     string
	params   []string
	defaults []expr
	body     stmt
	cost     int
	// A macro takes extra arguments, or a caller, only if its body mentions them.
	takesArgs, takesKeywords, takesCaller bool
}

func (p *parser) signature(m *macro) {
	start := p.at
	p.expect("(")
	p.commaList(")", func() {
		p.deepen()
		m.params = append(m.params, p.name())
		var fallback expr
		if p.take("=") {
			fallback = p.expression()
		} else if len(m.defaults) > 0 && m.defaults[len(m.defaults)-1] != nil {
			p.fail("non-default argument follows default argument")
		}
		m.defaults = append(m.defaults, fallback)
	})
	m.cost = p.at - start
}

func (p *parser) macroBody(m *macro, end string) {
	start := p.at
	m.body = p.detached(end)
	mentions := func(name string) bool { return p.lastUse[name] > start && !slices.Contains(m.params, name) }
	m.takesArgs, m.takesKeywords, m.takesCaller = mentions("varargs"), mentions("kwargs"), mentions("caller")
}

func (p *parser) macroTag() stmt {
	defer p.restore(p.depth)
	m := &macro{name: p.name()}
	p.signature(m)
	p.macroBody(m, "endmacro")
	return simple(func(s *scope) { s.set(m.name, m.closure(s)) })
}

func (p *parser) callTag() stmt {
	defer p.restore(p.depth)
	caller := &macro{name: "caller"}
	if p.sees("(") {
		p.signature(caller)
	}
	callee := p.primary()
	for p.take(".") {
		p.deepen()
		callee = p.member(callee)
	}
	if !p.sees("(") {
		p.unexpected("a call")
	}
	written := p.arguments()
	p.macroBody(caller, "endcall")
	return printing(func(s *scope) any {
		f := callee(s)
		args, kwargs := written.evaluate(s)
		return s.call(f, args, kwargs.Copy().Set("caller", caller.closure(s)))
	})
}

func (m *macro) closure(home *scope) function {
	home.allocate(containerBytes + len(home.vars)*itemBytes)
	return func(r *run, args []any, kwargs *value.Map) any {
		r.work(m.cost)
		inner := home.inner()
		m.bind(inner, args, kwargs.Copy())
		return r.capture(func() { m.body(inner) })
	}
}

func (m *macro) bind(s *scope, args []any, kwargs *value.Map) {
	var unset []int
	for i, name := range m.params {
		v, given := kwargs.Lookup(name)
		switch {
		case i < len(args):
			v = args[i]
		case given:
			kwargs.Delete(name)
		default:
			v, unset = &undefined{hint: "parameter '" + name + "' was not provided"}, append(unset, i)
		}
		s.set(name, v)
	}
	m.bindExtras(s, args[min(len(args), len(m.params)):], kwargs)
	for _, i := range unset {
		if m.defaults[i] != nil {
			s.set(m.params[i], m.defaults[i](s))
		}
	}
}

func (m *macro) bindExtras(s *scope, args []any, kwargs *value.Map) {
	if m.takesCaller {
		caller := kwargs.Get("caller")
		if kwargs.Delete("caller"); caller == nil {
			caller = &undefined{hint: "No caller defined"}
		}
		s.set("caller", caller)
	}
	if m.takesKeywords {
		s.set("kwargs", &dict{entries: kwargs, owned: true})
	} else if kwargs.Len() > 0 {
		failf("macro '%s' takes no keyword argument '%s'", m.name, kwargs.Names()[0])
	}
	if m.takesArgs {
		s.set("varargs", tuple(args))
	} else if len(args) > 0 {
		failf("macro '%s' takes not more than %d argument(s)", m.name, len(m.params))
	}
}
