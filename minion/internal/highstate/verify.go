package highstate

import (
	"fmt"
	"slices"
	"strings"

	"brine/internal/py/value"
)

// Verify checks the form of every declaration. Its error is Problems.
func (h *High) Verify() error { return h.verify().orNil() }

func (h *High) verify() Problems {
	var problems Problems
	for id, body := range h.bodies() {
		at := place{value.Str(id), body.Text("__sls__")}
		if !isText(id) {
			problems.addf("ID '%s' in SLS '%s' is not formed as a string, but is type %s. It may need to be quoted.", at.id, at.sls, TypeName(id))
		}
		for _, module := range modules(body) {
			switch declaration := body.Get(module).(type) {
			case nil:
				problems.addf("ID '%s' in SLS '%s' contains a short declaration (%s) with a trailing colon. "+
					"When not passing any arguments to a state, the colon must be omitted.", at.id, at.sls, module)
			case []any:
				problems.checkDeclaration(at, declaration)
			default:
				problems.addf("State '%s' in SLS '%s' is not formed as a list", at.id, at.sls)
			}
		}
	}
	return problems
}

type place struct{ id, sls string }

func (p place) String() string { return fmt.Sprintf("state '%s' in SLS '%s'", p.id, p.sls) }

func (p *Problems) checkDeclaration(at place, declaration []any) {
	var functions []string
	for _, item := range declaration {
		switch item := item.(type) {
		case string:
			functions = append(functions, item)
			if strings.Contains(strings.TrimSpace(item), " ") {
				p.addf(`The function "%s" in state "%s" in SLS "%s" has whitespace, a function with whitespace is not supported, `+
					`perhaps this is an argument that is missing a ":"`, item, at.id, at.sls)
			}
		case *value.Map:
			p.checkArgument(at, item)
		}
	}
	if len(functions) == 0 {
		p.addf("No function declared in %s", at)
	} else if len(functions) > 1 {
		p.addf("Too many functions declared in %s. Please choose one of the following: %s", at, strings.Join(functions, ", "))
	}
}

func (p *Problems) checkArgument(at place, argument *value.Map) {
	key, v, _ := firstEntry(argument)
	if key == "names" && !isList(v) {
		p.addf("The 'names' argument in %s needs to be formed as a list", at)
	}
	if !slices.Contains(Requisites(), key) {
		return
	}
	if !isList(v) {
		p.addf("The %s statement in %s needs to be formed as a list", key, at)
	}
	for _, target := range argument.List(key) {
		p.checkTarget(at, target)
	}
	if argument.Len() != 1 {
		p.addf("Multiple dictionaries defined in argument of %s", at)
	}
}

func (p *Problems) checkTarget(at place, target any) {
	if isText(target) {
		return
	}
	if m, _ := target.(*value.Map); m.Len() != 1 {
		p.addf("Requisite declaration %s in state %s in SLS %s is not formed as a single key dictionary", value.Str(target), at.id, at.sls)
		return
	}
	kind, name, _ := firstEntry(target)
	if module, _, dotted := strings.Cut(kind, "."); dotted {
		p.addf("Invalid requisite type '%s' in state '%s', in SLS '%s'. Requisite types must not contain dots, did you mean '%s'?", kind, at.id, at.sls, module)
	}
	if _, isMap := name.(*value.Map); isMap || isList(name) {
		p.addf("Illegal requisite \"%s\" in SLS \"%s\", please check your syntax.\n", value.Str(name), at.sls)
	}
}
