package minion

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"

	"brine/internal/exit"
	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/minion/internal/core"
	"brine/minion/internal/grains"
	"brine/minion/internal/hostfs"
	"brine/minion/internal/job"
	"brine/minion/internal/local"
	"brine/minion/internal/modules"
)

// exitNoFunction is salt-call's exit status for a function that does not exist.
const exitNoFunction exit.Code = 255

// Invocation is one function to run on this host.
type Invocation struct {
	Function string
	// Arg is a job's list of arguments, with keywords in a marked map.
	Arg []any
	// Unreported keeps the result from the master's job cache and event bus.
	Unreported bool
	// Log may be nil.
	Log *slog.Logger
}

// Answer is what an invocation gave.
type Answer struct {
	Return  any
	Retcode int
	// Out names the output format that the function asks for, if any.
	Out string
}

// Call runs one function as salt-call does. With "file_client: local" or
// "master_type: disable" in config it needs no master. A function that could
// not do its work gives an error with salt-call's exit status.
func Call(ctx context.Context, config *Config, invocation Invocation) (Answer, error) {
	log := cmp.Or(invocation.Log, slog.New(slog.DiscardHandler))
	options, err := readOptions(config)
	if err != nil {
		return Answer{}, err
	}
	facts, err := grains.Collect(options)
	if err != nil {
		return Answer{}, exit.Badf("%w", err)
	}
	store, err := core.OpenStore(config.CacheDir())
	if err != nil {
		return Answer{}, fmt.Errorf("cannot use the cachedir, which root_dir can move: %w", err)
	}
	var host job.Host
	report := func(context.Context, *job.Job, job.Result) error { return nil }
	if options.Text("file_client") == "local" || options.Text("master_type") == "disable" {
		if host, err = local.NewHost(ctx, config, local.Minion{Options: options, Grains: facts, Log: log, Running: store.Others}); err != nil {
			return Answer{}, err
		}
	} else {
		caller, err := dial(ctx, config, options, facts, log)
		if err != nil {
			return Answer{}, err
		}
		defer caller.Close()
		if host = caller; !invocation.Unreported {
			report = caller.Report
		}
	}
	call, result, err := invoke(ctx, host, store, invocation)
	if err != nil {
		return Answer{}, err
	}
	if err := report(ctx, call, result); err != nil {
		log.Warn("the master did not get the result", "error", err)
	}
	return Answer{Return: result.Return, Retcode: result.Retcode, Out: result.Out}, nil
}

func invoke(ctx context.Context, host job.Host, store *core.Store, invocation Invocation) (*job.Job, job.Result, error) {
	call := &job.Job{JID: new(client.JIDs).Next(), Fun: invocation.Function, Arg: invocation.Arg}
	call.Load = value.NewMap("fun", call.Fun, "pid", os.Getpid(), "jid", call.JID, "tgt", "salt-call")
	unregister, err := store.Register(call.JID, call.Load)
	if err != nil {
		return nil, job.Result{}, err
	}
	defer unregister()
	result, err := modules.New().Try(ctx, host, call)
	switch {
	case pycall.KindOf(err) == pycall.Missing:
		err = &exit.Error{Code: exitNoFunction, Err: err}
	case err != nil:
		err = &exit.Error{Code: exit.Fail, Err: fmt.Errorf("error running '%s': %s", call.Fun, hostfs.Describe(err))}
	}
	return call, result, err
}
