package match

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxNesting is where Python, which evaluates these expressions in Salt, gives up too.
const maxNesting = 200

var (
	prefixedWord = regexp.MustCompile(`^(?:([GPIJ])(.)?|([LSERTM]))@(.+)$`)
	prefixKinds  = map[string]string{
		"G": "grain", "P": "grain_pcre", "I": "pillar", "J": "pillar_pcre", "L": "list", "S": "ipcidr", "E": "pcre",
	}
)

func isOperator(word string) bool {
	return slices.Contains([]string{"and", "or", "not", "(", ")"}, word)
}

// parser reads the words of a compound target. "not" binds tightest, then "and", then "or".
type parser struct {
	*compiler
	words []string
}

func (c *compiler) compound(words []string) (test, error) {
	words, err := ExpandNodegroups(words, c.nodegroups)
	if err != nil {
		return nil, err
	}
	p := parser{c, words}
	whole, err := p.disjunction(0)
	if err == nil && len(p.words) > 0 {
		err = fmt.Errorf("expected 'and' or 'or' before %q; parentheses need spaces around them", p.words[0])
	}
	return whole, err
}

func (p *parser) at(word string) bool { return len(p.words) > 0 && p.words[0] == word }

func (p *parser) take(word string) bool {
	if !p.at(word) {
		return false
	}
	p.words = p.words[1:]
	return true
}

func (p *parser) disjunction(depth int) (test, error) {
	conjunction := func() (test, error) {
		// "a not b" means "a and not b".
		return series(func() (test, error) { return p.negation(depth) }, func() bool { return p.take("and") || p.at("not") }, false)
	}
	return series(conjunction, func() bool { return p.take("or") }, true)
}

// series joins operands into a test that stops at the first to give decisive.
func series(operand func() (test, error), more func() bool, decisive bool) (test, error) {
	var tests []test
	for len(tests) == 0 || more() {
		next, err := operand()
		if err != nil {
			return nil, err
		}
		tests = append(tests, next)
	}
	return func(m Minion) (bool, error) {
		for _, next := range tests {
			if matched, err := next(m); err != nil || matched == decisive {
				return matched, err
			}
		}
		return !decisive, nil
	}, nil
}

func (p *parser) negation(depth int) (test, error) {
	if !p.take("not") {
		return p.operand(depth)
	}
	inner, err := p.operand(depth)
	return func(m Minion) (bool, error) {
		matched, err := inner(m)
		return !matched, err
	}, err
}

func (p *parser) operand(depth int) (test, error) {
	switch {
	case len(p.words) == 0:
		return nil, errors.New("a target is missing at the end")
	case depth >= maxNesting:
		return nil, fmt.Errorf("parentheses are nested deeper than %d", maxNesting)
	case p.take("("):
		inner, err := p.disjunction(depth + 1)
		if err == nil && !p.take(")") {
			err = errors.New("a ')' is missing; parentheses need spaces around them")
		}
		return inner, err
	case isOperator(p.words[0]):
		return nil, fmt.Errorf("expected a target, found %q", p.words[0])
	}
	word := p.words[0]
	p.words = p.words[1:]
	return p.word(word)
}

func (p *parser) word(word string) (test, error) {
	parts := prefixedWord.FindStringSubmatch(word)
	if parts == nil {
		return p.compile("glob", word, "")
	}
	prefix := parts[1] + parts[3]
	kind, known := prefixKinds[prefix]
	if !known {
		return nil, fmt.Errorf("%s@ targets are not supported", prefix)
	}
	if p.exactPillar && strings.HasPrefix(kind, "pillar") {
		kind = "pillar_exact"
	}
	compiled, err := p.compile(kind, parts[4], cmp.Or(parts[2], ":"))
	if err != nil && kind == "ipcidr" {
		// Salt goes on with the rest of the expression.
		return never, nil
	}
	return compiled, err
}
