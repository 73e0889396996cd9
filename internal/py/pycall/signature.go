// Package pycall binds arguments to parameters as Python does, and words errors as Salt does.
package pycall

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"brine/internal/py/value"
)

// Signature is a parameter list in Python's syntax, such as
// "path, mode='0644', *args, **kwargs". A default is None, True, False, an
// integer or a quoted string without ", ".
//
// A name that starts with "!" is a parameter of Salt's that brine does not
// honour. It keeps later parameters in their places, and takes only its default.
type Signature string

type parameter struct {
	name                  string
	fallback              any
	required, unsupported bool
}

type parameters struct {
	named []parameter
	// positional counts the named parameters that come before *args.
	positional  int
	rest, extra bool
}

// fields splits at the commas that are outside a quoted default.
func (s Signature) fields() (fields []string) {
	for part := range strings.SplitSeq(string(s), ", ") {
		if last := len(fields) - 1; last >= 0 && strings.Count(fields[last], "'")%2 == 1 {
			fields[last] += ", " + part
		} else {
			fields = append(fields, part)
		}
	}
	return fields
}

func (s Signature) parse() parameters {
	var p parameters
	byName := false
	for _, field := range s.fields() {
		switch {
		case field == "":
		case strings.HasPrefix(field, "**"):
			p.extra = true
		case strings.HasPrefix(field, "*"):
			p.rest, byName = field != "*", true
		default:
			field, unsupported := strings.CutPrefix(field, "!")
			name, fallback, optional := strings.Cut(field, "=")
			p.named = append(p.named, parameter{name, literal(fallback), !optional, unsupported})
			if !byName {
				p.positional++
			}
		}
	}
	return p
}

func literal(text string) any {
	switch text {
	case "", "None":
		return nil
	case "True", "False":
		return text == "True"
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	return strings.Trim(text, "'")
}

func (p parameters) has(name string) bool {
	return slices.ContainsFunc(p.named, func(q parameter) bool { return q.name == name })
}

// Has reports whether s has a parameter of that name.
func (s Signature) Has(name string) bool { return s.parse().has(name) }

// Required names the parameters that have no default.
func (s Signature) Required() []string {
	var names []string
	for _, p := range s.parse().named {
		if p.required {
			names = append(names, p.name)
		}
	}
	return names
}

// Supported returns s without the parameters that brine does not honour, for documentation.
func (s Signature) Supported() string {
	fields := slices.DeleteFunc(s.fields(), func(f string) bool { return strings.HasPrefix(f, "!") })
	return strings.Join(fields, ", ")
}

// Bind matches a call's arguments to s. function is the name that errors give.
func (s Signature) Bind(function string, positional []any, keywords *value.Map) (Args, error) {
	p := s.parse()
	args := Args{named: value.NewMap(), Rest: []any{}, Extra: value.NewMap()}
	var unknown []string
	for name, v := range keywords.Named() {
		switch {
		case p.has(name):
			args.named.Set(name, v)
		case p.extra:
			args.Extra.Set(name, v)
		default:
			unknown = append(unknown, name+"="+value.Str(v))
		}
	}
	if len(unknown) > 0 {
		return args, Invalidf("The following keyword arguments are not valid: %s", strings.Join(unknown, ", "))
	}
	if err := p.place(function, positional, &args); err != nil {
		return args, err
	}
	return args, p.complete(function, args.named)
}

func (p parameters) place(function string, positional []any, args *Args) error {
	for i, v := range positional {
		switch {
		case i >= p.positional && !p.rest:
			return p.tooMany(function, len(positional))
		case i >= p.positional:
			args.Rest = append(args.Rest, v)
		case args.named.Has(p.named[i].name):
			return Errorf(Mismatched, "%s() got multiple values for argument '%s'", function, p.named[i].name)
		default:
			args.named.Set(p.named[i].name, v)
		}
	}
	return nil
}

func (p parameters) complete(function string, named *value.Map) error {
	var missing []string
	for _, q := range p.named {
		given, ok := named.Lookup(q.name)
		switch {
		case !ok && q.required:
			missing = append(missing, "'"+q.name+"'")
		case !ok:
			named.Set(q.name, q.fallback)
		case q.unsupported && !value.Equal(given, q.fallback):
			return Invalidf("brine does not support the argument '%s'", q.name)
		}
	}
	if len(missing) > 0 {
		return Errorf(Mismatched, "%s() missing %s: %s", function, count(len(missing), "required positional argument"), enumerate(missing))
	}
	return nil
}

func (p parameters) tooMany(function string, given int) error {
	takes := count(p.positional, "positional argument")
	if least := slices.IndexFunc(p.named[:p.positional], func(q parameter) bool { return !q.required }); least >= 0 {
		takes = fmt.Sprintf("from %d to %d positional arguments", least, p.positional)
	}
	verb := "were"
	if given == 1 {
		verb = "was"
	}
	return Errorf(Mismatched, "%s() takes %s but %d %s given", function, takes, given, verb)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func enumerate(items []string) string {
	last := len(items) - 1
	if last < 2 {
		return strings.Join(items, " and ")
	}
	return strings.Join(items[:last], ", ") + ", and " + items[last]
}
