package wait

import (
	"slices"
	"sync"
	"testing"
)

func TestATurnComesAfterAllWhoWereInLine(t *testing.T) {
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for _, count := range []int{0, 1, wakesPerRound, 1000} {
				var woken []int
				for i := range count {
					InTurn(func() { woken = append(woken, i) })
				}
				if Turn(); len(woken) != count || !slices.IsSorted(woken) {
					t.Errorf("of %d in line, these were woken: %v", count, woken)
				}
			}
		})
	}
	callers.Wait()
}
