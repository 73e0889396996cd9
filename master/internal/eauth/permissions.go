package eauth

import (
	"slices"
	"strings"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/master/internal/pattern"
)

// Permissions is one of Salt's permission lists, as external_auth and peer hold them:
//
//   - test\..*                        a function, on any minion
//   - 'web*': [pkg.*]                 functions, on the minions of a compound target
//   - '*': [{cmd.run: {args: [ls]}}]  a function with certain arguments
//   - '@runner'                       every runner; also @wheel, or one module such as @jobs
//   - '@jobs': [list_job]             some functions of a module
type Permissions []any

// Grant is how far permissions allow a job.
type Grant int

// The grants, from least to most.
const (
	Refused Grant = iota
	// OnTheseMinions holds only for the minions that the master expects to match.
	OnTheseMinions
	Anywhere
)

// ForJob judges one function of a publish. Covers reports whether a compound
// target includes every minion that the publish would reach.
func (p Permissions) ForJob(function string, packedArgs []any, covers func(compound string) bool) Grant {
	args, kwargs := saltyaml.SplitArgs(packedArgs)
	best := Refused
	for _, entry := range p {
		if expression, ok := entry.(string); ok && pattern.Prefix(expression, function) {
			return Anywhere
		}
		scope, conditions, ok := onlyPair(entry)
		switch {
		case !ok || strings.HasPrefix(scope, "@") || !allows(conditions, function, args, kwargs):
		case scope == "*":
			return Anywhere
		case covers(scope):
			best = OnTheseMinions
		}
	}
	return best
}

// AllowOnMaster judges a call of a "runner" or "wheel" function.
func (p Permissions) AllowOnMaster(kind, function string, args []any, kwargs *value.Map) bool {
	module, name, _ := strings.Cut(function, ".")
	everything := func(scope string) bool { return scope == "@"+kind || scope == "@"+kind+"s" }
	return slices.ContainsFunc(p, func(entry any) bool {
		if scope, ok := entry.(string); ok {
			return everything(scope) || scope == "@"+module
		}
		scope, conditions, _ := onlyPair(entry)
		return everything(scope) && allows(conditions, function, args, kwargs) ||
			scope == "@"+module && allows(conditions, name, args, kwargs)
	})
}

func allows(conditions any, function string, args []any, kwargs *value.Map) bool {
	return slices.ContainsFunc(asList(conditions), func(condition any) bool {
		if expression, ok := condition.(string); ok {
			return pattern.Prefix(expression, function)
		}
		expression, shapes, ok := onlyPair(condition)
		return ok && pattern.Prefix(expression, function) &&
			slices.ContainsFunc(asList(shapes), func(shape any) bool { return fits(shape, args, kwargs) })
	})
}

// fits checks arguments against {args: [...], kwargs: {...}}, in which null stands for anything.
func fits(given any, args []any, kwargs *value.Map) bool {
	shape, ok := given.(*value.Map)
	like := func(wanted, arg any) bool { return wanted == nil || pattern.Prefix(value.Str(wanted), value.Str(arg)) }
	for i, wanted := range shape.List("args") {
		ok = ok && i < len(args) && like(wanted, args[i])
	}
	for name, wanted := range shape.Map("kwargs").All() {
		ok = ok && kwargs.Has(name) && like(wanted, kwargs.Get(name))
	}
	return ok
}

func onlyPair(entry any) (key string, v any, ok bool) {
	pair, _ := entry.(*value.Map)
	for key, v := range pair.Named() {
		return key, v, pair.Len() == 1
	}
	return "", nil, false
}

func asList(v any) []any {
	if list, ok := v.([]any); ok || v == nil {
		return list
	}
	return []any{v}
}
