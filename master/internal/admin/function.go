// Package admin holds what runs on the master itself: Salt's runner and wheel functions.
package admin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/internal/suggest"
)

// Functions maps names such as "key.accept" to what they do.
type Functions map[string]function

type function struct {
	// params names the arguments in Salt's order. A name that ends in "?" is optional.
	params string
	run    func(ctx context.Context, args *value.Map) (any, error)
}

// Call runs a function with Python's rules for positional and keyword arguments.
func (f Functions) Call(ctx context.Context, name string, args []any, kwargs *value.Map) (any, error) {
	called, ok := f[name]
	if !ok {
		return nil, errors.New(suggest.Unknown("or unsupported function", name, slices.Sorted(maps.Keys(f))))
	}
	bound, err := bind(strings.Fields(called.params), args, kwargs)
	if err != nil {
		return nil, fmt.Errorf("%w; %s takes: %s", err, name, called.params)
	}
	return called.run(ctx, bound)
}

func bind(params []string, args []any, kwargs *value.Map) (*value.Map, error) {
	if len(args) > len(params) {
		return nil, errors.New("too many arguments")
	}
	bound := value.NewMap()
	for i, param := range params {
		name, optional := strings.CutSuffix(param, "?")
		given, named := kwargs.Lookup(name)
		switch {
		case i < len(args) && named:
			return nil, fmt.Errorf("the argument %q is given twice", name)
		case i < len(args):
			bound.Set(name, args[i])
		case named:
			bound.Set(name, given)
		case !optional:
			return nil, fmt.Errorf("the argument %q is missing", name)
		}
	}
	for name := range kwargs.Named() {
		if !bound.Has(name) {
			return nil, fmt.Errorf("the argument %q is unknown or not supported", name)
		}
	}
	return bound, nil
}

// words reads an argument that is a list, or text with commas.
func words(arg any) []string {
	var items []string
	switch arg := arg.(type) {
	case nil:
	case []any:
		for _, item := range arg {
			items = append(items, value.Str(item))
		}
	default:
		for item := range strings.SplitSeq(value.Str(arg), ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}

// flag reads a boolean argument. A form sends "False" as text, which Python would take for true.
func flag(args *value.Map, name string, fallback bool) bool {
	given, ok := args.Lookup(name)
	if !ok {
		return fallback
	}
	text, _ := given.(string)
	return value.Truthy(given) && !strings.EqualFold(text, "false") && text != "0"
}
