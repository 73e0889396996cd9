package target

import (
	"context"
	"fmt"
	"os/exec"
	"slices"

	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/salt/apiclient"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/internal/wire/transport"
)

// Master is one running master, with the ways to reach it.
type Master struct {
	Index     int
	Transport transport.Kind
	// Address is the master's own. Minions use AddressFor.
	Address Address
	// Client is a local client, or nil without Can.Local.
	Client *client.Client
	// Bus is the event bus, if there is a Client.
	Bus bus.Endpoint
	// API is a client that has logged in, or nil if the master has no API.
	API *apiclient.Client
	// Daemon is nil for a master that was running already. APIDaemon is set only for
	// real salt-api: the built-in API is part of its master.
	Daemon, APIDaemon *Daemon
	// ControlSocket is for control.Client, by which faults reach into the built-in master, or "".
	ControlSocket string
	// MemorySocket is where the built-in master takes connections in memory, or "".
	MemorySocket string

	target *Target
	// cliConfig is the -c of commands, which may lead through a proxy.
	cliConfig string
	// fronts are the proxies that stand before groups of minions, by group name.
	fronts map[string]Address
}

func masterName(index int) string { return fmt.Sprintf("master-%d", index) }

// AddressFor is where a group's minions connect: to the master, or to a proxy that Setup.Route put there.
func (m *Master) AddressFor(group string) Address {
	if front, ok := m.fronts[group]; ok {
		return front
	}
	return m.Address
}

// Events opens the master's bus, or for a --master its API's stream; ctx bounds only
// the opening. It does not reconnect: after bus.ErrLost, call Events again.
// The caller closes it.
func (m *Master) Events(ctx context.Context) (bus.Source, error) {
	if m.Client == nil {
		return asSource(m.API.Events(ctx))
	}
	return asSource(bus.Listen(ctx, m.Bus))
}

// asSource keeps a nil pointer from becoming a Source that is not nil.
func asSource(source bus.Source, err error) (bus.Source, error) {
	if err != nil {
		return nil, err
	}
	return source, nil
}

// Command returns how to run "salt", "salt-run" or "salt-key" against this master with
// args; give it to proc.Run. For the built-in master these are `brine exec` and
// `brine key`, and there is no salt-run.
func (m *Master) Command(program string, args ...string) (proc.Spec, error) {
	args = append([]string{"-c", m.cliConfig}, args...)
	if salt := m.target.MasterSalt; salt != nil {
		return proc.Spec{Argv: salt.Command(program, args...), Env: salt.Env}, nil
	}
	if m.Daemon != nil {
		command, ok := map[string]string{"salt": "exec", "salt-key": "key"}[program]
		if !ok {
			return proc.Spec{}, exit.Badf("the built-in master has no %s command", program)
		}
		if command == "exec" && slices.Contains(m.target.flags.MasterQuirks, client.ResendWithoutJID) {
			args = append([]string{"--quirk", client.ResendWithoutJID}, args...)
		}
		return proc.Spec{Argv: append([]string{m.target.flags.Executable, command}, args...)}, nil
	}
	path, err := exec.LookPath(program)
	if err != nil || m.cliConfig == "" {
		return proc.Spec{}, exit.Badf("running %s against a running master needs --master-config, and %s on PATH", program, program)
	}
	return proc.Spec{Argv: append([]string{path}, args...)}, nil
}
