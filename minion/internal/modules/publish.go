package modules

import (
	"slices"
	"strings"
	"time"

	"brine/internal/py/pycall"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
)

// peerPoll is how often the master is asked for the returns of a peer's job.
const peerPoll = 300 * time.Millisecond

func publishModule() module {
	const signature = "tgt, fun, arg=None, tgt_type='glob', returner='', timeout=5"
	return module{
		"publish.full_data": {signature, "Run a function on other minions and return their whole returns.", publishFullData},
		"publish.publish":   {signature, "Run a function on other minions and return their answers.", publishPublish},
	}
}

func publishFullData(s *session, a pycall.Args) (any, error) { return s.publish(a, "full") }

func publishPublish(s *session, a pycall.Args) (any, error) {
	returns, err := s.publish(a, "clean")
	answers := value.NewMap()
	for _, id := range returns.Names() {
		answers.Set(id, returns.Map(id).Get("ret"))
	}
	return answers, err
}

// publish returns what has come by the timeout. A master that does not allow the call gives nothing.
func (s *session) publish(a pycall.Args, form string) (*value.Map, error) {
	timeout, err := a.Seconds("timeout")
	if err != nil || strings.HasPrefix(a.Text("fun"), "publish.") {
		return value.NewMap(), err
	}
	arg := a.Get("arg")
	if text, ok := arg.(string); ok {
		arg = saltyaml.Yamlify(text)
	}
	reply, err := s.host.Request(s.ctx, "minion_pub", a.Pick("fun", "tgt", "tgt_type").Update(value.NewMap(
		"arg", append([]any{}, pycall.Listed(arg)...), "ret", a.Get("returner"), "tmo", a.Get("timeout"), "form", form, "no_parse", []any{})))
	accepted, _ := reply.(*value.Map)
	if err != nil || !accepted.Bool("jid") {
		return value.NewMap(), err
	}
	for deadline := time.Now().Add(timeout); err == nil; err = sleep(s.ctx, peerPoll) {
		reply, err := s.host.Request(s.ctx, "pub_ret", value.NewMap("jid", accepted.Get("jid")))
		returns, _ := reply.(*value.Map)
		awaited := slices.ContainsFunc(accepted.List("minions"), func(id any) bool { return !returns.Has(id) })
		if err != nil || !awaited || time.Now().After(deadline) {
			return returns.Copy(), err
		}
	}
	return nil, s.ctx.Err()
}
