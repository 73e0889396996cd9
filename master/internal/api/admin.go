package api

import (
	"cmp"
	"context"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/client"
)

// call reads a runner or wheel command, in which any further field is a keyword argument.
func (c command) call() (client.Call, error) {
	words, named, err := c.arguments()
	args, kwargs := saltyaml.ParseArgs(words)
	kwargs.Update(named)
	for name, item := range c.Named() {
		switch name {
		case "client", "fun", "arg", "kwarg", "token", "eauth", "username", "password", "timeout", "full_return":
		default:
			kwargs.Set(name, item)
		}
	}
	return client.Call{Function: c.Text("fun"), Args: args, Kwargs: kwargs, Credentials: c.credentials()}, err
}

func (h *handler) runner(low command) (task, error) {
	call, err := low.call()
	timeout, timeoutErr := low.seconds("timeout")
	return single(func(ctx context.Context) (any, error) {
		ctx, cancel := context.WithTimeout(ctx, cmp.Or(timeout, h.runnerTimeout))
		defer cancel()
		result, err := h.master.Runner(ctx, call)
		if low.flag("full_return") {
			return value.NewMap("data", result.Data, "tag", result.Tag+"/ret"), aboutJob(result.JID, err)
		}
		return result.Value, aboutJob(result.JID, err)
	}), cmp.Or(err, timeoutErr)
}

func (h *handler) runnerAsync(low command) (task, error) { return starting(low, h.master.StartRunner) }

// wheelAsync answers once the function has ended, which for a wheel function is at once.
func (h *handler) wheelAsync(low command) (task, error) { return starting(low, h.master.Wheel) }

func starting(low command, start func(context.Context, client.Call) (client.Result, error)) (task, error) {
	call, err := low.call()
	return single(func(ctx context.Context) (any, error) {
		result, err := start(ctx, call)
		return value.NewMap("tag", result.Tag, "jid", result.JID), err
	}), err
}

func (h *handler) wheel(low command) (task, error) {
	call, err := low.call()
	return single(func(ctx context.Context) (any, error) {
		result, err := h.master.Wheel(ctx, call)
		return value.NewMap("tag", result.Tag, "data", result.Data), err
	}), err
}
