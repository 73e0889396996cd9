package master

import (
	"context"
	"errors"

	"brine/internal/py/value"
	"brine/master/internal/mine"
	"brine/master/internal/trust"
)

// command answers one kind of sealed request.
type command struct {
	serve func(ctx context.Context, request *trust.Request) (any, error)
	// anonymous commands came without a tok before version 3.
	anonymous bool
	// slow commands may block for long.
	slow bool
}

// errUnacknowledged makes a minion send its request again.
var errUnacknowledged = errors.New("not acknowledged")

func (m *Master) minionCommands() map[string]command {
	by := func(serve func(id string, load *value.Map) (any, error)) command {
		return command{serve: func(_ context.Context, r *trust.Request) (any, error) { return serve(r.ID, r.Load) }}
	}
	byAnyone := func(serve func(load *value.Map) (any, error)) command {
		return command{anonymous: true, serve: func(_ context.Context, r *trust.Request) (any, error) { return serve(r.Load) }}
	}
	// This master has no external tops and no resources.
	nothing := byAnyone(func(*value.Map) (any, error) { return value.NewMap(), nil })
	mine := mine.Mine{Targets: m.targets, Readers: m.settings.mineReaders}
	if m.settings.keepMine {
		mine.Data = m.data
	}
	commands := map[string]command{
		"_return":             {serve: m.takeReturn, anonymous: true},
		"_minion_event":       by(m.relayEvents),
		"_master_opts":        byAnyone(m.optionsForMinions),
		"_master_tops":        nothing,
		"_ext_nodes":          nothing,
		"_register_resources": by(m.registerResources),
		"_mine":               by(mine.Put),
		"_mine_delete":        by(mine.Delete),
		"_mine_flush":         by(mine.Flush),
		"_mine_get":           by(mine.Get),
		"_file_recv":          by(func(string, *value.Map) (any, error) { return false, nil }),
		"minion_pub":          by(m.publishForPeer),
		"pub_ret":             by(m.returnsForPeer),
		"minion_runner":       {serve: m.runForPeer, slow: true},
		"revoke_auth":         by(m.revoke),
	}
	for name, serve := range m.settings.files.Commands() {
		commands[name] = byAnyone(serve)
	}
	return commands
}

func (m *Master) serveSealed(c *call) any {
	request, err := m.authority.Open(c.envelope, c.version)
	if err != nil {
		return m.refuse(c, err)
	}
	name := request.Load.Text("cmd")
	if name == "_pillar" && request.ID != "" {
		return offWorker(func(ctx context.Context) any { return m.servePillar(ctx, c, request) })
	}
	command, known := m.commands[name]
	if !known || !request.Proven && !command.anonymous {
		m.log.Warn("Refused a command that is unknown, unsupported or without its token", "id", request.ID, "cmd", name)
		return m.seal(request, value.NewMap())
	}
	serve := func(ctx context.Context) any {
		result, err := command.serve(ctx, request)
		m.report("Cannot serve "+name, err)
		if errors.Is(err, errUnacknowledged) {
			return unanswered{}
		} else if err != nil {
			result = "" // What Salt answers when a handler raises.
		}
		return m.seal(request, result)
	}
	if command.slow {
		return offWorker(serve)
	}
	return serve(m.ctx)
}

func (m *Master) seal(request *trust.Request, result any) any {
	body, err := request.Seal(result)
	if err != nil {
		m.report("Cannot seal a reply", err)
		return unanswered{}
	}
	return body
}

func (m *Master) optionsForMinions(*value.Map) (any, error) {
	environments := value.NewMap()
	for _, name := range m.settings.files.Roots.Envs() {
		environments.Set(name, []any{})
	}
	return value.NewMap("file_roots", environments).Update(m.settings.forMinions), nil
}

// registerResources serves every 3008 minion, which calls it even with none to register.
func (m *Master) registerResources(id string, load *value.Map) (any, error) {
	if load.Bool("resources") {
		m.log.Warn("Ignoring a minion's resources, which are not supported", "id", id)
	}
	if m.settings.keepMinionData && m.settings.dataEvents {
		m.fire("resource/refresh/"+id, value.NewMap("Resource cache refresh", id))
	}
	return true, nil
}

func (m *Master) revoke(id string, _ *value.Map) (any, error) {
	if !m.settings.allowRevoke {
		m.log.Warn("A minion asked to revoke its key, but allow_minion_key_revoke is off", "id", id)
		return false, nil
	}
	return true, m.keyAdmin.Delete(id)
}
