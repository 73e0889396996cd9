//go:build long

package record

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"brine/internal/bus"
	"brine/internal/pack"
	"brine/internal/realsalt/salttest"
	"brine/internal/value"
)

const original = `duration: 20s
minions:
  - name: secret-host
    count: 20
    grains: {role: secret-grain}
    behaviour:
      cmd.run: {time: {min: 100ms, max: 500ms}, size: {median: 2KiB, p99: 8KiB}}
      secret_module.run: {size: 300B}
      state.apply: {time: 200ms, size: {min: 2KiB, max: 6KiB}}
pillar:
  top.sls: "base: {'*': [vault]}"
  vault.sls: "password: secret-pillar"
workloads:
  - {kind: job, function: cmd.run, args: [echo secret-argument], rate: 2/s}
  - {kind: job, function: secret_module.run, spread: true, burst: 10, every: 4s, at: 1s}
  - {kind: state, spread: true, rate: 8/s, queue: true}
  - {kind: job, function: pillar.items, spread: true, rate: 3/s}
  - {kind: job, function: test.echo, args: [secret-return], rate: 1/s, at: 5s}
checks: [no-lost-return]
`

// tally is one function's traffic, measured with none of the recorder's code.
type tally struct {
	jobs, returns, bytes float64
	first, last          time.Time
}

func (t *tally) rate() float64 { return (t.jobs - 1) / t.last.Sub(t.first).Seconds() }

func measure(t *testing.T, config string) (stop func() map[string]*tally) {
	listener, err := bus.Listen(t.Context(), busOf(t, config))
	if err != nil {
		t.Fatal(err)
	}
	tallies, done := map[string]*tally{}, make(chan struct{})
	go func() {
		defer close(done)
		for event, err := listener.Next(); err == nil; event, err = listener.Next() {
			function := event.Data.Text("fun")
			if tallies[function] == nil {
				tallies[function] = &tally{first: time.Now()}
			}
			if own := tallies[function]; strings.HasSuffix(event.Tag, "/new") {
				own.jobs, own.last = own.jobs+1, time.Now()
			} else if strings.Contains(event.Tag, "/ret/") {
				packed, _ := pack.Encode(event.Data.Get("return"))
				own.returns, own.bytes = own.returns+1, own.bytes+float64(len(packed))
			}
		}
	}()
	return func() map[string]*tally {
		listener.Close()
		<-done
		return tallies
	}
}
