package jinja

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

const maxTokens = 1_000_000

type tokenKind uint8

const (
	tokenEOF tokenKind = iota
	tokenData
	tokenPrint
	tokenTag
	tokenEnd
	tokenName
	tokenString
	tokenNumber
	tokenOperator
)

type token struct {
	kind tokenKind
	line int
	text string
}

var (
	openingForm  = regexp.MustCompile(`\{[{%#]`)
	rawForm      = regexp.MustCompile(`^\s*raw\s*(-?)%\}`)
	endRawForm   = regexp.MustCompile(`\{%([-+]?)\s*endraw\s*([-+]?)%\}`)
	nameForm     = regexp.MustCompile(`^[\pL_][\pL\pN\pM_]*`)
	floatForm    = regexp.MustCompile(`^(?i)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[-+]?\d+(?:_\d+)*|\.\d+(?:_\d+)*)`)
	integerForm  = regexp.MustCompile(`^(?i)(?:0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*)`)
	stringForm   = regexp.MustCompile(`^(?s)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`)
	operatorForm = regexp.MustCompile(`^(?://|\*\*|[=!<>]=|[-+/*%~\[\](){}<>=.:|,;])`)
	lineEnds     = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

func syntaxError(file string, line int, format string, args ...any) *Error {
	return &Error{File: file, Line: line, Cause: fmt.Errorf("Jinja syntax error: "+format, args...)}
}

// isSpace is Python's str.isspace.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

type lexer struct {
	Syntax
	file, source string
	at, line     int
	tokens       []token
}

func lex(file, source string, syntax Syntax) []token {
	if source = lineEnds.Replace(source); !syntax.KeepTrailingNewline {
		source = strings.TrimSuffix(source, "\n")
	}
	l := lexer{Syntax: syntax, file: file, source: source, line: 1}
	for place := openingForm.FindStringIndex(l.rest()); place != nil; place = openingForm.FindStringIndex(l.rest()) {
		opening, sign := l.rest()[place[0]:place[1]], ""
		if after := l.rest()[place[1]:]; strings.HasPrefix(after, "-") || strings.HasPrefix(after, "+") {
			sign = after[:1]
		}
		l.data(place[0], sign, opening != "{{")
		l.skip(len(opening) + len(sign))
		l.construct(opening)
	}
	l.data(len(l.rest()), "", false)
	l.emit(tokenEOF, "")
	return l.tokens
}

func (l *lexer) rest() string { return l.source[l.at:] }

func (l *lexer) skip(n int) {
	l.line += strings.Count(l.rest()[:n], "\n")
	l.at += n
}

func (l *lexer) skipSpace() { l.skip(len(l.rest()) - len(strings.TrimLeftFunc(l.rest(), isSpace))) }

func (l *lexer) emit(kind tokenKind, text string) {
	if len(l.tokens) >= maxTokens {
		l.fail("the template has more than %d words and symbols; split it", maxTokens)
	}
	l.tokens = append(l.tokens, token{kind, l.line, text})
}

func (l *lexer) fail(format string, args ...any) { panic(syntaxError(l.file, l.line, format, args...)) }

// data emits the n bytes of text before a tag that opens with sign.
func (l *lexer) data(n int, sign string, isBlock bool) {
	text := l.rest()[:n]
	if sign == "-" {
		text = strings.TrimRightFunc(text, isSpace)
	} else if sign == "" && isBlock && l.LstripBlocks {
		lineStart := strings.LastIndexByte(text, '\n') + 1
		startsLine := lineStart > 0 || l.at == 0 || l.source[l.at-1] == '\n'
		if startsLine && strings.TrimFunc(text[lineStart:], isSpace) == "" {
			text = text[:lineStart]
		}
	}
	if text != "" {
		l.emit(tokenData, text)
	}
	l.skip(n)
}

// closed drops the space after a tag that closed with sign.
func (l *lexer) closed(sign string, isBlock bool) {
	if sign == "-" {
		l.skipSpace()
	} else if sign == "" && isBlock && l.TrimBlocks && strings.HasPrefix(l.rest(), "\n") {
		l.skip(1)
	}
}

func (l *lexer) construct(opening string) {
	switch opening {
	case "{#":
		comment, _, found := strings.Cut(l.rest(), "#}")
		if !found {
			l.fail("Missing end of comment tag")
		}
		l.skip(len(comment) + len("#}"))
		l.closed(comment[max(len(strings.TrimRight(comment, "-+")), len(comment)-1):], true)
	case "{{":
		l.emit(tokenPrint, opening)
		l.code("}}")
	default:
		if raw := rawForm.FindStringSubmatch(l.rest()); raw != nil {
			l.skip(len(raw[0]))
			l.closed(raw[1], false)
			l.raw()
			return
		}
		l.emit(tokenTag, opening)
		l.code("%}")
	}
}

func (l *lexer) raw() {
	rest := l.rest()
	end := endRawForm.FindStringSubmatchIndex(rest)
	if end == nil {
		l.fail("Missing end of raw directive")
	}
	l.data(end[0], rest[end[2]:end[3]], true)
	l.skip(end[1] - end[0])
	l.closed(rest[end[4]:end[5]], true)
}

// code reads the inside of a tag. Within brackets, "}}" does not close it.
func (l *lexer) code(closing string) {
	for open := 0; ; {
		l.skipSpace()
		if open <= 0 && l.closes(closing) {
			return
		}
		kind, text := l.word()
		switch {
		case kind != tokenOperator:
		case strings.ContainsAny(text, "([{"):
			open++
		case strings.ContainsAny(text, ")]}"):
			open--
		}
		l.emit(kind, text)
		l.skip(len(text))
	}
}

func (l *lexer) closes(closing string) bool {
	isBlock := closing == "%}"
	for _, sign := range []string{"", "-", "+"} {
		if strings.HasPrefix(l.rest(), sign+closing) && (isBlock || sign != "+") {
			l.emit(tokenEnd, closing)
			l.skip(len(sign + closing))
			l.closed(sign, isBlock)
			return true
		}
	}
	return false
}

func (l *lexer) word() (kind tokenKind, text string) {
	rest := l.rest()
	switch {
	case rest == "":
		l.fail("unexpected end of template; a tag or bracket is not closed")
	case rest[0] >= '0' && rest[0] <= '9':
		// In a.0.1 the numbers are two indexes.
		if kind, text = tokenNumber, floatForm.FindString(rest); text == "" || l.source[l.at-1] == '.' {
			text = integerForm.FindString(rest)
		}
	case rest[0] == '"' || rest[0] == '\'':
		kind, text = tokenString, stringForm.FindString(rest)
	default:
		if kind, text = tokenName, nameForm.FindString(rest); text == "" {
			kind, text = tokenOperator, operatorForm.FindString(rest)
		}
	}
	if text == "" {
		l.fail("unexpected char %.1q", rest)
	}
	return kind, text
}
