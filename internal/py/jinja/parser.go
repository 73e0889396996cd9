package jinja

import (
	"slices"
	"strconv"
	"strings"
)

// maxNesting bounds nested tags, brackets and chains of operators together.
const maxNesting = 500

// expr is a compiled expression, and stmt a compiled tag or run of them.
type (
	expr func(*scope) any
	stmt func(*scope) flow
)

// flow says how a statement ended.
type flow uint8

const (
	flowNext flow = iota
	flowBreak
	flowContinue
)

type template struct {
	body   stmt
	blocks map[string]stmt
	tokens int
}

type parser struct {
	file   string
	tokens []token
	at     int
	depth  int
	inLoop bool
	blocks map[string]stmt
	// lastUse holds where each variable was last read, which tells a macro whether it takes varargs.
	lastUse map[string]int
	// nested counts the tokens that inner statements have been charged for.
	nested int
}

func parse(file string, tokens []token) *template {
	p := parser{file: file, tokens: tokens, blocks: map[string]stmt{}, lastUse: map[string]int{}}
	body, _ := p.statements()
	return &template{body, p.blocks, len(tokens)}
}

func (p *parser) peek() token { return p.tokens[p.at] }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != tokenEOF {
		p.at++
	}
	return t
}

func (p *parser) fail(format string, args ...any) {
	panic(syntaxError(p.file, p.peek().line, format, args...))
}

func (p *parser) unexpected(wanted string) {
	// A string could be a secret.
	if p.peek().kind == tokenString {
		p.fail("expected %s, got a string", wanted)
	}
	p.fail("expected %s, got '%s'", wanted, p.peek().text)
}

// sees reports whether the next tokens are these names or operators.
func (p *parser) sees(words ...string) bool {
	for i, word := range words {
		if t := p.tokens[p.at+i]; t.text != word || t.kind != tokenName && t.kind != tokenOperator {
			return false
		}
	}
	return true
}

func (p *parser) take(words ...string) bool {
	seen := p.sees(words...)
	if seen {
		p.at += len(words)
	}
	return seen
}

func (p *parser) takeAny(words ...string) (string, bool) {
	i := slices.IndexFunc(words, func(word string) bool { return p.take(word) })
	if i < 0 {
		return "", false
	}
	return words[i], true
}

func (p *parser) expect(word string) {
	if !p.take(word) {
		p.unexpected("'" + word + "'")
	}
}

func (p *parser) name() string {
	if p.peek().kind != tokenName {
		p.unexpected("a name")
	}
	return p.next().text
}

func (p *parser) atEnd() bool { return p.peek().kind == tokenEnd }

func (p *parser) end() {
	if !p.atEnd() {
		p.unexpected("the end of the tag")
	}
	p.next()
}

// deepen counts one more level. Callers defer restore with the depth that they began at.
func (p *parser) deepen() {
	if p.depth++; p.depth > maxNesting {
		p.fail("nested or chained deeper than %d", maxNesting)
	}
}

func (p *parser) restore(depth int) { p.depth = depth }

// commaList calls item for each member of a list that may end in a comma, up to closing.
func (p *parser) commaList(closing string, item func()) {
	for first := true; !p.take(closing); first = false {
		if !first {
			if p.expect(","); p.take(closing) {
				return
			}
		}
		item()
	}
}

func (p *parser) number() any {
	text := strings.ToLower(strings.ReplaceAll(p.next().text, "_", ""))
	if !strings.HasPrefix(text, "0x") && strings.ContainsAny(text, ".e") {
		f, _ := strconv.ParseFloat(text, 64)
		return f
	}
	n, err := strconv.ParseInt(text, 0, 64)
	if err != nil {
		p.fail("integers beyond 64 bits are not supported; quote %.30s", text)
	}
	return n
}

// text reads adjacent string literals, with Python's escapes.
func (p *parser) text() string {
	var out strings.Builder
	for p.peek().kind == tokenString {
		quoted := p.peek().text
		for rest, found := quoted[1:len(quoted)-1], true; found; {
			var plain string
			plain, rest, found = strings.Cut(rest, `\`)
			if out.WriteString(plain); found {
				rest = p.escape(&out, rest)
			}
		}
		p.next()
	}
	return out.String()
}

func (p *parser) escape(out *strings.Builder, rest string) string {
	const letters, meanings = "\\'\"abfnrtv", "\\'\"\a\b\f\n\r\t\v"
	octal := min(3, len(rest)-len(strings.TrimLeft(rest, "01234567")))
	switch i := strings.IndexByte(letters, rest[0]); {
	case i >= 0:
		out.WriteByte(meanings[i])
	case rest[0] == '\n':
	case octal > 0:
		code, _ := strconv.ParseInt(rest[:octal], 8, 32)
		out.WriteRune(rune(code))
		return rest[octal:]
	case strings.IndexByte("xuUN", rest[0]) >= 0 || rest[0] >= 0x80:
		r, _, tail, err := strconv.UnquoteChar(`\`+rest[:min(len(rest), len("U00000000"))], 0)
		if err != nil {
			p.fail(`bad or unsupported escape \%.1s; write \\ for a backslash`, rest)
		}
		out.WriteRune(r)
		return rest[min(len(rest), len("U00000000"))-len(tail):]
	default:
		out.WriteString(`\` + rest[:1])
	}
	return rest[1:]
}
