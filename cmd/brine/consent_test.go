package main

import (
	"testing"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/scenarios"
	"brine/sim"
)

func TestALargeLoadOnAnotherHostNeedsConsent(t *testing.T) {
	const elsewhere = "master.invalid"
	for _, c := range []struct {
		host, count, pace string
		allowed, refused  bool
	}{
		{elsewhere, "100", "rate: 10/s", false, false},
		{elsewhere, "101", "rate: 1/s", false, true},
		{elsewhere, "1", "rate: 1/s, ramp_to: 11/s", false, true},
		{elsewhere, "1", "burst: 5, every: 100ms", false, true},
		{elsewhere, "1", "concurrency: 1", false, true},
		{elsewhere, "5000", "rate: 99/s", true, false},
		{"127.0.0.2", "5000", "rate: 99/s", false, false},
		{"::1", "5000", "rate: 99/s", false, false},
		{"", "5000", "rate: 99/s", false, false},
	} {
		text := "{duration: 9s, minions: [{name: a, count: " + c.count + "}], workloads: [{kind: job, " + c.pace + "}], checks: [intact]}"
		scenario, err := scenarios.Parse("load", []byte(text), sim.Kinds())
		if err != nil {
			t.Fatal(err)
		}
		minions, pace := loadOf(scenario)
		if err := confirmLoad(&cobra.Command{}, c.allowed, c.host, minions, pace); (exit.CodeOf(err) == exit.BadInput) != c.refused {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
