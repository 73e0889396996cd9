package scenarios

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"brine/internal/py/value"
)

// object is a node of a JSON Schema.
type object = map[string]any

// Schema returns a JSON Schema of scenario files. It knows each key by its usual
// spelling and the form of its value; rules that span keys are left to Parse.
func Schema(kinds Kinds) ([]byte, error) {
	scenario := &Scenario{}
	scenario.setDefaults()
	return document("brine scenario", schemaWriter{kinds}.mapping(scenario))
}

// SuiteSchema returns a JSON Schema of suite files.
func SuiteSchema() ([]byte, error) { return document("brine suite", schemaWriter{}.mapping(&Suite{})) }

func document(title string, schema object) ([]byte, error) {
	// Draft 7 is the one that every editor reads.
	schema["$schema"], schema["title"], schema["type"] = "http://json-schema.org/draft-07/schema#", title, "object"
	data, err := json.MarshalIndent(schema, "", "  ")
	return append(data, '\n'), err
}

type schemaWriter struct{ kinds Kinds }

func (w schemaWriter) mapping(structs ...any) object {
	properties, required := object{}, []string{}
	for _, k := range keysOf(structs...) {
		property := w.value(k)
		property["description"] = k.tag.Get("doc")
		if preset, ok := defaultOf(k.value); ok {
			property["default"] = preset
		}
		if k.required() {
			required = append(required, k.name)
			if k.value.Kind() == reflect.Slice {
				property["type"], property["minItems"] = "array", 1
			}
			if _, checks := k.value.Interface().([]Check); checks {
				property["type"], property["pattern"] = []string{"array", "string"}, "^"+allChecks+"$"
			}
		}
		properties[k.name] = property
	}
	schema := object{"type": orEmpty("object"), "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		schema["type"], schema["required"] = "object", required
	}
	return schema
}

// orEmpty allows a key with nothing after it, as YAML is often left.
func orEmpty(kind string) []string { return []string{kind, "null"} }

func defaultOf(field reflect.Value) (any, bool) {
	if field.IsZero() {
		return nil, false
	}
	if text, ok := field.Interface().(fmt.Stringer); ok && field.Kind() != reflect.Pointer {
		return text.String(), true
	}
	return field.Interface(), field.Kind() == reflect.String || field.Kind() == reflect.Bool || field.CanInt()
}

func (w schemaWriter) value(k key) object {
	target := k.value.Addr().Interface()
	if item, ok := target.(defaulter); ok {
		item.setDefaults()
	}
	switch target.(type) {
	case *Workload:
		return w.withKind(target, w.kinds.Workloads)
	case *Fault:
		return w.withKind(target, w.kinds.Faults)
	case *Check:
		return w.check()
	case *GroupName:
		return object{"type": []string{"string", "number", "array"}, "items": scalarSchema(k), "minItems": 1}
	case **value.Map:
		return object{"type": orEmpty("object")}
	case *any:
		return object{}
	case *[]any:
		return object{"type": orEmpty("array")}
	}
	switch k.value.Kind() {
	case reflect.Struct:
		if short, ok := target.(shorthander); ok {
			keys := keysOf(target)
			return object{"anyOf": []object{w.value(keys[indexOfName(keyNames(keys), short.shorthand()[0])]), w.mapping(target)}}
		}
		return w.mapping(target)
	case reflect.Slice:
		return object{"type": orEmpty("array"), "items": w.value(key{k.name, k.tag, reflect.New(k.value.Type().Elem()).Elem()})}
	case reflect.Map:
		return object{"type": orEmpty("object"), "additionalProperties": w.value(key{value: reflect.New(k.value.Type().Elem()).Elem()})}
	}
	return scalarSchema(k)
}

// withKind lets the value of "kind" choose the other keys.
func (w schemaWriter) withKind(common any, kinds []Kind) object {
	var names, branches []object
	for _, kind := range kinds {
		names = append(names, object{"const": kind.Name, "description": kind.Summary})
		branches = append(branches, object{
			"if":   object{"properties": object{"kind": object{"const": kind.Name}}, "required": []string{"kind"}},
			"then": w.mapping(common, kind.New()),
		})
	}
	if len(kinds) == 0 {
		return object{"not": object{}}
	}
	return object{"type": "object", "required": []string{"kind"}, "properties": object{"kind": object{"oneOf": names}}, "allOf": branches}
}

// check is a bare name, or one name with its keys.
func (w schemaWriter) check() object {
	bare, keyed := []string{}, object{}
	for _, kind := range w.kinds.Checks {
		options := w.mapping(kind.New())
		options["description"] = kind.Summary
		if keyed[kind.Name] = options; options["required"] == nil {
			bare = append(bare, kind.Name)
		}
	}
	return object{
		"if":   object{"type": "string"},
		"then": object{"enum": bare},
		"else": object{"type": "object", "properties": keyed, "additionalProperties": false, "minProperties": 1, "maxProperties": 1},
	}
}

const (
	numberForm   = `(\d+(\.\d+)?|\.\d+) *`
	timeUnitForm = `(us|µs|ms|msec|s|secs?|seconds?|m|mins?|minutes?|h|hr|hours?)`
	durationForm = `(` + numberForm + timeUnitForm + ` *)+`
)

func scalarSchema(k key) object {
	// Zero is the one quantity that needs no unit.
	quantity := func(form string) object {
		if least, _ := bound(k, "min"); least > 0 {
			return object{"type": "string", "pattern": "^(" + form + ")$"}
		}
		return object{"type": []string{"string", "integer"}, "minimum": 0, "maximum": 0, "pattern": "^(0|" + form + ")$"}
	}
	switch k.value.Addr().Interface().(type) {
	case *time.Duration:
		return quantity(durationForm)
	case *Size:
		return quantity(numberForm + `([kKmMgG]i?[bB]|[bB]|bytes?)`)
	case *Percent:
		return quantity(`(100(\.0+)?|\d\d?(\.\d+)?|\.\d+) *%`)
	case *Rate:
		return object{"type": "string", "pattern": "^" + numberForm + "/ *(" + timeUnitForm + "|" + durationForm + ")$"}
	case encoding.TextUnmarshaler:
	case *bool:
		return object{"type": "boolean"}
	case *int:
		schema := object{"type": "integer"}
		for tag, keyword := range map[string]string{"min": "minimum", "max": "maximum"} {
			if limit, err := strconv.Atoi(k.tag.Get(tag)); err == nil {
				schema[keyword] = limit
			}
		}
		return schema
	}
	if known := choices(k.tag); len(known) > 0 {
		return object{"enum": known}
	}
	// Text is taken as it is written, also where YAML sees a number, as in "salt: 3008.3".
	return object{"type": []string{"string", "number"}}
}
