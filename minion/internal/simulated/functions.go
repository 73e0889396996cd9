package simulated

import (
	"context"
	"fmt"
	"slices"
	"time"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/internal/wait"
	"brine/minion/internal/job"
)

type function struct {
	signature pycall.Signature
	run       func(ctx context.Context, c *call) (any, error)
}

// nested makes a function name its outputter, as a few of Salt's do.
func nested(f function) function {
	return function{f.signature, func(ctx context.Context, c *call) (any, error) {
		c.out = "nested"
		return f.run(ctx, c)
	}}
}

const anything = "*args, **kwargs"

// lookup is the table of the functions that need no behaviour to be answered.
func lookup(name string) (function, bool) {
	for _, module := range [...]func(string) function{testFunction, dataFunction, jobFunction, masterFunction, stateFunction, commandFunction} {
		if f := module(name); f.run != nil {
			return f, true
		}
	}
	return function{}, false
}

func constant(answer any) function {
	return function{anything, func(context.Context, *call) (any, error) { return answer, nil }}
}

// immediate makes a function that neither waits nor fails.
func immediate(signature pycall.Signature, answer func(c *call) any) function {
	return function{signature, func(_ context.Context, c *call) (any, error) { return answer(c), nil }}
}

func testFunction(name string) function {
	switch name {
	case "test.ping", "test.true":
		return function{"", func(context.Context, *call) (any, error) { return true, nil }}
	case "test.false":
		return immediate("", func(*call) any { return false })
	case "test.echo":
		return immediate("text", func(c *call) any { return c.args.Get("text") })
	case "test.version":
		return immediate("", func(c *call) any { return c.host.Release().Version })
	case "test.arg":
		return immediate(anything, func(c *call) any { return value.NewMap("args", c.args.Rest, "kwargs", c.keywordsWithPublish()) })
	case "test.arg_clean":
		return immediate(anything, func(c *call) any { return value.NewMap("args", c.args.Rest, "kwargs", c.args.Extra) })
	case "test.kwarg":
		return immediate("**kwargs", func(c *call) any { return c.keywordsWithPublish() })
	case "test.retcode":
		return function{"code=42", func(_ context.Context, c *call) (any, error) {
			code, err := c.args.Int("code")
			c.retcode = int(code)
			return true, err
		}}
	case "test.sleep":
		return function{"length", func(ctx context.Context, c *call) (any, error) {
			length, err := c.args.Seconds("length")
			if err != nil {
				return nil, err
			}
			return true, wait.For(ctx, length.Truncate(time.Second))
		}}
	}
	return function{}
}

// keywordsWithPublish are the keywords as a function that takes any sees them in Salt.
func (c *call) keywordsWithPublish() *value.Map {
	keywords := c.args.Extra.Copy()
	for key, v := range c.job.Load.Named() {
		if key != "serial" {
			keywords.Set("__pub_"+key, v)
		}
	}
	return keywords
}

func dataFunction(name string) function {
	const get, item = "key, default='', delimiter=':', **kwargs", "*args, default='', delimiter=':', **kwargs"
	switch name {
	case "grains.items":
		return nested(immediate("sanitize=False", func(c *call) any { return c.host.Grains() }))
	case "grains.ls":
		return immediate("", func(c *call) any { return value.From(slices.Sorted(slices.Values(c.host.Grains().Names()))) })
	case "grains.get":
		return immediate(get, func(c *call) any { return c.find(c.host.Grains(), c.args.Text("key")) })
	case "grains.item":
		return nested(immediate(item, func(c *call) any { return c.pick(c.host.Grains()) }))
	case "grains.has_value":
		return immediate("key", func(c *call) any {
			_, found := value.Traverse(c.host.Grains(), c.args.Text("key"), ":")
			return found
		})
	case "grains.setval", "grains.set":
		return immediate("key, val='', **kwargs", func(c *call) any {
			change := value.NewMap(c.args.Text("key"), c.args.Get("val"))
			c.host.SetGrains(c.host.Grains().Copy().Update(change))
			return change
		})
	case "pillar.get":
		return immediate(get, func(c *call) any { return c.find(c.host.Pillar(), c.args.Text("key")) })
	case "pillar.item":
		return immediate(item, func(c *call) any { return c.pick(c.host.Pillar()) })
	case "pillar.raw":
		return immediate("**kwargs", func(c *call) any { return c.host.Pillar() })
	case "pillar.items", "pillar.data", "pillar.ls":
		return function{item, pillarItems}
	}
	return function{}
}

func (c *call) find(data *value.Map, key string) any {
	if found, ok := value.Traverse(data, key, c.args.Text("delimiter")); ok {
		return found
	}
	return c.args.Get("default")
}

func (c *call) pick(data *value.Map) *value.Map {
	picked := value.NewMap()
	for _, key := range c.args.Rest {
		picked.Set(key, c.find(data, value.Str(key)))
	}
	return picked
}

func pillarItems(ctx context.Context, c *call) (any, error) {
	var pillar *value.Map
	var err error
	if len(c.args.Rest) > 0 {
		pillar = c.pick(c.host.Pillar())
	} else {
		pillar, err = c.host.FetchPillar(ctx, c.pillarRequest())
	}
	if c.job.Fun == "pillar.ls" {
		return value.From(pillar.Names()), err
	}
	return pillar, err
}

func (c *call) pillarRequest() job.PillarRequest {
	keywords := c.args.Extra
	return job.PillarRequest{Saltenv: keywords.Text("saltenv"), Pillarenv: keywords.Text("pillarenv"), Override: keywords.Map("pillar")}
}

func jobFunction(name string) function {
	switch name {
	case "saltutil.running":
		return function{"", func(_ context.Context, c *call) (any, error) {
			records, err := c.host.Running()
			list := make([]any, len(records))
			for i, record := range records {
				list[i] = record
			}
			return list, err
		}}
	case "saltutil.find_job":
		return function{"jid", func(_ context.Context, c *call) (any, error) { return c.runningJob() }}
	case "saltutil.kill_job", "saltutil.term_job":
		return function{"jid", func(_ context.Context, c *call) (any, error) {
			record, err := c.runningJob()
			if !c.host.Kill(record.Text("jid")) {
				return "", err
			}
			signal := map[string]int{"saltutil.kill_job": 9, "saltutil.term_job": 15}[c.job.Fun]
			return fmt.Sprintf("Signal %d sent to job %s at pid %v", signal, record.Text("jid"), record.Get("pid")), nil
		}}
	}
	return function{}
}

// runningJob returns the record of the job that the call names, or an empty map.
func (c *call) runningJob() (*value.Map, error) {
	records, err := c.host.Running()
	for _, record := range records {
		if record.Text("jid") == c.args.Text("jid") {
			return record, nil
		}
	}
	return value.NewMap(), err
}
