package swarm

import (
	"strings"
	"testing"

	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/relay"
	"brine/scenarios"
)

func TestSaltFindsConnectedMinionsPresent(t *testing.T) {
	master := salttest.StartMaster(t, "3008.3", salttest.MasterOptions{})
	group := Group{Group: scenarios.Group{Name: "web", Count: 3}, Masters: []Master{{Host: "127.0.0.1", RetPort: master.RetPort}}}
	fleet, err := New(Config{Groups: []Group{group}, OwnMaster: true, OwnAddresses: true, Dial: relay.FromSources(0)})
	if err != nil {
		t.Fatal(err)
	}
	defer fleet.Close()
	if err := fleet.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	fleet.Member("web-1").Stop()
	if present := master.Run(t, "salt-run", "manage.present"); strings.Join(strings.Fields(present.Stdout), " ") != "- web-0 - web-2" {
		t.Errorf("got %s", present)
	}
}
