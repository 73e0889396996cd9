// Package observe watches a run from outside: the masters' event buses, the processes'
// use of the machine, which minions answer, and brine's own stalls.
package observe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"brine/internal/event"
	"brine/internal/salt/bus"
	"brine/internal/wait"
	"brine/internal/wire/pack"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/marker"
)

// EventTag is the tag of the numbered events that a workload fires.
const EventTag = "brine/numbered"

// redial is short, so that after a restart the listener is back before the minions are.
const redial = 20 * time.Millisecond

// Listener follows every master's bus until Stop. It records what they carry of the run's own minions, and tells those who wait for it.
type Listener struct {
	masters  []*deploy.Master
	recorder event.Recorder
	run      marker.Run
	// isReal has every minion of the run.
	isReal map[string]bool

	stop      context.CancelFunc
	following sync.WaitGroup

	mu       sync.Mutex
	expected map[int64]*Expectation
	// onPing, if set, hears the answers to pings that belong to no submission.
	onPing func(event.Subject)
	// transcript, if set, gets all of the first master's events.
	transcript *Transcript
	// starts counts each minion's start events on the first master.
	starts map[string]int
}

// Listen connects to each bus, in the masters' order. Ctx bounds only that.
func Listen(ctx context.Context, masters []*deploy.Master, groups []scenarios.Group, run marker.Run, recorder event.Recorder) (*Listener, error) {
	l := &Listener{masters: masters, recorder: recorder, run: run, isReal: map[string]bool{}, expected: map[int64]*Expectation{}, starts: map[string]int{}}
	for _, group := range groups {
		for _, id := range group.IDs() {
			l.isReal[id] = group.Real()
		}
	}
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	l.stop = stop
	for _, master := range masters {
		source, err := master.Events(ctx)
		if err != nil {
			l.Stop()
			return nil, fmt.Errorf("listening to the master's events: %w", err)
		}
		l.following.Go(func() { l.follow(lasting, master.Index, source) })
	}
	return l, nil
}

// Stop returns once nothing more will be recorded.
func (l *Listener) Stop() {
	l.stop()
	l.following.Wait()
}

// setOnPing passes each answer to a ping without a token to heard, until it is called again.
func (l *Listener) setOnPing(heard func(event.Subject)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.onPing = heard
}

func (l *Listener) follow(ctx context.Context, master int, source bus.Source) {
	for {
		err := l.read(ctx, master, source)
		if ctx.Err() != nil {
			return
		}
		lost, reason := l.recorder.Now(), err.Error()
		for err != nil && wait.For(ctx, redial) == nil {
			source, err = l.masters[master].Events(ctx)
		}
		now := l.recorder.Now()
		l.recorder.RecordAt(now, &event.BusGap{Subject: event.Subject{Master: master}, Length: now - lost, Reason: reason})
		if err != nil {
			return
		}
	}
}

func (l *Listener) read(ctx context.Context, master int, source bus.Source) error {
	defer source.Close()
	defer context.AfterFunc(ctx, source.Close)()
	for {
		fired, err := source.Next()
		if err == nil {
			l.take(master, fired)
			continue
		}
		skippable := errors.Is(err, bus.ErrUndecodable)
		if skippable || errors.Is(err, pack.ErrMalformed) {
			l.recorder.Record(&event.Undecodable{Subject: event.Subject{Master: master}, Error: err.Error()})
		}
		if !skippable {
			return err
		}
	}
}

func (l *Listener) take(master int, fired bus.Event) {
	about := event.Subject{Master: master, Minion: fired.Data.Text("id")}
	isReal, ours := l.isReal[about.Minion]
	if master == 0 {
		l.transcribe(fired, ours && fired.Tag == "salt/minion/"+about.Minion+"/start")
	}
	switch {
	case !ours:
	case strings.HasPrefix(fired.Tag, "salt/job/") && strings.Contains(fired.Tag, "/ret/"):
		l.takeReturn(about, fired)
	case fired.Tag == EventTag:
		data := fired.Data.Map("data")
		about.Submission = l.run.Submission(data)
		l.arrive(&event.OnBus{Subject: about, Payload: marker.PayloadDigest(data)}, true, fired.Trimmed)
	case fired.Tag == "salt/auth" && isReal:
		outcome := history.Refused
		if fired.Data.Text("act") == "accept" {
			outcome = history.OK
		}
		l.recorder.Record(&event.SignedIn{Subject: about, Outcome: outcome})
	}
}

func (l *Listener) takeReturn(about event.Subject, fired bus.Event) {
	data := fired.Data
	about.Submission, about.JID = l.run.Submission(data), data.Text("jid")
	if about.Submission == 0 && data.Text("fun") == listRunning {
		l.takeRunning(about, data)
		return
	}
	if about.Submission == 0 && data.Text("fun") == "test.ping" {
		l.mu.Lock()
		heard := l.onPing
		l.mu.Unlock()
		if heard != nil {
			heard(about)
		}
	}
	succeeded := !data.Bool("retcode") && (!data.Has("success") || data.Bool("success"))
	seen := &event.OnBus{Subject: about, Payload: marker.PayloadDigest(data), Return: marker.Digest(data.Get("return"))}
	if !succeeded {
		seen.Reason = Reason(l.recorder, data.Get("return"), data.Get("retcode"))
	}
	l.arrive(seen, succeeded, fired.Trimmed)
}

func (l *Listener) arrive(seen *event.OnBus, succeeded, trimmed bool) {
	switch seen.Outcome = history.Failed; {
	case trimmed:
		seen.Outcome = history.Trimmed
	case succeeded:
		seen.Outcome = history.OK
	}
	l.recorder.Record(seen)
	l.fulfil(seen.Submission, seen.Minion, succeeded, seen.Reason)
}
