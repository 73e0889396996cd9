package observe

import (
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/wait"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

func newRecorder(take func(event.Event)) event.Recorder {
	clock, _ := history.NewRecorder(io.Discard, history.Header{})
	return event.NewRecorder(clock).Divert(take)
}

func TestTheListenerRecordsOnlyTheRunsOwnMinions(t *testing.T) {
	var seen []*event.OnBus
	l := &Listener{run: "run", isReal: map[string]bool{"web-0": false, "web-1": true}, expected: map[int64]*Expectation{}}
	l.recorder = newRecorder(func(e event.Event) { seen = append(seen, e.(*event.OnBus)) })
	returns := l.Expect(7, []string{"web-0", "web-1"}, Wanted{})
	for id, retcode := range map[string]int{"web-0": 0, "web-1": 1, "stranger": 0} {
		l.take(0, bus.Event{Tag: "salt/job/1/ret/" + id, Data: value.NewMap("id", id, "jid", "1", "retcode", retcode, "metadata", l.run.Metadata(7, ""))})
	}
	if missing, failed := returns.Wait(t.Context()); len(missing) > 0 || !slices.Equal(failed, []string{"web-1"}) || l.Outstanding() != 0 {
		t.Errorf("%v are missing and %v failed", missing, failed)
	}
	if len(seen) != 2 || seen[0].Submission != 7 || seen[0].Outcome == seen[1].Outcome {
		t.Errorf("recorded %+v", seen)
	}
}

func TestARollCallAwaitsEachMasterOnlyIfAsked(t *testing.T) {
	roll := (&Listener{masters: make([]*deploy.Master, 2)}).RollCall()
	roll.Add([]string{"hot"}, true)
	roll.Add([]string{"failover"}, false)
	answers := 0
	for _, id := range []string{"hot", "failover", "failover", "stranger"} {
		roll.answer(event.Subject{Master: 1, Minion: id}, func(event.Subject) { answers++ })
	}
	if absent := roll.Absent(); answers != 2 || !slices.Equal(absent, []string{"hot"}) {
		t.Errorf("%d answers counted, and %v are absent", answers, absent)
	}
}

func TestMinionsThatWaitForTheirTurnAreAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, _ := history.NewRecorder(io.Discard, history.Header{})
		stalls := &Stalls{Recorder: event.NewRecorder(clock)}
		defer stalls.Watch()()
		wait.InTurn(func() { time.Sleep(time.Second) })
		time.Sleep(2 * time.Second)
		if stalled := time.Duration(stalls.total.Load()); stalled != time.Second-stallTick {
			t.Errorf("a line that stood for a second made a stall of %v", stalled)
		}
	})
}

func TestStallsLengthenAWaitButNoMoreThanDoubleIt(t *testing.T) {
	for stalled, want := range map[time.Duration]time.Duration{0: 10 * time.Second, 3 * time.Second: 13 * time.Second, time.Hour: 20 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			stalls, began := &Stalls{}, time.Now()
			time.AfterFunc(time.Second, func() { stalls.Add(0, stalled) })
			if held := stalls.Await(t.Context(), 10*time.Second, func() bool { return false }); held || time.Since(began).Truncate(time.Second) != want {
				t.Errorf("with a stall of %v the wait took %v", stalled, time.Since(began))
			}
		})
	}
}
