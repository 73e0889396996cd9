package core

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"brine/internal/py/value"
	"brine/internal/wait"
	"brine/minion/internal/job"
)

// outcome is a job's end. A compound job has a retcode and a success for each function.
type outcome struct {
	job.Result
	retcodes, successes any
}

func failure(reason string) outcome {
	return outcome{Result: job.Result{Return: reason, Retcode: 1, Out: "nested"}}
}

func (t *task) run(ctx context.Context) {
	m := t.link.minion
	host := newHost(t.link, t)
	ended := t.execute(ctx, host)
	host.Close()
	killed := m.pause.wait(ctx) != nil
	t.kill()
	if !killed {
		// Before its place is given up, so that no observer counts one job too many.
		t.observe(Event{Stage: Returned, Result: ended.Result})
	}
	m.config.Store.removeProc(t.jid)
	m.retire(t)
	if !killed {
		t.report(ended)
	}
	if host.refreshed.Load() {
		_ = t.link.current.Load().registerResources(t.link.life) // Salt does not retry it either.
	}
}

func (t *task) execute(ctx context.Context, host *host) outcome {
	m := t.link.minion
	if store := m.config.Store; store != nil {
		m.config.Logger.Info("Starting a job", "jid", t.jid, "function", t.load.Get("fun"))
		if err := store.writeProc(t.jid, t.record(), m.config.Quirks.writesInPlace()); err != nil {
			m.config.Logger.Warn("The job runs without a proc file", "jid", t.jid, "error", err)
		}
	}
	t.observe(Event{Stage: Executed})
	if t.load.Bool("start_event") {
		t.fireStartEvent(ctx, host)
	}
	delay, err := t.splay()
	if err != nil {
		return failure("ERROR: " + err.Error())
	}
	if err := wait.For(ctx, delay); err != nil {
		return failure(err.Error())
	}
	if functions, compound := t.load.Get("fun").([]any); compound {
		return t.executeEach(ctx, host, functions)
	}
	return outcome{Result: t.call(ctx, host, value.Str(t.load.Get("fun")), t.load.List("arg"))}
}

func (t *task) fireStartEvent(ctx context.Context, host *host) {
	data := value.NewMap("id", host.ID())
	for _, key := range []string{"jid", "fun", "tgt", "tgt_type", "user", "master_id", "metadata"} {
		if v, ok := t.load.Lookup(key); ok {
			data.Set(key, v)
		}
	}
	if err := host.FireEvent(ctx, "salt/job/"+t.jid+"/start/"+host.ID(), data); err != nil {
		host.Logger().Warn("Could not fire a job's start event", "jid", t.jid, "error", err)
	}
}

// call runs one function. A bug in it fails the job, and leaves the minion running.
func (t *task) call(ctx context.Context, host *host, fun string, arg []any) (result job.Result) {
	if blackedOut(host.Pillar(), fun) || blackedOut(host.Grains(), fun) {
		return failure("ERROR executing '" + fun + "': Minion in blackout mode. Set 'minion_blackout' to False in pillar or grains " +
			"to resume operations. Only saltutil.refresh_pillar allowed in blackout mode.").Result
	}
	defer func() {
		if cause := recover(); cause != nil {
			host.Logger().Error("A function crashed", "function", fun, "cause", cause, "stack", string(debug.Stack()))
			result = failure(fmt.Sprint("The minion function caused an exception: ", cause)).Result
		}
	}()
	return t.link.minion.config.Executor.Execute(ctx, host, &job.Job{JID: t.jid, Fun: fun, Arg: arg, Load: t.load})
}

func blackedOut(data *value.Map, fun string) bool {
	if !data.Bool("minion_blackout") || fun == "saltutil.refresh_pillar" {
		return false
	}
	for _, allowed := range data.List("minion_blackout_whitelist") {
		if allowed == fun {
			return false
		}
	}
	return true
}

func (t *task) executeEach(ctx context.Context, host *host, functions []any) outcome {
	args := t.load.List("arg")
	if len(args) != len(functions) {
		return failure(fmt.Sprintf("ERROR: %d functions came with %d lists of arguments", len(functions), len(args)))
	}
	var returns, retcodes, successes []any
	allSucceeded := true
	for i, fun := range functions {
		if ctx.Err() != nil {
			return failure(ctx.Err().Error())
		}
		arg, _ := args[i].([]any)
		result := t.call(ctx, host, value.Str(fun), arg)
		returns, retcodes, successes = append(returns, result.Return), append(retcodes, int64(result.Retcode)), append(successes, result.Success)
		allSucceeded = allSucceeded && result.Success
	}
	arrange := func(items []any) any {
		if t.link.minion.settings.orderedCompounds {
			return items
		}
		byName := value.NewMapSized(len(items))
		for i, item := range items {
			byName.Set(functions[i], item)
		}
		return byName
	}
	return outcome{job.Result{Return: arrange(returns), Success: allSucceeded}, arrange(retcodes), arrange(successes)}
}

// splay is how long the splay executor holds this job back: for each id, always the same share of splaytime.
func (t *task) splay() (time.Duration, error) {
	m := t.link.minion
	executors := m.settings.executors
	if chosen := t.load.Get("module_executors"); value.Truthy(chosen) {
		if executors = t.load.Strings("module_executors"); len(executors) == 0 {
			executors = []string{value.Str(chosen)}
		}
	}
	if on, err := splays(executors); err != nil || !on {
		return 0, err
	}
	seconds := m.settings.splayTime.Seconds()
	if given, set := t.load.Map("executor_opts").Lookup("splaytime"); set {
		seconds, _ = given.(float64)
		if whole, ok := given.(int64); ok {
			seconds = float64(whole)
		}
	}
	const shares, longest = 8192, 1 << 30
	if !(seconds > 0 && seconds < longest) {
		return 0, errors.New("splaytime must be a positive integer")
	}
	return time.Duration(seconds*float64(jenkinsHash(m.config.Identity.ID)%shares)/shares) * time.Second, nil
}

func splays(executors []string) (on bool, err error) {
	for _, name := range executors {
		if name != "splay" && name != "direct_call" {
			return false, fmt.Errorf("the executor %q is not supported: use splay or direct_call", name)
		}
		on = on || name == "splay"
	}
	return on, nil
}

// jenkinsHash is the one-at-a-time hash, by which Salt gives a minion its share.
func jenkinsHash(text string) (hash uint32) {
	for _, b := range []byte(text) {
		hash += uint32(b)
		hash += hash << 10
		hash ^= hash >> 6
	}
	hash += hash << 3
	hash ^= hash >> 11
	return hash + hash<<15
}
