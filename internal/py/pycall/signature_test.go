package pycall_test

import (
	"fmt"
	"testing"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
)

func TestBind(t *testing.T) {
	for _, c := range []struct {
		signature  pycall.Signature
		positional []any
		keywords   *value.Map
		want       string
	}{
		{"a, b=2, c='x'", []any{"1"}, nil, "{'a': '1', 'b': 2, 'c': 'x'} [] {}"},
		{"a, *rest, b=True, **extra", []any{"1", "2"}, value.NewMap("z", 1), "{'a': '1', 'b': True} [2] {'z': 1}"},
		{"!a=False, b=None", []any{false, "2"}, nil, "{'a': False, 'b': '2'} [] {}"},
		{"!a=False", []any{true}, nil, "brine does not support the argument 'a'"},
		{"a, b, c", nil, nil, "f() missing 3 required positional arguments: 'a', 'b', and 'c'"},
		{"a, b=1", []any{"1", "2", "3"}, nil, "f() takes from 1 to 2 positional arguments but 3 were given"},
		{"a, *, b=1", []any{"1", "2"}, nil, "f() takes 1 positional argument but 2 were given"},
		{"a", []any{"1"}, value.NewMap("a", 2), "f() got multiple values for argument 'a'"},
		{"a=1", nil, value.NewMap("z", 2), "The following keyword arguments are not valid: z=2"},
	} {
		args, err := c.signature.Bind("f", c.positional, c.keywords)
		got := fmt.Sprint(args.Pick("a", "b", "c"), args.Rest, args.Extra)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.signature, got, c.want)
		}
	}
}
