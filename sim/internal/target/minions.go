package target

import (
	"brine/internal/control"
	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/scenarios"
	"brine/sim/history"
)

func (r *Running) prepareMinions() error {
	kind := string(r.Masters[0].Transport)
	for _, group := range r.setup.Scenario.Minions {
		if own := group.Config.Text("transport"); own != "" && own != kind {
			return exit.Badf("minions.%s.config.transport is %s, but the master's is %s; set master.config.transport, and minions follow", group.Name, own, kind)
		}
		for i := 0; group.Real() && i < group.Count; i++ {
			if err := r.prepareMinion(group, i); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Running) prepareMinion(group scenarios.Group, member int) error {
	id, salt := group.ID(member), r.target.MinionSalt
	root, err := r.newRoot("minion-" + id)
	if err != nil {
		return err
	}
	first := r.Masters[0]
	options := realsalt.MinionConfig(root, id, first.Address.RetPort).Update(value.Clone(group.Config))
	options.Merge(value.Clone(r.setup.MinionConfig[group.Name]), true)
	options.Set("transport", string(first.Transport)).Set("publish_port", first.Address.PublishPort)
	options.Set("grains", value.NewMap().Update(options.Map("grains")).Update(group.GrainsOf(member)))
	options.Set("master", hostsOption(r.MastersOf(group.Name)))
	minion := &Daemon{Name: "minion-" + id, Role: history.RoleMinion, Minion: id, Group: group.Name, Root: root, Salt: salt}
	if salt == nil {
		options.Set(control.JobGateOption, string(minion.JobGate()))
	}
	r.Minions = append(r.Minions, r.enlist(minion, "minion", root.ConfigDir(), r.target.flags.MinionQuirks))
	return realsalt.WriteConfig(root.ConfigDir(), "minion", r.finishOptions(options, salt))
}

// MastersOf lists where a group's minions connect: to each master, or to the group's syndic.
func (r *Running) MastersOf(group string) []Address {
	for _, syndic := range r.syndics {
		if syndic.relay.Group == group {
			return []Address{syndic.master.Address}
		}
	}
	return r.uplinks(group)
}

func (r *Running) uplinks(group string) []Address {
	addresses := make([]Address, len(r.Masters))
	for i, master := range r.Masters {
		addresses[i] = master.AddressFor(group)
	}
	return addresses
}

// hostsOption gives one host as text, since a list of any length puts Salt in its mode for several masters.
func hostsOption(addresses []Address) any {
	if len(addresses) == 1 {
		return addresses[0].Host
	}
	hosts := make([]string, len(addresses))
	for i, address := range addresses {
		hosts[i] = address.Host
	}
	return hosts
}
