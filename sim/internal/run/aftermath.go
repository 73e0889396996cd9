package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"brine/internal/wait"
	"brine/sim/history"
)

const (
	// The pings of a probe come ten to its length, within these bounds.
	leastProbeGap, mostProbeGap = 500 * time.Millisecond, 3 * time.Second
	// restSettles lets the processes of the last jobs end before restLasts is measured.
	restSettles, restLasts = time.Second, 3 * time.Second
)

// probe pings every minion, from the end of the last fault, for as long as a check asks.
func (r *Run) probe(ctx context.Context) {
	if r.needs.ProbeFor == 0 || ctx.Err() != nil {
		return
	}
	roll := newRollCall(len(r.env.Running.Masters))
	for _, group := range r.scenario.Minions {
		roll.add(group.IDs(), false)
	}
	began := r.env.Recorder.Now()
	record := func(master int, minion string, outcome history.Outcome) {
		now := r.env.Recorder.Now()
		r.env.Recorder.Record(history.Record{At: now, Kind: history.Probed, Master: master, Minion: minion, Outcome: outcome, Took: now - began})
	}
	gap := min(max(r.needs.ProbeFor/10, leastProbeGap), mostProbeGap)
	stop := r.callRoll(ctx, roll, gap, func(master int, minion string) { record(master, minion, history.OK) })
	r.stalls.allow(r.needs.ProbeFor).until(ctx, func() bool { return len(roll.absentFrom(0)) == 0 })
	stop()
	for _, minion := range roll.absent() {
		record(0, minion, history.Unknown)
	}
}

// lookBack records what can be seen only once the load is over.
func (r *Run) lookBack(ctx context.Context) error {
	var problems []error
	if r.agents != nil {
		problems = append(problems, r.agents.Collect(ctx))
	}
	for _, driver := range r.drivers {
		if driver.Collect != nil {
			problems = append(problems, driver.Collect(&r.env))
		}
	}
	if r.needs.Inventory {
		for _, master := range r.env.Running.Masters {
			if err := takeInventory(master, r.env.Recorder); err != nil {
				fmt.Fprintf(r.Notices, "Could not read the keys and mine of master %d: %v\n", master.Index, err)
			}
		}
	}
	if r.needs.ProbeFor > 0 && len(r.env.Running.Minions) > 0 && wait.For(ctx, restSettles) == nil {
		r.begin(history.PhaseQuiet)
		r.env.Running.Sample()
		problems = append(problems, wait.For(ctx, restLasts))
		r.env.Running.Sample()
	}
	return errors.Join(problems...)
}
