package observe

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/marker"
)

// The pings of a probe come ten to its length, within these bounds.
const leastProbeGap, mostProbeGap = 500 * time.Millisecond, 3 * time.Second

// Probe pings every minion until it answers or await returns, and records which. Length is how long await takes as a rule.
func (l *Listener) Probe(ctx context.Context, length time.Duration, await func(allAnswered func() bool)) {
	roll, began := l.RollCall(), l.recorder.Now()
	roll.Add(slices.Collect(maps.Keys(l.isReal)), false)
	record := func(master int, minion string, outcome history.Outcome) {
		now := l.recorder.Now()
		l.recorder.RecordAt(now, &event.Probed{Subject: event.Subject{Master: master, Minion: minion}, Outcome: outcome, Wait: now - began})
	}
	stop := roll.Call(ctx, min(max(length/10, leastProbeGap), mostProbeGap), func(from event.Subject) { record(from.Master, from.Minion, history.OK) })
	await(func() bool { return len(roll.absentFrom(0)) == 0 })
	stop()
	for _, minion := range roll.Absent() {
		record(0, minion, history.Unknown)
	}
}

// TakeInventory records digests of each master's keys and mine.
func TakeInventory(deployment deploy.Deployment, recorder event.Recorder, notices io.Writer) {
	for master := range deployment.Masters() {
		stores, err := deployment.(deploy.Inventories).Inventory(master)
		if err != nil {
			fmt.Fprintf(notices, "Could not read the keys and mine of master %d: %v\n", master, err)
		}
		for name, held := range stores.Named() {
			recorder.Record(&event.Inventory{Subject: event.Subject{Master: master}, Store: name, Digest: marker.Digest(held), Entries: int64(held.(*value.Map).Len())})
		}
	}
}
