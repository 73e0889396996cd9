package promise

import (
	"context"

	"brine/internal/py/value"
	"brine/sim/internal/deploy"
)

const peerFunction = "test.echo"

func peerNeeds(r *roster) deploy.Needs {
	if len(r.simulated) == 0 {
		return deploy.Needs{}
	}
	return deploy.Needs{MasterConfig: value.NewMap("peer", value.NewMap(r.simulated[0]+"$", []any{peerFunction}))}
}

// peer has minions ask the master for jobs. It runs alone, since a ZeroMQ worker sends such a
// job to the master's own port, and waits for itself if other requests make that its turn again.
func peer(e *exercise) {
	if len(e.simulated) == 0 {
		return
	}
	asker, other, word, targets := e.simulated[0], e.simulated[len(e.simulated)-1], e.mark(), e.members(e.few(2))
	var jid string
	publish := func(id, function string) func(context.Context) (any, error) {
		line := e.line(id)
		return func(ctx context.Context) (any, error) {
			reply, err := line.Request(ctx, "minion_pub", value.NewMap("fun", function, "arg", []any{word}, "tgt", targets, "tgt_type", "list", "ret", ""))
			published, _ := reply.(*value.Map)
			jid = published.Text("jid")
			return append([]string{}, e.members(published.Strings("minions"))...), err
		}
	}
	e.ask(about("let-in", "the list of minions that get a peer's job for a function that it may not publish"), []string{}, publish(asker, "test.arg"))
	if other != asker {
		e.ask(about("let-in", "the list of minions that get the job of a minion that is no peer"), []string{}, publish(other, peerFunction))
	}
	e.ask(about("shut-out", "the list of minions that get a peer's job"), targets, publish(asker, peerFunction))
	want := value.NewMap()
	for _, id := range targets {
		want.Set(id, word)
	}
	returns := func(id string) func(context.Context) (any, error) {
		line := e.line(id)
		return func(ctx context.Context) (any, error) {
			reply, err := line.Request(ctx, "pub_ret", value.NewMap("jid", jid))
			found, _ := reply.(*value.Map)
			results := value.NewMap()
			for id := range found.Named() {
				results.Set(id, found.Map(id).Get("ret"))
			}
			return results, err
		}
	}
	e.eventually(about("wrong-return", "what a peer gets back for its job").under(rightResult).on(asker, jid), want, e.poll(returns(asker)))
	if other != asker {
		e.ask(about("exposed", "what another minion gets of the returns for a peer's job").on(other, jid), value.NewMap(), returns(other))
	}
}
