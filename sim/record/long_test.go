//go:build long

package record

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"brine/internal/salt/bus"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/pack"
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

// play starts a run, and returns its master's configuration folder and a function that waits for its traffic.
func play(t *testing.T, scenario string) (config string, traffic func() map[string]*tally) {
	dir := salttest.TempDir(t)
	config = filepath.Join(dir, "daemons", "master-0", "etc")
	run := salttest.Start(t, nil, salttest.Brine(t), "run", scenario, "--out", dir, "--set", "minions.0.ramp=4/s")
	var listener *bus.Listener
	run.Await(t, "the master's bus", func() bool {
		if _, err := os.Stat(filepath.Join(config, "master")); err != nil {
			return false
		}
		loaded, err := saltconf.Load(config, saltconf.Master)
		if err == nil {
			listener, err = bus.Listen(t.Context(), bus.FromConfig(loaded))
		}
		return err == nil
	})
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
	return config, func() map[string]*tally {
		<-done
		if <-run.Done(); run.Exit().Code != 0 {
			t.Errorf("the run of %s ended with %v", scenario, run.Exit())
		}
		return tallies
	}
}

func TestARecordingPlaysLikeTheOriginalAndKeepsItsSecrets(t *testing.T) {
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{"original.yaml": original})
	config, traffic := play(t, filepath.Join(dir, "original.yaml"))
	file := filepath.Join(dir, "recorded.yaml")
	// It listens until the run stops the master.
	printed := salttest.Run(t, nil, salttest.Brine(t), "record", "--master-config", config, "--out", file)
	before := traffic()
	text, err := os.ReadFile(file)
	if t.Logf("%s", text); err != nil || strings.Contains(string(text), "secret") || !strings.Contains(string(text), "count: 20\n") {
		t.Fatalf("%v: %s", err, printed)
	}
	_, traffic = play(t, file)
	after := traffic()
	for function, standIn := range map[string]string{
		"cmd.run": "recorded.cmd_run", "secret_module.run": "recorded.other_1", "state.apply": "state.apply",
		"pillar.items": "recorded.pillar_items", "test.echo": "recorded.test_echo",
	} {
		was, is := before[function], after[standIn]
		if was == nil || is == nil {
			t.Fatalf("%s: %v became %v", function, was, is)
		}
		for what, pair := range map[string][2]float64{
			"jobs": {was.jobs, is.jobs}, "jobs a second": {was.rate(), is.rate()},
			"returns": {was.returns, is.returns}, "bytes a return": {was.bytes / was.returns, is.bytes / is.returns},
		} {
			report := t.Errorf
			if near(pair[1], pair[0], 0.1) {
				report = t.Logf
			}
			report("%s: %.2f %s became %.2f", function, pair[0], what, pair[1])
		}
	}
}
