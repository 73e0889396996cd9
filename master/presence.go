package master

import (
	"maps"
	"net"
	"slices"

	"brine/internal/py/value"
	"brine/master/internal/miniondata"
	"brine/master/internal/targets"
)

// present lists the accepted minions that are subscribed: by the id that one gave, or else, as Salt does, by an address among its grains.
func (m *Master) present() ([]string, error) {
	named, addresses := map[string]bool{}, map[string]bool{}
	for _, subscriber := range m.publisher.Subscribers() {
		if host, _, _ := net.SplitHostPort(subscriber.Addr.String()); subscriber.ID == "" {
			addresses[host] = true
		} else {
			named[subscriber.ID] = true
		}
	}
	accepted, err := m.targets.Resolve(targets.Target{Expression: "*"})
	return slices.DeleteFunc(slices.Clone(accepted.Minions), func(id string) bool {
		// Every host has 127.0.0.1, so Salt takes it for nobody's.
		return !named[id] && !slices.ContainsFunc(m.data.Get(miniondata.Grains, id).Strings("ipv4"), func(own string) bool { return own != "127.0.0.1" && addresses[own] })
	}), err
}

// tellPresence fires the events of presence_events in each loop_interval.
func (m *Master) tellPresence() {
	before := map[string]bool{}
	m.every(m.settings.loopInterval, func() {
		present, err := m.present()
		if m.report("Cannot tell which minions are present", err); err != nil {
			return
		}
		now, arrived := map[string]bool{}, []string{}
		for _, id := range present {
			if now[id] = true; !before[id] {
				arrived = append(arrived, id)
			}
			delete(before, id)
		}
		if len(arrived)+len(before) > 0 {
			m.fire("salt/presence/change", value.NewMap("new", arrived, "lost", slices.Sorted(maps.Keys(before))))
		}
		before = now
		m.fire("salt/presence/present", value.NewMap("present", present))
	})
}
