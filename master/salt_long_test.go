//go:build long

package master_test

import (
	"testing"

	"brine/internal/salt/client"
	"brine/internal/salt/realsalt/salttest"
)

func TestSaltMinionWithFiltering(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "zmq_filtering: true", "zmq_filtering: true", salttest.Latest)
	id := f.minions[0].ID
	for kind, target := range map[string]string{"list": id, "grain": "id:" + id} {
		answers, err := f.run(t, client.Job{Target: target, TargetType: kind, Function: "test.ping", Timeout: salttest.Patience})
		check(t, err)
		same(t, "a job by "+kind, answers, M(id, true))
	}
}
