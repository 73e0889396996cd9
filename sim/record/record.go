// Package record turns a master's events into a scenario with a like load. Unless it is
// asked to keep them, no names that it hears are copied into the scenario: only counts,
// times, sizes, and the names of functions that it already knows.
package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"brine/internal/exit"
	"brine/internal/safetext"
	"brine/internal/salt/bus"
	"brine/scenarios"
	"brine/sim"
	"brine/sim/internal/deploy/attached"
)

// Options name exactly one source of events.
type Options struct {
	// MasterConfig is the configuration folder of a master on this host, and API the URL of a salt-api.
	MasterConfig, API string
	// Events is a file with the output of salt-run state.event.
	Events string
	// For, if set, ends the listening.
	For     time.Duration
	Notices io.Writer
	// KeepIDs, KeepGroups and KeepFunctions copy those names into the scenario. A group is the ids that start with the same word.
	KeepIDs, KeepGroups, KeepFunctions bool
	// Inventory, if set, is a file to write with the grains that the master of MasterConfig has of the minions.
	Inventory string
}

// Scenario listens until ctx, the time or the events end. If a live master's events
// break off, it returns an error along with the scenario of what it heard until then.
func Scenario(ctx context.Context, options Options) ([]byte, error) {
	source, err := open(ctx, options)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	if options.For > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.For)
		defer cancel()
	}
	defer context.AfterFunc(ctx, source.Close)()
	heard, cache := newTraffic(options), cacheOf(options.MasterConfig)
	stopWatching := cache.watchMine()
	var cutShort error
	if err := heard.listen(source); ctx.Err() == nil && !errors.Is(err, errEndOfFile) {
		cutShort = &exit.Error{Code: exit.Inconclusive, Err: fmt.Errorf("the recording ended early: %w", err)}
	}
	heard.mine, heard.sawMine = stopWatching(), cache != ""
	for _, line := range heard.summary() {
		fmt.Fprintln(options.Notices, safetext.Line(line))
	}
	switch {
	case heard.events == 0 && options.Events != "":
		return nil, errors.Join(exit.Badf("%s has no events; it should hold what salt-run state.event prints: a tag, a tab and JSON", options.Events), cutShort)
	case heard.jobs == 0:
		return nil, errors.Join(&exit.Error{Code: exit.Inconclusive, Err: errors.New("no job was published or returned, so there is no scenario to write")}, cutShort)
	}
	text := heard.scenario()
	if _, err := scenarios.Parse("the recorded scenario", text, sim.Kinds()); err != nil && options.KeepIDs {
		// A recording may have taken hours.
		heard.KeepIDs = false
		return heard.scenario(), errors.Join(&exit.Error{Code: exit.Inconclusive, Err: fmt.Errorf("the ids are not kept: %w", err)}, cutShort)
	} else if err != nil {
		return nil, err
	}
	if options.Inventory != "" {
		cutShort = errors.Join(cutShort, cache.saveGrains(options.Inventory, heard.minions))
	}
	return text, cutShort
}

func open(ctx context.Context, options Options) (bus.Source, error) {
	if options.Events != "" {
		return openSaved(options.Events)
	}
	source, err := attached.Overhear(ctx, options.MasterConfig, options.API)
	if err == nil {
		fmt.Fprintln(options.Notices, "Listening. Ctrl-C ends the recording.")
	}
	return source, err
}
