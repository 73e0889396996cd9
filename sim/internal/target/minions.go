package target

import (
	"brine/internal/control"
	"brine/internal/exit"
	"brine/internal/realsalt"
	"brine/internal/value"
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
	hosts := make([]string, len(r.Masters))
	for i, master := range r.Masters {
		hosts[i] = master.AddressFor(group.Name).Host
	}
	if options.Set("master", hosts); len(hosts) == 1 {
		options.Set("master", hosts[0])
	}
	minion := &Daemon{Name: "minion-" + id, Role: history.RoleMinion, Minion: id, Group: group.Name, Root: root, Salt: salt}
	if salt == nil {
		options.Set(control.JobGateOption, string(minion.JobGate()))
	}
	r.Minions = append(r.Minions, r.enlist(minion, "minion", root.ConfigDir(), r.target.flags.MinionQuirks))
	return realsalt.WriteConfig(root.ConfigDir(), "minion", r.finishOptions(options, salt))
}
