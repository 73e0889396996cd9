package sim

import (
	"strings"
	"testing"

	"brine/scenarios"
)

// Allocations stand for time, which a busy machine would blur.
func TestValidatingGrowsWithTheFileAndNoFaster(t *testing.T) {
	work := func(count int) float64 {
		text := "duration: 9s\nminions: [{name: web}]\nchecks: all\nfaults:\n" + strings.Repeat("- {kind: drop}\n", count) + "workloads:\n" + strings.Repeat("- {kind: job, burst: 1}\n", count)
		return testing.AllocsPerRun(1, func() {
			scenario, err := scenarios.Parse("large.yaml", []byte(text), Kinds())
			if err == nil {
				_, err = Vet(scenario)
			}
			if err != nil {
				t.Fatal(err)
			}
			Warnings(scenario)
		})
	}
	if few, many := work(100), work(1000); many > 12*few {
		t.Errorf("ten times the file takes %.0f times the allocations", many/few)
	}
}
