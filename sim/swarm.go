package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"brine/internal/wire/transport"
	"brine/minion"
	"brine/scenarios"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/fleet/wiring"
)

// SwarmOptions describe a fleet that runs by itself, against masters that brine did not start.
type SwarmOptions struct {
	// Group needs no name: ids are IDPrefix and a number.
	Group    scenarios.Group
	IDPrefix string
	Masters  []minion.Address
	// Transport is "zeromq", the default, or "tcp".
	Transport transport.Kind
	// Release is the version of Salt to play. If empty, it follows from the master's dialect.
	Release string
	// AnswerAll plays along with every job, not only with ping and find_job.
	AnswerAll bool
	// Starting bounds the minions that are signing in at one time. 0 picks a default.
	Starting int
	Quirks   []string

	// Ready gets one line when all are up. Progress gets a line every few seconds until then. Either may be nil.
	Ready, Progress io.Writer
	// Logger gets the minions' own logs, and may be nil.
	Logger *slog.Logger
}

// RunSwarm runs simulated minions until ctx ends.
func RunSwarm(ctx context.Context, options SwarmOptions) error {
	options.Group.Name = "swarm"
	options.Ready, options.Progress = cmp.Or(options.Ready, io.Discard), cmp.Or(options.Progress, io.Discard)
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	wires := wiring.New(wiring.Config{Notices: options.Progress, OnLoss: abort})
	defer wires.Close()
	fleet, err := swarm.New(swarm.Config{
		Groups:    []swarm.Group{{Group: options.Group, Masters: options.Masters, IDPrefix: options.IDPrefix}},
		Transport: options.Transport, Release: options.Release, AnswerAll: options.AnswerAll, Starting: options.Starting,
		Quirks: options.Quirks, StrictOptions: true, Seed: time.Now().UnixNano(), Logger: options.Logger, Dial: wires.Dial,
	})
	if err != nil {
		return err
	}
	defer fleet.Close()
	if err := wires.Provide(fleet.Need()); err != nil {
		return err
	}
	began := time.Now()
	if err := startShowingProgress(ctx, fleet, options.Progress); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(options.Ready, "ready: %d minions in %.1f s\n", options.Group.Count, time.Since(began).Seconds()); err != nil {
		return err
	}
	<-ctx.Done()
	if cause := context.Cause(ctx); errors.Is(cause, wiring.ErrRelayLost) {
		return cause
	}
	return nil
}

func startShowingProgress(ctx context.Context, fleet *swarm.Swarm, out io.Writer) error {
	started := make(chan error, 1)
	go func() { started <- fleet.Start(ctx) }()
	ticker := time.NewTicker(3 * time.Second)
	defer ticker.Stop()
	var shown error
	for {
		select {
		case err := <-started:
			return err
		case <-ticker.C:
		}
		progress := fleet.Progress()
		line := fmt.Sprintf("%d of %d minions are up", progress.Ready, progress.Planned)
		if progress.Keyed < progress.Planned {
			line = fmt.Sprintf("%d of %d minions have a key", progress.Keyed, progress.Planned)
		}
		if progress.Obstacle != shown { //nolint:errorlint // Only a new obstacle is news.
			line, shown = line+"; "+progress.Obstacle.Error(), progress.Obstacle
		}
		fmt.Fprintln(out, line)
	}
}
