package managed

import (
	"cmp"
	"slices"

	"brine/internal/control"
	"brine/internal/event"
	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/py/value"
	"brine/internal/salt/invented"
	"brine/internal/salt/realsalt"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

func (d *deployment) prepareMinions() error {
	kind := string(d.masters[0].Transport)
	for _, group := range d.order.Scenario.Minions {
		if own := group.Config.Text("transport"); own != "" && own != kind {
			return exit.Badf("minions.%s.config.transport is %s, but the master's is %s; set master.config.transport, and minions follow", group.Name, own, kind)
		}
		for i := 0; group.Real() && i < group.Count; i++ {
			if err := d.prepareMinion(group, i); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *deployment) prepareMinion(group scenarios.Group, member int) error {
	id, salt := group.ID(member), d.minionSalt
	root, err := d.newRoot("minion-" + id)
	if err != nil {
		return err
	}
	first := d.masters[0]
	options := realsalt.MinionConfig(root, id, first.Address.RetPort).Update(value.Clone(group.Config))
	options.Set("transport", string(first.Transport)).Set("publish_port", first.Address.PublishPort)
	options.Set("grains", invented.WithSystem(value.NewMap().Update(options.Map("grains")).Update(group.GrainsOf(member))))
	options.Set("master", hostsOption(d.Routes(group.Name)))
	if d.ssl != nil {
		options.Set("ssl", value.From(d.ssl))
	}
	minion := &daemon.Daemon{Name: "minion-" + id, Role: history.RoleMinion, Subject: event.Subject{Minion: id}, Group: group.Name, Root: root}
	minion.Env = []string{deploy.MinionDirVariable + "=" + root.Dir}
	if salt == nil {
		options.Set(control.JobGateOption, jobGate(minion))
	}
	d.minions = append(d.minions, minion)
	return cmp.Or(d.admitDaemon(root, id), d.enlist(minion, salt, "minion", root.ConfigDir(), d.flags.MinionQuirks), realsalt.WriteConfig(root.ConfigDir(), "minion", d.finishOptions(options, salt)))
}

// Routes leads to each master, or to the group's syndic.
func (d *deployment) Routes(group string) []deploy.Route {
	for _, syndic := range d.syndics {
		if syndic.group == group {
			return []deploy.Route{{Address: syndic.master.Address}}
		}
	}
	return d.uplinks(group)
}

func (d *deployment) uplinks(group string) (routes []deploy.Route) {
	for _, m := range d.entrances() {
		routes = append(routes, deploy.Route{Address: m.fronts[group], Proxied: m.fronts[group] != m.Address, MemorySocket: m.memorySocket})
	}
	return routes
}

// hostsOption gives one host as text, since a list of any length puts Salt in its mode for several masters.
func hostsOption(routes []deploy.Route) any {
	if len(routes) == 1 {
		return routes[0].Host
	}
	hosts := make([]string, len(routes))
	for i, route := range routes {
		hosts[i] = route.Host
	}
	return hosts
}

func (d *deployment) Call(id string, args ...string) (proc.Spec, error) {
	i := slices.IndexFunc(d.minions, func(minion *daemon.Daemon) bool { return minion.Minion == id })
	minion := d.minions[i]
	args = append([]string{"-c", minion.Root.ConfigDir()}, args...)
	if salt := d.minionSalt; salt != nil {
		return proc.Spec{Argv: salt.Command("salt-call", args...), Env: salt.Env, Dir: minion.Root.Dir}, nil
	}
	argv, err := d.builtin("call", nil, args...)
	return proc.Spec{Argv: argv, Dir: minion.Root.Dir}, err
}
