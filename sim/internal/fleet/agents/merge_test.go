package agents

import (
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
)

func newTestMerger(t *testing.T) (*Merger, *[]history.Record) {
	t.Helper()
	out, err := history.NewRecorder(io.Discard, history.Header{})
	if err != nil {
		t.Fatal(err)
	}
	var written []history.Record
	out.Watch(func(record history.Record) { written = append(written, record) })
	return NewMerger(event.NewRecorder(out), 2), &written
}

func wantKinds(t *testing.T, records []history.Record, want ...history.Kind) {
	t.Helper()
	var got []history.Kind
	for _, record := range records {
		got = append(got, record.Kind)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestAnObservationWaitsForEveryAgentsRecords(t *testing.T) {
	m, written := newTestMerger(t)
	m.advance("a", 0)
	m.advance("b", 0)
	m.Local.Record(&event.Sent{})
	m.Local.Record(&event.OnBus{})
	m.advance("a", m.Local.Now())
	m.takeRemote(1, &event.Returned{})
	m.advance("b", m.Local.Now())
	wantKinds(t, *written, history.Sent, history.Returned, history.OnBus)
}

func TestALossDropsWhatItMayHaveCausedAndStopsTheClock(t *testing.T) {
	m, written := newTestMerger(t)
	m.advance("a", 1)
	m.advance("b", 1)
	m.Local.Record(&event.Done{Outcome: history.Unknown})
	m.advance("b", m.Local.Now())
	m.lose("a", "gone")
	m.Local.Record(&event.PhaseBegan{})
	m.takeRemote(1, &event.MinionDown{})
	m.dismiss()
	wantKinds(t, *written, history.Stalled, history.Died)
	if blind := (*written)[0]; blind.At != m.LostAt() || blind.At-blind.Took != 1 {
		t.Errorf("the stall %+v does not run from the agent's last word to the loss at %v", blind, m.LostAt())
	}
}

func TestStallsThatOverlapCountOnce(t *testing.T) {
	m, written := newTestMerger(t)
	for _, s := range [][2]time.Duration{{20, 30}, {50, 60}, {10, 55}, {25, 26}, {70, 80}} {
		m.Stalls.Add(s[0], s[1])
	}
	var total time.Duration
	for _, record := range *written {
		total += record.Took
	}
	if total != 60 {
		t.Errorf("the stalls add up to %d, and cover 60: %v", total, *written)
	}
}

func TestAnAgentsTimesAreNeverEarlyAndAtMostATripLate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	delay := func() time.Duration { return time.Duration(random.Int64N(int64(20 * time.Millisecond))) }
	for _, skew := range []time.Duration{-time.Hour, 0, 72 * time.Hour} {
		var c clock
		for now := time.Second; now < time.Minute; now += 50 * time.Millisecond {
			looked := now + delay()
			c.read(now, looked+skew, looked+delay())
			if late := c.convert(looked+skew, c.best().offset) - looked; late < 0 || late > c.best().trip {
				t.Fatalf("with a skew of %v a time is %v late, and the trip takes %v", skew, late, c.best().trip)
			}
		}
	}
}

func TestSharesCoverAGroupExactly(t *testing.T) {
	for count := 1; count < 20; count++ {
		for agents := 1; agents < 8; agents++ {
			next := 0
			for index := range agents {
				first, size := shareOf(scenarios.Group{Count: count}, index, agents)
				if first != next || size > count/agents+1 {
					t.Fatalf("share %d of %d, of %d minions, has %d from %d", index, agents, count, size, first)
				}
				next += size
			}
			if next != count {
				t.Fatalf("%d agents share %d of %d minions", agents, next, count)
			}
		}
	}
}
