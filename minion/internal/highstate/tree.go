// Package highstate turns a state tree into an ordered list of state calls:
// top file, includes, extends, excludes and requisites. It changes nothing on the host.
package highstate

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"brine/internal/py/value"
)

// Tree is a state tree as one minion sees it.
type Tree interface {
	// Envs names the environments.
	Envs() ([]string, error)
	// States lists the SLS names of an environment.
	States(saltenv string) ([]string, error)
	// Render returns the data of the file at path, or job.ErrNotFound. sls is empty for a top file.
	Render(saltenv, path, sls string) (any, error)
}

// Problems are the messages with which Salt refuses a state tree.
type Problems []string

func (p Problems) Error() string { return strings.Join(p, "\n") }

func (p *Problems) addf(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

func (p Problems) orNil() error {
	if len(p) == 0 {
		return nil
	}
	return p
}

// High is Salt's high data: what the SLS files declare.
type High struct {
	// ids maps an ID to its body: {module: [function, {argument: value}, ...], __sls__, __env__}.
	ids      *value.Map
	extends  []extension
	excludes []any
}

// extension is a body to be laid over that of an ID.
type extension struct {
	id   any
	body *value.Map
}

// Empty reports whether nothing is declared.
func (h *High) Empty() bool { return h.ids.Len()+len(h.extends)+len(h.excludes) == 0 }

// Exclude leaves out SLS files, given by name or as {sls: name}, and IDs, given as {id: name}.
func (h *High) Exclude(entries []any) { h.excludes = append(h.excludes, entries...) }

// Data returns h as state.show_sls gives it.
func (h *High) Data() *value.Map {
	data := h.ids.Copy()
	for _, e := range h.extends {
		data.Set("__extend__", append(data.List("__extend__"), value.NewMap(e.id, e.body)))
	}
	if len(h.excludes) > 0 {
		data.Set("__exclude__", h.excludes)
	}
	return data
}

func (h *High) body(id any) *value.Map {
	body, _ := h.ids.Get(id).(*value.Map)
	return body
}

func (h *High) bodies() iter.Seq2[any, *value.Map] {
	return func(yield func(any, *value.Map) bool) {
		for id := range h.ids.All() {
			if body := h.body(id); body != nil && !yield(id, body) {
				return
			}
		}
	}
}

// modules names the state modules that a body calls.
func modules(body *value.Map) []string {
	return slices.DeleteFunc(body.Names(), func(key string) bool { return strings.HasPrefix(key, "__") })
}

// firstEntry reads a list item of the form {key: value}.
func firstEntry(item any) (key string, v any, ok bool) {
	m, _ := item.(*value.Map)
	for key, v := range m.Named() {
		return key, v, true
	}
	return "", nil, false
}

// argumentIndex returns the place of {name: ...} in a declaration, or -1.
func argumentIndex(declaration []any, name string) int {
	return slices.IndexFunc(declaration, func(item any) bool {
		key, _, ok := firstEntry(item)
		return ok && key == name
	})
}

func isText(v any) bool {
	_, ok := v.(string)
	return ok
}

func isList(v any) bool {
	_, ok := v.([]any)
	return ok
}

// TypeName returns the name of v's type in Python.
func TypeName(v any) string {
	switch v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int64, uint64:
		return "int"
	case float64:
		return "float"
	case []any:
		return "list"
	case *value.Map:
		return "dict"
	}
	return "str"
}
