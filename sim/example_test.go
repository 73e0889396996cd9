package sim_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing"

	"brine/cmd/reexec"
	"brine/scenarios"
	"brine/sim"
)

// A program does the same first in main. Without it, a run needs a brine binary.
func TestMain(m *testing.M) {
	reexec.Serve()
	m.Run()
}

// The run starts the built-in master, one built-in minion and three simulated ones.
func ExampleRun() {
	scenario, err := scenarios.Parse("pings.yaml", []byte(`
duration: 1s
minions:
  - {name: web, count: 3}
  - {name: db, count: 1, kind: real}
workloads:
  - {name: pings, kind: job, minions: web, burst: 2}
  - {name: commands, kind: job, minions: db, burst: 2, via: cli}
checks: [no-lost-return]
`), sim.Kinds())
	if err != nil {
		log.Panic(err)
	}
	dir, err := os.MkdirTemp("", "brine-")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	judged, _, err := sim.Run(context.Background(), scenario, sim.Options{Dir: dir})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(judged.Verdict)
	for _, check := range judged.Checks {
		fmt.Println(check.Name, check.Verdict)
	}
	// Output:
	// pass
	// no-lost-return pass
}
