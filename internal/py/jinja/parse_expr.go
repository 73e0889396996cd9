package jinja

import "strings"

func constant(v any) expr { return func(*scope) any { return v } }

func evaluateAll(s *scope, exprs []expr) []any {
	s.allocate(containerBytes + len(exprs)*itemBytes)
	values := make([]any, len(exprs))
	for i, e := range exprs {
		values[i] = e(s)
	}
	return values
}

// tuple reads one item, or several with commas between them.
func (p *parser) tuple(item func() expr) expr {
	items := []expr{item()}
	if !p.sees(",") {
		return items[0]
	}
	for p.take(",") && !p.atEnd() && !p.sees(")") {
		items = append(items, item())
	}
	return func(s *scope) any { return tuple(evaluateAll(s, items)) }
}

func (p *parser) expression() expr {
	defer p.restore(p.depth)
	p.deepen()
	result := p.or()
	for p.take("if") {
		p.deepen()
		then, condition := result, p.or()
		otherwise := constant(&undefined{hint: "the inline if-expression was false and has no else", lenient: true})
		if p.take("else") {
			otherwise = p.expression()
		}
		result = func(s *scope) any {
			if truth(condition(s)) {
				return then(s)
			}
			return otherwise(s)
		}
	}
	return result
}

func (p *parser) or() expr { return p.logical("or", true, p.and) }

func (p *parser) and() expr { return p.logical("and", false, p.not) }

func (p *parser) logical(word string, decisive bool, operand func() expr) expr {
	defer p.restore(p.depth)
	result := operand()
	for p.take(word) {
		p.deepen()
		left, right := result, operand()
		result = func(s *scope) any {
			if v := left(s); truth(v) == decisive {
				return v
			}
			return right(s)
		}
	}
	return result
}

func (p *parser) not() expr {
	if !p.take("not") {
		return p.comparison()
	}
	defer p.restore(p.depth)
	p.deepen()
	operand := p.not()
	return func(s *scope) any { return !truth(operand(s)) }
}

func (p *parser) comparison() expr {
	first := p.sum()
	var operators []string
	var operands []expr
	for {
		operator, ok := p.takeAny("==", "!=", "<", "<=", ">", ">=", "in")
		if !ok && p.take("not", "in") {
			operator = "not in"
		} else if !ok {
			break
		}
		operators, operands = append(operators, operator), append(operands, p.sum())
	}
	if operators == nil {
		return first
	}
	return func(s *scope) any {
		left := first(s)
		for i, operator := range operators {
			right := operands[i](s)
			if !s.relate(operator, left, right) {
				return false
			}
			left = right
		}
		return true
	}
}

func (p *parser) sum() expr { return p.binary(p.concatenation, "+", "-") }

func (p *parser) product() expr { return p.binary(p.power, "*", "/", "//", "%") }

// power groups from the left, unlike Python's.
func (p *parser) power() expr { return p.binary(p.filtered, "**") }

func (p *parser) binary(operand func() expr, operators ...string) expr {
	defer p.restore(p.depth)
	result := operand()
	for operator, ok := p.takeAny(operators...); ok; operator, ok = p.takeAny(operators...) {
		p.deepen()
		left, right := result, operand()
		result = func(s *scope) any { return s.operate(operator, left(s), right(s)) }
	}
	return result
}

func (p *parser) concatenation() expr {
	parts := []expr{p.product()}
	for p.take("~") {
		parts = append(parts, p.product())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return func(s *scope) any {
		var out strings.Builder
		for _, part := range parts {
			s.append(&out, s.str(part(s)))
		}
		return out.String()
	}
}

func (p *parser) filtered() expr {
	defer p.restore(p.depth)
	result := p.unary()
	for {
		switch operand := result; {
		case p.take("|"):
			apply := p.filter()
			result = func(s *scope) any { return apply(s, operand(s)) }
		case p.take("is"):
			result = p.test(operand)
		case p.sees("("):
			result = p.call(operand)
		default:
			return result
		}
		p.deepen()
	}
}

func (p *parser) unary() expr {
	sign, signed := p.takeAny("-", "+")
	if !signed {
		return p.postfix(p.primary())
	}
	defer p.restore(p.depth)
	p.deepen()
	operand, factor := p.unary(), int64(1)
	if sign == "-" {
		factor = -1
	}
	return func(s *scope) any { return arithmetic("*", factor, operand(s)) }
}

func (p *parser) primary() expr {
	switch kind := p.peek().kind; {
	case kind == tokenName:
		return p.variable()
	case kind == tokenString:
		return constant(p.text())
	case kind == tokenNumber:
		return constant(p.number())
	case p.take("(", ")"):
		return constant(tuple{})
	case p.take("("):
		inner := p.tuple(p.expression)
		p.expect(")")
		return inner
	case p.take("["):
		var items []expr
		p.commaList("]", func() { items = append(items, p.expression()) })
		return func(s *scope) any { return &list{evaluateAll(s, items)} }
	case !p.take("{"):
		p.unexpected("an expression")
	}
	var pairs []expr
	p.commaList("}", func() {
		key := p.expression()
		p.expect(":")
		pairs = append(pairs, key, p.expression())
	})
	return func(s *scope) any {
		d, values := s.newDict(), evaluateAll(s, pairs)
		for i := 0; i < len(values); i += 2 {
			s.store(d, values[i], values[i+1])
		}
		return d
	}
}

var literals = map[string]any{"true": true, "True": true, "false": false, "False": false, "none": nil, "None": nil}

func (p *parser) variable() expr {
	name := p.name()
	if v, ok := literals[name]; ok {
		return constant(v)
	}
	p.lastUse[name] = p.at
	return func(s *scope) any { return s.lookup(name) }
}
