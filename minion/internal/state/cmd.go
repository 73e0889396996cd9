package state

import (
	"cmp"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/hostfs"
)

func cmdFunctions() map[string]function {
	const (
		shared = "cwd=None, runas=None, shell=None, env=None, stdin=None, umask=None, timeout=None, hide_output=False, " +
			"output_loglevel='debug', success_retcodes=None, success_stdout=None, success_stderr=None, !stateful=False, !use_vt=False"
		run    = shared + ", prepend_path=None, clean_env=None, ignore_timeout=False"
		script = shared + ", source=None, args=None, template=None, defaults=None, context=None"
	)
	wait := func(call) (outcome, error) { return unchanged(""), nil }
	return map[string]function{
		"cmd.run":         {run, cmdRun, cmdRun},
		"cmd.wait":        {run, wait, cmdRun},
		"cmd.watch":       {run, wait, cmdRun},
		"cmd.script":      {script, cmdScript, cmdScript},
		"cmd.wait_script": {script, wait, cmdScript},
	}
}

func cmdRun(c call) (outcome, error) {
	if c.Test {
		return predicted(value.NewMap("cmd", c.name), `Command "%s" would have been executed`, c.name), nil
	}
	ended, err := c.execute("cmd.run_all", c.name, c.Pick("prepend_path", "clean_env"))
	if err != nil {
		return outcome{}, err
	}
	if c.Bool("ignore_timeout") && value.Equal(ended.Get("retcode"), 1) && strings.Contains(ended.Text("stdout"), "Timed out after") {
		ended.Set("retcode", 0)
	}
	return judged(changed(ended, `Command "%s" run`, c.name)), nil
}

func cmdScript(c call) (outcome, error) {
	variables, err := c.templateVariables()
	if err != nil {
		return outcome{}, err
	}
	if c.Test {
		return predicted(nil, "Command '%s' would have been executed", c.name), nil
	}
	options := c.Pick("args", "template").Set("saltenv", c.saltenv).Set("context", variables)
	first, rest, _ := strings.Cut(c.name, " ")
	if !c.Bool("args") {
		options.Set("args", rest)
	}
	source := cmp.Or(c.Text("source"), first)
	ended, err := c.execute("cmd.script", source, options)
	if err != nil {
		return outcome{}, err
	}
	if ended.Bool("cache_error") {
		return judged(changed(ended, "Unable to cache script %s from saltenv '%s'", source, c.saltenv)), nil
	}
	return judged(changed(ended, "Command '%s' run", c.name)), nil
}

func (c call) execute(function, subject string, options *value.Map) (*value.Map, error) {
	if c.Bool("cwd") && !hostfs.IsDir(c.Text("cwd")) {
		return nil, pycall.Failf(`Desired working directory "%s" is not available`, c.Text("cwd"))
	}
	options.Set("python_shell", true).Update(c.Pick("cwd", "runas", "shell", "env", "stdin", "umask", "timeout",
		"hide_output", "success_retcodes", "success_stdout", "success_stderr"))
	result, _, err := c.Minion.Call(function, []any{subject}, options)
	ended, _ := result.(*value.Map)
	return ended, err
}

// judged fails a command's outcome unless its retcode is 0.
func judged(result outcome) outcome {
	if !value.Equal(result.changes.Get("retcode"), 0) {
		result.verdict = failure
	}
	return result
}
