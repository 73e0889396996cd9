package simulated

import (
	"context"
	"errors"

	"brine/internal/py/pycall"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/minion/internal/job"
)

// masterFunction holds the functions whose work is a request to the master.
func masterFunction(name string) function {
	switch name {
	case "saltutil.refresh_pillar", "saltutil.pillar_refresh":
		return function{anything, func(ctx context.Context, c *call) (any, error) { return true, c.host.RefreshPillar(ctx) }}
	case "event.send":
		return function{"tag, data=None, **kwargs", func(ctx context.Context, c *call) (any, error) {
			data, err := c.args.Map("data")
			if err != nil {
				return nil, err
			}
			return true, c.host.FireEvent(ctx, c.args.Text("tag"), c.keywordsWithPublish().Update(data))
		}}
	case "event.fire_master":
		return function{"data, tag", func(ctx context.Context, c *call) (any, error) {
			return true, c.host.FireEvent(ctx, c.args.Text("tag"), c.args.Get("data"))
		}}
	case "cp.list_master":
		return function{"saltenv='base', prefix=''", func(ctx context.Context, c *call) (any, error) {
			paths, err := c.host.Files().List(ctx, c.args.Text("saltenv"), c.args.Text("prefix"))
			return value.From(paths), err
		}}
	case "cp.cache_file":
		return function{"path, saltenv='base', **kwargs", cacheFile}
	case "mine.get":
		return function{"tgt, fun, tgt_type='glob'", func(ctx context.Context, c *call) (any, error) {
			return c.host.Request(ctx, "_mine_get", c.args.Pick("tgt", "fun", "tgt_type"))
		}}
	case "mine.send":
		return function{"name, *args, mine_function=None, **kwargs", func(ctx context.Context, c *call) (any, error) {
			definition := append([]any{c.args.Pick("mine_function").Update(c.args.Extra)}, c.args.Rest...)
			return c.sendMine(ctx, value.NewMap(c.args.Text("name"), definition), false)
		}}
	case "mine.update":
		return function{"clear=False", func(ctx context.Context, c *call) (any, error) {
			functions := c.host.Options().Map("mine_functions").Copy().Update(c.host.Pillar().Map("mine_functions"))
			if functions.Len() == 0 {
				return nil, nil
			}
			return c.sendMine(ctx, functions, c.args.Bool("clear"))
		}}
	}
	return function{}
}

func cacheFile(ctx context.Context, c *call) (any, error) {
	file, ok := parseURL(c.args.Text("path"), c.args.Text("saltenv"))
	if !ok {
		return nil, pycall.Failf("a simulated minion fetches only salt:// URLs")
	}
	_, err := c.fetch(ctx, c.host.Files(), file, false)
	if errors.Is(err, job.ErrNotFound) {
		return false, nil
	}
	return "/var/cache/salt/minion/files/" + file.saltenv + "/" + file.path, err
}

// sendMine answers each of the functions and stores the answers in the mine.
// One that it cannot answer is left out, as Salt leaves out one that it lacks.
func (c *call) sendMine(ctx context.Context, functions *value.Map, replace bool) (any, error) {
	if !c.executor.model.SendsMine {
		return nil, pycall.Failf("a simulated minion sends no mine data to a master that brine did not start")
	}
	data := value.NewMap()
	for alias, definition := range functions.Named() {
		inner := mineJob(alias, definition)
		if inner.Fun == "mine.update" || inner.Fun == "mine.send" {
			continue
		}
		if result := c.executor.perform(ctx, c.host, inner); result.Success {
			data.Set(alias, result.Return)
		}
	}
	_, err := c.host.Request(ctx, "_mine", value.NewMap("data", data, "clear", replace))
	return true, err
}

// mineJob reads one of mine_functions: a map of keywords, or a list of arguments and such maps.
func mineJob(alias string, definition any) *job.Job {
	var args []any
	keywords := value.NewMap()
	for _, item := range pycall.Listed(definition) {
		if named, ok := item.(*value.Map); ok {
			keywords.Update(named)
		} else {
			args = append(args, item)
		}
	}
	if fun := keywords.Text("mine_function"); fun != "" {
		alias = fun
	}
	keywords.Delete("mine_function")
	return &job.Job{Fun: alias, Arg: saltyaml.JoinArgs(args, keywords)}
}

// commandFunction holds the functions that would run something. Their output is the behaviour's.
func commandFunction(name string) function {
	switch name {
	case "cmd.run", "cmd.shell", "cmd.run_stdout", "cmd.run_stderr":
		return constant("")
	case "cmd.retcode":
		return constant(int64(0))
	case "cmd.run_all":
		return immediate(anything, func(c *call) any { return c.commandResult() })
	case "cmd.script":
		return function{"source, *args, saltenv='base', **kwargs", script}
	}
	return function{}
}

func script(ctx context.Context, c *call) (any, error) {
	if file, ok := parseURL(c.args.Text("source"), c.args.Text("saltenv")); ok {
		if _, err := c.fetch(ctx, c.host.Files(), file, false); errors.Is(err, job.ErrNotFound) {
			c.draw.size = 0
			return value.NewMap("pid", 0, "retcode", 1, "stdout", "", "stderr", "", "cache_error", true), nil
		} else if err != nil {
			return nil, err
		}
	}
	return c.commandResult(), nil
}

// commandResult puts the drawn size and failure where a command's would be.
func (c *call) commandResult() *value.Map {
	const inventedPID = 4242
	stdout, stderr := filler(c.draw.size), ""
	if c.draw.fails {
		c.retcode, stderr = 1, "a simulated failure"
	}
	c.draw.size, c.draw.fails = 0, false
	return value.NewMap("pid", inventedPID, "retcode", c.retcode, "stdout", stdout, "stderr", stderr)
}
