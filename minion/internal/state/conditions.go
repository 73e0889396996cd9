package state

import (
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/hostfs"
)

// conditions evaluates onlyif, unless and creates, all of them even if the first holds the state back.
func (c call) conditions() (result outcome, heldBack bool, err error) {
	var comments []string
	for _, kind := range []string{"onlyif", "unless"} {
		stated, given := c.chunk.Args.Lookup(kind)
		if !given {
			continue
		}
		holds, err := c.allHold(kind, stated)
		if err != nil {
			return result, false, err
		}
		heldBack = heldBack || holds == (kind == "unless")
		comments = append(comments, kind+" condition is "+map[bool]string{true: "true", false: "false"}[holds])
	}
	if stated, given := c.chunk.Args.Lookup("creates"); given {
		comment, exist := creates(stated)
		heldBack, comments = heldBack || exist, append(comments, comment)
	}
	if !heldBack {
		return result, false, nil
	}
	return outcome{verdict: success, comment: strings.Join(comments, "\n"), skipWatch: true}, true, nil
}

func creates(stated any) (comment string, exist bool) {
	missing := func(path string) bool { return !hostfs.Exists(path) }
	if stated == nil || slices.ContainsFunc(pycall.Texts(pycall.Listed(stated)), missing) {
		return "Creates files not found", false
	}
	if path, single := stated.(string); single {
		return path + " exists", true
	}
	return "All files in creates exist", true
}

func (c call) allHold(kind string, stated any) (bool, error) {
	tests := pycall.Listed(stated)
	if len(tests) == 0 {
		return false, pycall.Invalidf("'%s' is empty", kind)
	}
	for _, test := range tests {
		if holds, err := c.holds(kind, test); err != nil || !holds {
			return false, err
		}
	}
	return true, nil
}

func (c call) holds(kind string, test any) (bool, error) {
	switch test := test.(type) {
	case string:
		holds, err := c.exitsZero(test, c.Pick("cwd", "runas", "env", "prepend_path", "umask", "timeout", "success_retcodes", "shell"))
		if pycall.KindOf(err) == pycall.Failed {
			// In Salt a test that cannot start, as in a cwd that is not there yet, holds the state back.
			return kind == "unless", nil
		}
		return holds, err
	case *value.Map:
		return c.functionHolds(kind, test)
	}
	return false, pycall.Invalidf("'%s' takes a command in quotes or a dictionary with 'fun', not %s", kind, value.Repr(test))
}

func (c call) exitsZero(line any, options *value.Map) (bool, error) {
	retcode, _, err := c.Minion.Call("cmd.retcode", []any{line}, options.Set("python_shell", true).Set("ignore_retcode", true))
	return value.Equal(retcode, 0), err
}

// functionHolds runs a test of the form {fun: file.file_exists, args: [...], get_return: key, ...}.
func (c call) functionHolds(kind string, test *value.Map) (bool, error) {
	if !test.Has("fun") {
		return false, pycall.Invalidf("no `fun` argument in %s: %v", kind, test)
	}
	kwargs := test.Copy()
	for _, key := range []string{"fun", "args", "get_return"} {
		kwargs.Delete(key)
	}
	result, retcode, err := c.Minion.Call(value.Str(test.Get("fun")), pycall.Listed(test.Get("args")), kwargs)
	if test.Bool("get_return") {
		result, _ = value.Traverse(result, value.Str(test.Get("get_return")), ":")
	}
	return retcode == 0 && value.Truthy(result), err
}
