package managed

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/saltconf"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// firstSyndicSeries is the first whose syndics pass a job's arguments back with its return.
// They drop its metadata, so an argument is all that a job can be recognised by.
const firstSyndicSeries = 3006

// firstSyndicHost leaves the lower loopback addresses to the masters.
const firstSyndicHost = 100

// syndic is a master for one group, and the salt-syndic that joins it to the run's masters.
type syndic struct {
	master *master
	group  string
}

func hasSyndics(scenario *scenarios.Scenario) bool {
	return slices.ContainsFunc(scenario.Minions, func(group scenarios.Group) bool { return group.Syndic })
}

func (t *target) checkSyndics(scenario *scenarios.Scenario) error {
	if hasSyndics(scenario) && (t.masterSalt == nil || t.masterSalt.Release.Major < firstSyndicSeries) {
		return exit.Badf("a group with a syndic needs real Salt %d or later that brine starts; give --salt", firstSyndicSeries)
	}
	return nil
}

func (d *deployment) prepareSyndics(shared *value.Map) error {
	for _, group := range d.order.Scenario.Minions {
		if group.Syndic {
			if err := d.prepareSyndic(group.Name, shared); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *deployment) prepareSyndic(group string, shared *value.Map) error {
	top, name := d.masters[0], "syndic-"+group
	lower := &master{Master: deploy.Master{Transport: top.Transport, Address: top.Address}}
	lower.Address.Host = loopback(0, firstSyndicHost+len(d.syndics))
	options, err := d.enlistMaster(lower, &daemon.Daemon{Name: name + "-master", Role: history.RoleSyndic}, shared)
	if err != nil {
		return err
	}
	local := client.FromConfig(saltconf.FromMap(saltconf.Master, "the syndic's options", options))
	lower.Client, lower.Bus = client.New(local), local.Bus
	d.onStop(lower.Client.Close)

	// Salt 3008 moves each path that is outside root_dir into it, so the two share one.
	below := lower.daemon.Root
	root := realsalt.Root{Dir: filepath.Join(below.Dir, "relay")}
	if err := os.Mkdir(root.Dir, 0o700); err != nil {
		return err
	}
	options.Set("syndic_master", hostsOption(d.uplinks(group))).Set("syndic_master_port", top.Address.RetPort).
		Set("syndic_pidfile", filepath.Join(root.Dir, "pid")).Set("syndic_log_file", filepath.Join(root.Dir, "log"))
	// The syndic reads both files, and its own must not hide the sockets of its master.
	own := realsalt.MinionConfig(root, name, top.Address.RetPort).
		Set("transport", string(top.Transport)).Set("publish_port", top.Address.PublishPort).
		Set("root_dir", below.Dir).Set("sock_dir", below.SockDir())
	if d.ssl != nil {
		own.Set("ssl", value.From(d.ssl))
	}
	relay := &daemon.Daemon{Name: name, Role: history.RoleSyndic, Group: group, Root: root}
	d.syndics = append(d.syndics, &syndic{lower, group})
	for _, id := range d.order.Scenario.IDs(scenarios.GroupName(group)) {
		d.behind[id] = lower
	}
	return cmp.Or(d.admitDaemon(root, name), d.enlist(relay, d.masterSalt, "syndic", below.ConfigDir(), nil),
		realsalt.WriteConfig(below.ConfigDir(), "minion", own), realsalt.WriteConfig(below.ConfigDir(), "master", options))
}
