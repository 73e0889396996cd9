package fault

import (
	"context"

	"brine/scenarios"
	"brine/sim/internal/deploy"
	"brine/sim/internal/proxy"
)

// duplicate delivers messages twice, as a sender that retries does. It excuses
// nothing: to take a retry calmly is the promise under test.
type duplicate struct{ messageScope }

func newDuplicate() any { return &duplicate{newMessageScope()} }

func (f *duplicate) Validate(scenario *scenarios.Scenario) error {
	switch {
	case f.Direction == string(proxy.Reply):
		return &scenarios.KeyError{Key: "direction", Problem: "nothing makes a master reply twice, and a client would take the copy for its next answer; choose request or job"}
	case f.Link == string(deploy.PeerClient):
		return &scenarios.KeyError{Key: "link", Problem: "brine's client leaves the jid to the master, so no master could tell a copy from a new job; choose api or cli"}
	}
	return f.messageScope.Validate(scenario)
}

func (f *duplicate) Inject(ctx context.Context, env *Env) error {
	return f.intercept(ctx, env, func(p path, m *proxy.Message) proxy.Action {
		p.hit(env, m, "")
		return proxy.Action{Duplicate: true}
	}, proxy.Request, proxy.Job)
}
