// Package observe watches a run from outside: the masters' event buses, the processes'
// use of the machine, which minions answer, and brine's own stalls.
package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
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
	masters   []*deploy.Master
	recorder  event.Recorder
	run       marker.Run
	clustered bool
	// isReal has every minion of the run.
	isReal map[string]bool

	stop      context.CancelFunc
	following sync.WaitGroup

	// resumed is when the latest gap in any bus ended.
	resumed atomic.Int64

	mu       sync.Mutex
	expected map[int64]*Expectation
	// onPing, if set, hears the answers to pings that belong to no submission.
	onPing func(event.Subject)
	// transcript, if set, gets all of the first master's events.
	transcript *Transcript
	// starts counts each minion's start events on the first master.
	starts map[string]int
	// counts are those of topics.Counted, and listed has when each master's list of the present was last recorded.
	topics   Topics
	counts   []int
	listed   map[int]time.Duration
	followed map[string]*following
	// copies counts, in a cluster, the buses that have carried each return that some have not.
	copies map[returnOf]int
}

// Listen connects to each bus, in the masters' order. Ctx bounds only that.
func Listen(ctx context.Context, masters []*deploy.Master, scenario *scenarios.Scenario, run marker.Run, recorder event.Recorder) (*Listener, error) {
	l := &Listener{masters: masters, recorder: recorder, run: run, isReal: map[string]bool{}, expected: map[int64]*Expectation{}, starts: map[string]int{}}
	l.clustered, l.followed, l.copies = scenario.Master.Cluster, map[string]*following{}, map[returnOf]int{}
	for _, group := range scenario.Minions {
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

// Missed reports whether events may have gone unheard since a moment.
func (l *Listener) Missed(since time.Duration) bool { return l.resumed.Load() > int64(since) }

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
		l.resumed.Store(int64(now))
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
		if strings.HasPrefix(fired.Tag, "salt/job/") {
			l.takeStep(fired)
		} else if strings.HasPrefix(fired.Tag, "salt/run/") && strings.HasSuffix(fired.Tag, "/ret") {
			l.takeRunnerEnd(fired)
		}
	}
	// The peers of a cluster pass their events on to each other.
	forwarded := fired.Data.Has("__peer_id")
	if !forwarded {
		l.takeTopics(master, fired)
	}
	switch {
	case !ours:
	case strings.HasPrefix(fired.Tag, "salt/job/") && strings.Contains(fired.Tag, "/ret/"):
		l.takeReturn(about, fired)
	case fired.Tag == "salt/auth" && isReal && !forwarded:
		outcome := history.Refused
		if fired.Data.Text("act") == "accept" {
			outcome = history.OK
		}
		l.recorder.Record(&event.SignedIn{Subject: about, Outcome: outcome})
	case !fired.Data.Has("jid"):
		l.takeNumbered(about, fired)
	}
}

// takeNumbered finds the token within the data of a minion's event, or at the top of a beacon's.
func (l *Listener) takeNumbered(about event.Subject, fired bus.Event) {
	data := cmp.Or(fired.Data.Map("data"), fired.Data)
	if about.Submission = l.run.Submission(data); about.Submission != 0 || fired.Tag == EventTag {
		l.arrive(&event.OnBus{Subject: about, Payload: marker.PayloadDigest(data)}, true, fired.Trimmed)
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
	if judge := l.judgeOf(about); judge != nil && !fired.Trimmed {
		succeeded = judge(about, data.Get("return"), succeeded)
	}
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
	l.fulfil(seen.Subject, succeeded, seen.Reason)
}
