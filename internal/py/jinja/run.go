package jinja

import (
	"context"
	"strings"

	"brine/internal/py/pyre"
	"brine/internal/py/value"
)

// Limits on one render. They count work rather than time, so that a busy or paused machine gives the same result.
const (
	maxCallDepth = 250
	maxSteps     = 20_000_000
	// maxBytes bounds all the text and data that a render makes, kept or not.
	maxBytes = 128 << 20
)

// What things are charged against those limits.
const (
	itemBytes      = 32
	containerBytes = 96
	bytesPerStep   = 16
	callSteps      = 500
	stepsPerCheck  = 1 << 16
)

// run is the state of one render.
type run struct {
	ctx     context.Context
	env     Env
	library *library
	out     *strings.Builder
	// globals holds the variables of env that have been read, as the template's own copies.
	globals  map[string]any
	loaded   map[string]*loaded
	patterns map[patternKey]*pyre.Regexp
	// location holds tpldir and its like for the template loaded last.
	location *value.Map

	file                string
	line                int
	depth, steps, bytes int
}

func newRun(ctx context.Context, env Env) *run {
	return &run{
		ctx: ctx, env: env, library: standardLibrary, out: new(strings.Builder),
		globals: map[string]any{}, loaded: map[string]*loaded{}, location: env.Vars,
		patterns: map[patternKey]*pyre.Regexp{},
	}
}

func (r *run) work(steps int) {
	before := r.steps
	if r.steps += steps; r.steps > maxSteps {
		failf("the template does too much work (over %d steps); is a loop endless?", maxSteps)
	}
	if before/stepsPerCheck != r.steps/stepsPerCheck && r.ctx.Err() != nil {
		failf("%w", r.ctx.Err())
	}
}

func (r *run) scan(text string) { r.work(1 + len(text)/bytesPerStep) }

func (r *run) allocate(bytes int) {
	r.reserve(1, bytes)
	r.bytes += bytes
}

// reserve fails unless there is room for count things of a size. It comes before anything that multiplies.
func (r *run) reserve(count, size int) {
	if size > 0 && count > (maxBytes-r.bytes)/size {
		failf("the template makes more than %d MiB of text and data", maxBytes>>20)
	}
}

func (r *run) append(out *strings.Builder, text string) {
	r.allocate(len(text))
	out.WriteString(text)
}

// position is where a render was before it went one call deeper.
type position struct {
	file        string
	line, depth int
}

func (r *run) enter() position {
	if r.depth++; r.depth > maxCallDepth {
		failf("maximum recursion depth exceeded: macros and templates nest deeper than %d", maxCallDepth)
	}
	return position{r.file, r.line, r.depth - 1}
}

// leave is never deferred: after a fault, the position must stay where the fault was.
func (r *run) leave(before position) {
	r.file, r.line, r.depth = before.file, before.line, before.depth
}

// capture returns what action prints.
func (r *run) capture(action func()) string {
	outer := r.out
	r.out = new(strings.Builder)
	action()
	text := r.out.String()
	r.out = outer
	return text
}

// scope holds the variables of one template, macro call or pass of a loop.
type scope struct {
	*run
	outer *scope
	vars  map[string]any
	// imported marks the names that a template does not pass on to its own importers.
	imported map[string]bool
	page     *page
	origin   string
}

func (r *run) globalScope() *scope {
	s := &scope{run: r}
	if r.location != r.env.Vars {
		for name, v := range r.location.Named() {
			s.set(name, v)
		}
	}
	return s
}

func (s *scope) inner() *scope { return &scope{run: s.run, outer: s, page: s.page, origin: s.origin} }

// snapshot freezes which values the visible names have.
func (s *scope) snapshot() *scope {
	frozen := &scope{run: s.run, vars: map[string]any{}}
	for level := s; level != nil; level = level.outer {
		s.work(len(level.vars))
		for name, v := range level.vars {
			if _, hidden := frozen.vars[name]; !hidden {
				frozen.vars[name] = v
			}
		}
	}
	s.allocate(containerBytes + len(frozen.vars)*itemBytes)
	return frozen
}

func (s *scope) set(name string, v any) {
	if s.vars == nil {
		s.vars = map[string]any{}
	}
	s.vars[name] = v
	delete(s.imported, name)
}

func (s *scope) setImported(name string, v any) {
	if s.set(name, v); s.imported == nil {
		s.imported = map[string]bool{}
	}
	s.imported[name] = true
}

func (s *scope) lookup(name string) any {
	for level := s; level != nil; level = level.outer {
		if v, ok := level.vars[name]; ok {
			return v
		}
	}
	if v, ok := s.globals[name]; ok {
		return v
	}
	if v, ok := s.env.Vars.Lookup(name); ok {
		s.globals[name] = s.adopt(v)
		return s.globals[name]
	}
	if name == "salt" && s.env.Salt != nil {
		return saltFunctions{}
	}
	if global, ok := s.library.globals[name]; ok {
		return global.named(name)
	}
	return &undefined{hint: "'" + name + "' is undefined"}
}
