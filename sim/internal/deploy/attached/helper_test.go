package attached

import (
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"brine/internal/event"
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
	b.target, err = Resolve(flags, b)
	check(t, err)
	recorder := must(history.NewRecorder(io.Discard, history.Header{}))
	recorder.Watch(func(record history.Record) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.records = append(b.records, record)
	})
	b.order = deploy.Order{
		Scenario: scenario, Dir: filepath.Join(t.TempDir(), "a run"), Recorder: event.NewRecorder(recorder),
		Patience: salttest.Patience, OnDeath: func(daemon.Death) {},
	}
	return b
}

func (b *bench) start(t *testing.T) deploy.Deployment {
	t.Helper()
	started, err := b.target.Start(t.Context(), b.order)
	check(t, err)
	return started
}

func (b *bench) recorded(kind history.Kind, name string) []history.Record {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.records), func(r history.Record) bool { return r.Kind != kind || r.Name != name })
}

func simulated() *scenarios.Scenario {
	return &scenarios.Scenario{Master: scenarios.Master{Count: 1}, Minions: []scenarios.Group{{Name: "web", Count: 2}}}
}
