package jinja

import "brine/internal/py/value"

type forTag struct {
	assign          assigner
	condition       expr
	conditionCost   int
	recursive       bool
	body, otherwise stmt
}

func (p *parser) forTag() stmt {
	start := p.at
	tag := &forTag{assign: p.target(), otherwise: sequence(nil)}
	p.expect("in")
	source := p.tuple(p.or)
	if p.take("if") {
		tag.condition = p.expression()
	}
	tag.recursive, tag.conditionCost = p.take("recursive"), p.at-start
	outer, end := p.inLoop, ""
	p.inLoop = true
	tag.body, end = p.body("else", "endfor")
	if p.inLoop = outer; end == "else" {
		tag.otherwise, _ = p.body("endfor")
	}
	return func(s *scope) flow { return tag.run(s, source(s), 0) }
}

func (p *parser) leaveTag(name string) stmt {
	if !p.inLoop {
		p.fail("'%s' outside a loop", name)
	}
	ending := flowBreak
	if name == "continue" {
		ending = flowContinue
	}
	return func(*scope) flow { return ending }
}

func (tag *forTag) run(s *scope, source any, depth int) flow {
	l := &loop{tag: tag, scope: s, source: s.iterate(source), index: -1, depth: depth}
	// Jinja runs "else" unless some pass reached the end of the body.
	completed := false
	for l.advance() {
		pass := s.inner()
		tag.assign(pass, l.current)
		pass.set("loop", l)
		ending := tag.body(pass)
		if ending == flowBreak {
			break
		}
		completed = completed || ending == flowNext
	}
	if completed {
		return flowNext
	}
	return tag.otherwise(s.inner())
}

// loop is the variable of that name. It looks ahead only when asked, because
// the body may change what the condition lets through.
type loop struct {
	tag               *forTag
	scope             *scope
	source            iterator
	ahead             []any
	previous, current any
	index, depth      int
	lastChange        any
}

// fetch moves one more item into ahead.
func (l *loop) fetch() bool {
	for item, ok := l.source(); ok; item, ok = l.source() {
		l.scope.work(l.tag.conditionCost)
		if l.tag.condition != nil {
			trial := l.scope.inner()
			if l.tag.assign(trial, item); !truth(l.tag.condition(trial)) {
				continue
			}
		}
		l.ahead = append(l.ahead, item)
		return true
	}
	return false
}

func (l *loop) hasNext() bool { return len(l.ahead) > 0 || l.fetch() }

func (l *loop) advance() bool {
	if !l.hasNext() {
		return false
	}
	l.previous, l.current, l.ahead = l.current, l.ahead[0], l.ahead[1:]
	l.index++
	return true
}

func (l *loop) remaining() int {
	for l.fetch() {
		l.scope.allocate(itemBytes)
	}
	return len(l.ahead)
}

func (l *loop) attribute(name string) (any, bool) {
	switch name {
	case "index":
		return int64(l.index + 1), true
	case "index0":
		return int64(l.index), true
	case "revindex":
		return int64(l.remaining() + 1), true
	case "revindex0":
		return int64(l.remaining()), true
	case "length":
		return int64(l.index + 1 + l.remaining()), true
	case "depth":
		return int64(l.depth + 1), true
	case "depth0":
		return int64(l.depth), true
	case "first":
		return l.index == 0, true
	case "last":
		return !l.hasNext(), true
	case "previtem":
		return l.previous, l.index > 0
	case "nextitem":
		if l.hasNext() {
			return l.ahead[0], true
		}
	case "cycle":
		return def("first *", func(c *call) any { return c.all()[l.index%len(c.all())] }).named(name), true
	case "changed":
		return def("*", func(c *call) any {
			same := c.equal(l.lastChange, tuple(c.rest))
			l.lastChange = tuple(c.rest)
			return !same
		}).named(name), true
	}
	return nil, false
}

func (l *loop) recurse(args []any, kwargs *value.Map) any {
	if !l.tag.recursive || len(args) != 1 || kwargs.Len() > 0 {
		failf("only a loop marked 'recursive' can be called, with one argument")
	}
	return l.scope.capture(func() { l.tag.run(l.scope, args[0], l.depth+1) })
}
