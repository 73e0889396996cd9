package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/master/internal/eauth"
)

// The kinds of function that run on the master.
const (
	runner = "runner"
	wheel  = "wheel"
)

// invocation is a call of a runner or wheel function that has been allowed.
type invocation struct {
	kind, function, user, jid string
	args                      []any
	kwargs                    *value.Map
}

func (i invocation) tag() string {
	if i.kind == runner {
		return "salt/run/" + i.jid
	}
	return "salt/wheel/" + i.jid
}

// readArguments takes a call's arguments from its request. They come as "arg"
// and "kwarg", or else as keywords of their own: for a runner inside the
// request's "kwarg", and for the wheel beside the client's fields.
func readArguments(kind string, load *value.Map) (args []any, kwargs *value.Map) {
	low := load.Map("kwarg").Copy()
	if kind == wheel {
		low = load.Copy()
		for _, name := range []string{"cmd", "fun", "client", "eauth", "username", "password", "token", "key", "user"} {
			low.Delete(name)
		}
	}
	for _, name := range low.Names() {
		if strings.HasPrefix(name, "__") || name == "full_return" || name == "print_event" {
			low.Delete(name)
		}
	}
	if kind == runner && !low.Has("kwarg") {
		return nil, low // Any "arg" is the function's own, as with salt.execute.
	}
	args, kwargs = saltyaml.SplitArgs(low.List("arg"))
	kwargs.Update(low.Map("kwarg"))
	low.Delete("arg")
	low.Delete("kwarg")
	return args, kwargs.Update(low)
}

// admit checks a runner or wheel request. If it may not run, refusal is the reply.
func (m *Master) admit(c *call, kind string, load *value.Map) (i invocation, refusal any) {
	i = invocation{kind: kind, function: load.Text("fun")}
	i.args, i.kwargs = readArguments(kind, load)
	caller, denied := m.eauth.Authenticate(load, load.Text("key"))
	if denied == nil && !caller.Root && !caller.Permissions.AllowOnMaster(kind, i.function, i.args, i.kwargs) {
		denied = eauth.Refuse(load, caller.Name)
	}
	if denied != nil {
		m.log.Warn("Refused a "+kind+" call", "peer", c.Peer(), "why", denied)
		return i, denied.Reply()
	}
	if m.callerGone(c) {
		return i, unanswered{}
	}
	i.user, i.jid = cmp.Or(caller.Name, load.Text("user"), m.settings.user), m.nextJID()
	return i, nil
}

func (m *Master) serveRunner(c *call, load *value.Map) any {
	i, refusal := m.admit(c, runner, load)
	if refusal != nil {
		return refusal
	}
	select {
	case m.runnerSlots <- struct{}{}:
	default:
		return failure("SaltRunnerError", fmt.Errorf("%d runners are at work already: try again later", mostRunners))
	}
	m.background.Go(func() {
		defer func() { <-m.runnerSlots }()
		m.invoke(m.ctx, i)
	})
	return value.NewMap("tag", i.tag(), "jid", i.jid)
}

func (m *Master) serveWheel(c *call, load *value.Map) any {
	i, refusal := m.admit(c, wheel, load)
	if refusal != nil {
		return refusal
	}
	return offWorker(func(ctx context.Context) any {
		done := m.invoke(ctx, i)
		return value.NewMap("tag", i.tag(), "data", value.NewMap("fun", done.Get("fun"), "jid", i.jid, "tag", i.tag(),
			"user", i.user, "return", done.Get("return"), "success", done.Get("success")))
	})
}

// invoke runs a function between its two events, and returns the data of the second.
func (m *Master) invoke(ctx context.Context, i invocation) *value.Map {
	shown := append([]any{}, i.args...)
	if i.kwargs.Len() > 0 {
		shown = append(shown, i.kwargs)
	}
	data := value.NewMap("fun", i.kind+"."+i.function, "jid", i.jid, "user", i.user, "fun_args", shown)
	m.fire(i.tag()+"/new", data)
	functions := m.wheel
	if i.kind == runner {
		functions = m.runners
	}
	result, err := functions.Call(ctx, i.function, i.args, i.kwargs)
	data.Set("return", result).Set("success", err == nil)
	if err != nil {
		data.Set("return", fmt.Sprintf("Exception occurred in %s %s: %v", i.kind, i.function, err)).Set("retcode", 1)
	}
	if i.kind == runner && m.settings.keepRunnerReturns {
		m.report("Cannot cache a runner's return", m.keepRunnerReturn(i, data))
	}
	m.fire(i.tag()+"/ret", data)
	return data
}

func (m *Master) keepRunnerReturn(i invocation, data *value.Map) error {
	id := strings.ReplaceAll(m.settings.id, "/", "_")
	load := value.NewMap("id", id, "tgt", id, "jid", i.jid, "fun", data.Get("fun"), "user", i.user)
	saved := m.jobs.Save(i.jid, load, nil, false)
	_, err := m.jobs.SaveReturn(i.jid, id, value.NewMap("return", data))
	return errors.Join(saved, err)
}
