package scenarios

import (
	"fmt"
	"iter"
	"reflect"
	"strings"
)

// key is one key of a mapping, as a struct field's tags declare it.
type key struct {
	name  string
	tag   reflect.StructTag
	value reflect.Value
}

func (k key) required() bool {
	_, required := k.tag.Lookup("required")
	return required
}

func choices(tag reflect.StructTag) []string {
	return strings.FieldsFunc(tag.Get("enum"), func(r rune) bool { return r == ',' })
}

// keysOf lists the keys of the structs pointed to, with those of embedded structs.
func keysOf(structs ...any) []key {
	var keys []key
	for _, pointer := range structs {
		target := reflect.ValueOf(pointer).Elem()
		for _, field := range reflect.VisibleFields(target.Type()) {
			if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
				keys = append(keys, key{name, field.Tag, target.FieldByIndex(field.Index)})
			}
		}
	}
	return keys
}

func keyNames(keys []key) []string {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return names
}

func kindNames(kinds []Kind) []string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = kind.Name
	}
	return names
}

// defaulter is a list item with defaults other than the zero values.
type defaulter interface{ setDefaults() }

// shorthander is a mapping that may be written as one bare value.
type shorthander interface{ shorthand() []string }

// validator is a struct with rules that its tags cannot state.
type validator interface{ Validate(*Scenario) error }

// Keys yields the kind's own keys, each with what it means and its default.
func (k Kind) Keys() iter.Seq2[string, string] {
	return func(yield func(name, about string) bool) {
		for _, own := range keysOf(k.New()) {
			about := own.tag.Get("doc")
			if known := choices(own.tag); len(known) > 0 {
				about += " One of: " + strings.Join(known, ", ") + "."
			}
			if own.required() {
				about += " Required."
			} else if !own.value.IsZero() {
				about += fmt.Sprintf(" Default: %v.", own.value.Interface())
			}
			if !yield(own.name, about) {
				return
			}
		}
	}
}
