package managed

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"brine/internal/event"
	"brine/internal/host/proc"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt/salttest"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// A bench is a resolved target with an order, and all that it records and tells.
type bench struct {
	target deploy.Target
	order  deploy.Order

	mu      sync.Mutex
	records []history.Record
	notices bytes.Buffer
}

func (b *bench) Write(text []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.notices.Write(text)
}

func (b *bench) told() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.notices.String()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBench(t *testing.T, flags deploy.Flags, scenario *scenarios.Scenario) *bench {
	t.Helper()
	b := &bench{}
	var err error
	b.target, err = Resolve(t.Context(), flags, b)
	check(t, err)
	recorder := must(history.NewRecorder(io.Discard, history.Header{}))
	recorder.Watch(func(record history.Record) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.records = append(b.records, record)
	})
	// Far deeper than a socket's path may be, and with a space.
	b.order = deploy.Order{
		Scenario: scenario, Dir: filepath.Join(t.TempDir(), strings.Repeat("deep ", 25)+"run"), Recorder: event.NewRecorder(recorder),
		Patience: salttest.Patience, OnDeath: func(daemon.Death) {},
	}
	return b
}

func (b *bench) start(t *testing.T) *deployment {
	t.Helper()
	started, err := b.target.Start(t.Context(), b.order)
	check(t, err)
	running := started.(*deployment)
	t.Cleanup(func() {
		if err := running.Stop(); err != nil {
			t.Error(err)
		}
		for _, daemon := range running.Daemons() {
			if t.Failed() {
				t.Logf("%s:\n%s", daemon.Name, proc.Tail(daemon.Log, 20))
			}
		}
	})
	return running
}

func (b *bench) recorded(kind history.Kind, name string) []history.Record {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.records), func(r history.Record) bool { return r.Kind != kind || r.Name != name })
}

// ask runs a job on one minion until it answers.
func ask(t *testing.T, m *master, id, function string, args ...any) (answer any) {
	t.Helper()
	salttest.Eventually(t, id+" to answer "+function, func() (answered bool) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		_, _ = m.Client.Run(ctx, client.Job{Target: id, Function: function, Args: args}, func(r client.Return) {
			answer, answered = r.Value, true
		})
		return answered
	})
	return answer
}

func simulated(config *value.Map) *scenarios.Scenario {
	return &scenarios.Scenario{Master: scenarios.Master{Count: 1, Config: config}, Minions: []scenarios.Group{{Name: "web", Count: 2}}}
}
