package highstate

import (
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
)

// Chunk is one call of one state function.
type Chunk struct {
	Module, Function, ID string
	// Name is a string unless the user made a mistake, which fails this state alone.
	Name any
	// SLS is empty for a state that comes from no file.
	SLS, Saltenv string
	// Args holds all other arguments, requisites too.
	Args *value.Map
	// Needs are the states that this one's requisites name.
	Needs []Need

	includedFrom []string
	// position is the place in a list of names, from 1.
	position int
}

// Need is one edge of the requisite graph.
type Need struct {
	// Kind is one of Requisites.
	Kind  string
	Chunk *Chunk
}

// Key is the state's key in the answer to a state run.
func (c *Chunk) Key() string {
	return strings.Join([]string{c.Module, c.ID, value.Str(c.Name), c.Function}, "_|-")
}

// Data returns c as state.show_lowstate gives it.
func (c *Chunk) Data() *value.Map {
	data := value.NewMap("state", c.Module, "name", c.Name, "__sls__", c.SLS, "__env__", c.Saltenv)
	if len(c.includedFrom) > 0 {
		data.Set(includedFrom, c.includedFrom)
	}
	return data.Set("__id__", c.ID).Update(c.Args).Set("fun", c.Function)
}

// Compile uses h up and returns its states in the order in which they run.
// reacts says whether a module does anything when a watched state changes.
// Its error is Problems.
func (h *High) Compile(reacts func(module string) bool) ([]*Chunk, error) {
	problems := h.extend(h.extends, false)
	if problems = append(problems, h.verify()...); len(problems) > 0 {
		return nil, problems
	}
	inverses, problems := h.invert()
	// Several states may name one missing ID, which is one problem.
	if problems = append(problems, slices.Compact(h.extend(inverses, true))...); len(problems) > 0 {
		return nil, problems
	}
	return h.chunks(reacts)
}

// CompileAsWritten is Compile without extend, exclude, require_in and its kin, as in state.show_low_sls.
func (h *High) CompileAsWritten(reacts func(module string) bool) ([]*Chunk, error) {
	if err := h.Verify(); err != nil {
		return nil, err
	}
	h.excludes = nil
	return h.chunks(reacts)
}

func (h *High) chunks(reacts func(module string) bool) ([]*Chunk, error) {
	var chunks []*Chunk
	for id, body := range h.bodies() {
		if h.excluded(id, body) {
			continue
		}
		for _, module := range modules(body) {
			chunks = append(chunks, expand(value.Str(id), body, module)...)
		}
	}
	problems := link(chunks, reacts)
	ordered := order(chunks)
	if len(ordered) < len(chunks) {
		problems.addf("Recursive requisites were found: %s", describeCycle(chunks))
	}
	return ordered, problems.orNil()
}

// expand makes one chunk of a declaration, or one for each of its names.
func expand(id string, body *value.Map, module string) []*Chunk {
	base := Chunk{
		Module: module, ID: id, Name: id, Args: value.NewMap(),
		SLS: body.Text("__sls__"), Saltenv: body.Text("__env__"), includedFrom: body.Strings(includedFrom),
	}
	var names []any
	for _, item := range body.List(module) {
		if function, ok := item.(string); ok {
			base.Function = function
		}
		arguments, _ := item.(*value.Map)
		names = append(names, arguments.List("names")...)
		base.Args.Update(arguments)
	}
	if name, ok := base.Args.Get("name").(string); ok {
		base.Name = name
	}
	base.Args.Delete("name")
	base.Args.Delete("names")
	if len(names) == 0 {
		return []*Chunk{&base}
	}
	var chunks []*Chunk
	seen := map[string]bool{}
	for _, entry := range names {
		chunk := base.named(entry, len(chunks)+1)
		if !seen[chunk.Key()] {
			seen[chunk.Key()] = true
			chunks = append(chunks, chunk)
		}
	}
	return chunks
}

// named copies c for an entry of names: a name, or {name: [its own arguments]}.
func (c *Chunk) named(entry any, position int) *Chunk {
	chunk := *c
	chunk.Name, chunk.Args, chunk.position = entry, value.Clone(c.Args), position
	if name, own, ok := firstEntry(entry); ok {
		chunk.Name = name
		for _, item := range pycall.Listed(own) {
			arguments, _ := item.(*value.Map)
			chunk.Args.Update(arguments)
		}
	}
	return &chunk
}
