// Package listen follows the masters' event buses during a run. It records
// what they carry of the run's own minions, and tells those who wait for it.
package listen

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"brine/internal/salt/bus"
	"brine/internal/wait"
	"brine/internal/wire/pack"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/marker"
)

// EventTag is the tag of the numbered events that a workload fires.
const EventTag = "brine/numbered"

// redial is short, so that after a restart the listener is back before the minions are.
const redial = 20 * time.Millisecond

// Open connects to one master's bus.
type Open func(context.Context) (bus.Source, error)

// Listener follows every master's bus until Stop.
type Listener struct {
	recorder *history.Recorder
	run      marker.Run
	// isReal has every minion of the run.
	isReal map[string]bool

	stop      context.CancelFunc
	following sync.WaitGroup

	mu       sync.Mutex
	expected map[int64]*Expectation
	// onPing, if set, hears the answers to pings that belong to no submission.
	onPing func(master int, minion string)
}

// Start connects to each bus, in the masters' order. Ctx bounds only that.
func Start(ctx context.Context, buses []Open, groups []scenarios.Group, run marker.Run, recorder *history.Recorder) (*Listener, error) {
	l := &Listener{recorder: recorder, run: run, isReal: map[string]bool{}, expected: map[int64]*Expectation{}}
	for _, group := range groups {
		for _, id := range group.IDs() {
			l.isReal[id] = group.Real()
		}
	}
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	l.stop = stop
	for master, open := range buses {
		source, err := open(ctx)
		if err != nil {
			l.Stop()
			return nil, fmt.Errorf("listening to the master's events: %w", err)
		}
		l.following.Go(func() { l.follow(lasting, master, source, open) })
	}
	return l, nil
}

// Stop returns once nothing more will be recorded.
func (l *Listener) Stop() {
	l.stop()
	l.following.Wait()
}

// OnPing passes each answer to a ping without a token to heard, until it is called again.
func (l *Listener) OnPing(heard func(master int, minion string)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.onPing = heard
}

func (l *Listener) follow(ctx context.Context, master int, source bus.Source, open Open) {
	for {
		err := l.read(ctx, master, source)
		if ctx.Err() != nil {
			return
		}
		lost, reason := l.recorder.Now(), err.Error()
		for err != nil && wait.For(ctx, redial) == nil {
			source, err = open(ctx)
		}
		now := l.recorder.Now()
		l.recorder.Record(history.Record{At: now, Kind: history.BusGap, Master: master, Took: now - lost, Text: reason})
		if err != nil {
			return
		}
	}
}

func (l *Listener) read(ctx context.Context, master int, source bus.Source) error {
	defer source.Close()
	defer context.AfterFunc(ctx, source.Close)()
	for {
		event, err := source.Next()
		if err == nil {
			l.take(master, event)
			continue
		}
		skippable := errors.Is(err, bus.ErrUndecodable)
		if skippable || errors.Is(err, pack.ErrMalformed) {
			l.recorder.Record(history.Record{Kind: history.Undecodable, Master: master, Text: err.Error()})
		}
		if !skippable {
			return err
		}
	}
}

func (l *Listener) take(master int, event bus.Event) {
	minion := event.Data.Text("id")
	isReal, ours := l.isReal[minion]
	switch {
	case !ours:
	case strings.HasPrefix(event.Tag, "salt/job/") && strings.Contains(event.Tag, "/ret/"):
		l.takeReturn(master, minion, event)
	case event.Tag == EventTag:
		data := event.Data.Map("data")
		l.arrive(history.Record{Master: master, Minion: minion, Submission: l.run.Submission(data), Payload: marker.PayloadDigest(data)}, true, event.Trimmed)
	case event.Tag == "salt/auth" && isReal:
		outcome := history.Refused
		if event.Data.Text("act") == "accept" {
			outcome = history.OK
		}
		l.recorder.Record(history.Record{Kind: history.SignedIn, Master: master, Minion: minion, Outcome: outcome})
	}
}

func (l *Listener) takeReturn(master int, minion string, event bus.Event) {
	data := event.Data
	record := history.Record{Master: master, Minion: minion, Submission: l.run.Submission(data), JID: data.Text("jid")}
	if record.Submission == 0 && data.Text("fun") == "test.ping" {
		l.mu.Lock()
		heard := l.onPing
		l.mu.Unlock()
		if heard != nil {
			heard(master, minion)
		}
	}
	record.Payload, record.Return = marker.PayloadDigest(data), marker.Digest(data.Get("return"))
	succeeded := !data.Bool("retcode") && (!data.Has("success") || data.Bool("success"))
	l.arrive(record, succeeded, event.Trimmed)
}

func (l *Listener) arrive(record history.Record, succeeded, trimmed bool) {
	record.Kind, record.Outcome = history.OnBus, history.Failed
	switch {
	case trimmed:
		record.Outcome = history.Trimmed
	case succeeded:
		record.Outcome = history.OK
	}
	l.recorder.Record(record)
	l.fulfil(record.Submission, record.Minion, succeeded)
}
