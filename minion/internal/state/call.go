package state

import (
	"context"
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/highstate"
)

// call is one state with its arguments bound.
type call struct {
	*run
	pycall.Args
	ctx           context.Context
	chunk         *highstate.Chunk
	function      function
	name, saltenv string
}

// GlobalArguments names the arguments that every state takes, besides the requisites.
func GlobalArguments() []string {
	return []string{
		"require_in", "watch_in", "onchanges_in", "onfail_in", "order", "onlyif", "unless", "creates",
		"check_cmd", "failhard", "retry", "fire_event", "saltenv", "reload_modules",
	}
}

// prepare fails on any argument that would not be honoured. A function that
// does not exist is no error yet, since its requisites may never let it run.
func (r *run) prepare(ctx context.Context, chunk *highstate.Chunk) (call, error) {
	full := chunk.Module + "." + chunk.Function
	c := call{run: r, ctx: ctx, chunk: chunk, function: functions()[full], saltenv: chunk.Saltenv}
	var isText bool
	if c.name, isText = chunk.Name.(string); !isText {
		return c, malformedf("ID '%s' in SLS '%s' is not formed as a string, but is a %s", value.Str(chunk.Name), chunk.SLS, highstate.TypeName(chunk.Name))
	}
	if saltenv := chunk.Args.Get("saltenv"); saltenv != nil {
		c.saltenv = value.Str(saltenv)
	}
	if c.function.run == nil {
		return c, nil
	}
	own := value.NewMap()
	for name, v := range chunk.Args.Named() {
		switch {
		case holdsSlot(v):
			return c, pycall.Failf("brine does not support slots, as in the argument '%s' of %s", name, full)
		case c.function.signature.Has(name):
			own.Set(name, v)
		case !slices.Contains(GlobalArguments(), name) && !slices.Contains(highstate.Requisites(), name):
			return c, pycall.Failf("brine does not support the argument '%s' of %s", name, full)
		}
	}
	if holdsSlot(c.name) {
		return c, pycall.Failf("brine does not support slots, as in the name of %s", full)
	}
	for _, name := range c.function.signature.Required() {
		if !own.Has(name) {
			return c, malformedf("Missing parameter %s for state %s", name, full)
		}
	}
	var err error
	c.Args, err = c.function.signature.Bind(full, nil, own)
	return c, err
}

// holdsSlot finds a value that Salt would replace by a function's result just before the call.
func holdsSlot(v any) bool {
	switch v := v.(type) {
	case string:
		return strings.HasPrefix(v, "__slot__:")
	case []any:
		return slices.ContainsFunc(v, holdsSlot)
	case *value.Map:
		for _, item := range v.All() {
			if holdsSlot(item) {
				return true
			}
		}
	}
	return false
}

// once runs do unless the state's conditions hold it back, then lets check_cmd have the last word.
func (c call) once(do action) outcome {
	result, heldBack, err := c.conditions()
	if err != nil {
		return failed(err)
	}
	if !heldBack {
		result, err = do(c)
	}
	if err != nil {
		changes := result.changes
		result = failed(err)
		result.changes = changes
	}
	// check_cmd may overrule a failure of the work, but not a bad argument or a crash.
	worked := err == nil || pycall.KindOf(err) == pycall.Failed
	if worked && c.chunk.Args.Has("check_cmd") && !c.function.signature.Has("check_cmd") {
		return c.checked(result)
	}
	return result
}

func (c call) checked(result outcome) outcome {
	result.verdict, result.comment = success, "check_cmd determined the state succeeded"
	for _, line := range pycall.Listed(c.chunk.Args.Get("check_cmd")) {
		if ok, err := c.exitsZero(line, value.NewMap()); err != nil || !ok {
			result.verdict, result.comment = failure, "check_cmd determined the state failed"
			break
		}
	}
	return result
}
