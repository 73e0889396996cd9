// Package jinja renders Jinja templates as Salt does: sandboxed, with strict
// undefined values, Python's semantics, and Salt's tags and filters. The output
// equals Salt's or is an error, and every render is bounded in depth, work and memory.
//
// It is written here because no Go library can be mended from outside to that
// standard. The closest, gonja 2.9, has a lexer that drops unknown characters,
// rejects "a\\" and misreads names after a line break; a parser without inline
// "if" inside brackets; and values that lose both order and changes in place.
//
// The parser compiles straight to closures. Faults unwind by panic, as in
// text/template, and Render turns them into errors.
package jinja

import (
	"context"
	"fmt"
	"strings"

	"brine/internal/memo"
	"brine/internal/py/value"
)

// Func is a function that templates call through "salt". Its arguments are its
// own copies, and what it changes in their maps shows in the template. Its
// result is only read.
type Func func(args []any, kwargs *value.Map) (any, error)

// Env is what a template can reach. Any field may be zero.
type Env struct {
	Syntax Syntax
	// Vars are the variables. Render only reads them: a template changes copies.
	Vars *value.Map
	// Load returns the text of a template to include or import, by its path from
	// the root. Its error for a missing one must match fs.ErrNotExist.
	Load func(path string) (string, error)
	// Salt finds the function behind salt['module.name'] and salt.module.name.
	Salt  func(name string) (Func, bool)
	Cache *Cache
}

// Error is a fault in a template. Its text starts as Salt's does.
type Error struct {
	File  string
	Line  int
	Cause error
}

func (e *Error) Error() string {
	if e.File == "" {
		return fmt.Sprintf("%v; line %d", e.Cause, e.Line)
	}
	return fmt.Sprintf("%v; line %d of %s", e.Cause, e.Line, e.File)
}

func (e *Error) Unwrap() error { return e.Cause }

// Render renders source, which name stands for in errors. Every error is an *Error.
func Render(ctx context.Context, name, source string, env Env) (text string, err error) {
	r := newRun(ctx, env)
	r.file, r.line = name, 1
	defer func() {
		if cause := recover(); cause != nil {
			text, err = "", r.explain(cause)
		}
	}()
	body := r.applyHeader(source)
	r.renderPage(name, r.compile(name, body), r.globalScope())
	if strings.HasSuffix(source, "\n") {
		r.out.WriteByte('\n')
	}
	return r.out.String(), nil
}

// fault is the panic that carries a template's mistake.
type fault struct{ error }

func failf(format string, args ...any) {
	panic(errorf(format, args...))
}

// errorf makes a fault for a function that must end in a panic of its own.
func errorf(format string, args ...any) fault {
	return fault{fmt.Errorf("Jinja error: "+format, args...)}
}

func must[T any](v T, err error) T {
	if err != nil {
		failf("%w", err)
	}
	return v
}

func (r *run) explain(cause any) *Error {
	switch cause := cause.(type) {
	case *Error:
		return cause
	case fault:
		return &Error{File: r.file, Line: r.line, Cause: cause.error}
	}
	return &Error{File: r.file, Line: r.line, Cause: errorf("internal fault: %v", cause).error}
}

// maxCachedBytes bounds the source text in a Cache.
const maxCachedBytes = 4 << 20

// Cache keeps parsed templates by their text, and is safe for concurrent use.
type Cache = memo.Cache[cacheKey, *template]

// NewCache returns an empty Cache.
func NewCache() *Cache { return memo.New[cacheKey, *template](maxCachedBytes) }

type cacheKey struct {
	source string
	syntax Syntax
}

func (r *run) compile(name, source string) *template {
	key := cacheKey{source, r.env.Syntax}
	t, ok := r.env.Cache.Get(key)
	if !ok {
		t = parse(name, lex(name, source, key.syntax))
		r.env.Cache.Put(key, t, len(source))
	}
	r.allocate(len(source) + t.tokens*containerBytes)
	return t
}
