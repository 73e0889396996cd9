package reports_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"brine/reports"
	"brine/scenarios"
	"brine/sim"
	"brine/sim/history"
)

// The folders that a release writing format 1 left behind. They are never written again.
const (
	passedRun = "testdata/format1/pass"
	failedRun = "testdata/format1/fail"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// judged opens a run folder as `brine report` does.
func judged(t testing.TB, dir string) reports.Run {
	t.Helper()
	scenario, err := scenarios.Load(filepath.Join(dir, sim.ScenarioFile), sim.Kinds())
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := sim.Judge(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	return reports.Run{Dir: dir, Result: outcome, Scenario: scenario}
}

// synthetic describes a made-up run, whose records have the fields and the order of a real one's.
type synthetic struct {
	minions, records int
	// Each round has a job for the whole fleet if broadcast is set, and so many of the others.
	broadcast             bool
	fetches, jobs, events int
	// latency is the median. One fetch in failEvery fails, and one return in loseEvery is lost.
	latency              time.Duration
	failEvery, loseEvery int64
	seed                 uint64
	// text, if set, goes wherever outside text can: in ids, names, errors and log lines.
	text string
}

const syntheticScenario = `duration: 10s
minions: [{name: web, count: %d}]
workloads: [{name: fetches, kind: file, rate: 1/s}]
checks: [unique-jid, run-once, intact, no-starvation, no-lost-return, return-once, latency, {error-rate: {max: 10%%}}]
`

type forger struct {
	synthetic
	*history.Recorder
	random            *rand.Rand
	ids               []string
	now, sampled      time.Duration
	written           int
	submission, count int64
}

// save writes the run into a new folder.
func (s synthetic) save(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	file := must(os.Create(filepath.Join(dir, history.FileName)))
	f := &forger{synthetic: s, random: rand.New(rand.NewPCG(s.seed, 1))}
	f.Recorder = must(history.NewRecorder(file, f.header()))
	f.run()
	scenario := fmt.Appendf(nil, syntheticScenario, s.minions)
	if err := errors.Join(f.Flush(), file.Close(), os.WriteFile(filepath.Join(dir, sim.ScenarioFile), scenario, 0o644)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func (f *forger) header() history.Header {
	for i := range f.minions {
		f.ids = append(f.ids, cmp.Or(f.text, "web-")+strconv.Itoa(i))
	}
	layout := history.Layout{
		Masters: 1, Workers: 5, Duration: 10 * time.Second, Drain: time.Second,
		Groups: []history.Group{{Name: "web", IDs: f.ids}}, Faults: []history.Fault{{Name: f.text + "delay", Kind: "latency"}},
	}
	if f.fetches > 0 {
		layout.Workloads = append(layout.Workloads, history.Workload{Name: f.text + "fetches", Kind: "file", Group: "web"})
	}
	if f.jobs > 0 || f.broadcast {
		layout.Workloads = append(layout.Workloads, history.Workload{Name: "pings", Kind: "job", Group: "web", Publishes: true, Via: "client"})
	}
	if f.events > 0 {
		layout.Workloads = append(layout.Workloads, history.Workload{Name: "events", Kind: "events", Group: "web"})
	}
	return history.Header{
		Scenario: f.text + "synthetic", Summary: f.text, Layout: layout, Target: history.Target{Kind: "salt", Version: f.text + "3008.3", Commit: f.text, Python: f.text},
		Repeat: history.Repeat{Command: []string{"brine", "run", f.text + "synthetic"}, Cores: 2, BrineVersion: f.text},
	}
}

func (f *forger) add(after time.Duration, record history.Record) {
	f.now += after
	record.At = f.now
	f.Record(record)
	f.written++
}

func (f *forger) run() {
	f.add(time.Second, history.Record{Kind: history.PhaseBegan, Name: history.PhaseFleet})
	for _, id := range f.ids {
		f.add(time.Millisecond, history.Record{Kind: history.SignedIn, Minion: id, Outcome: history.OK})
		f.add(time.Millisecond, history.Record{Kind: history.MinionUp, Minion: id})
	}
	f.add(time.Second, history.Record{Kind: history.PhaseBegan, Name: history.PhaseLoad})
	f.add(1, history.Record{Kind: history.FaultStarted, Name: f.text + "delay"})
	f.add(1, history.Record{Kind: history.FaultHit, Name: f.text + "delay"})
	for f.written < f.records {
		if f.broadcast {
			f.job(f.ids)
		}
		for range f.jobs {
			f.job([]string{f.anyone()})
		}
		for range f.fetches {
			f.fetch()
		}
		for range f.events {
			f.event()
		}
		f.sample()
	}
	f.add(1, history.Record{Kind: history.FaultEnded, Name: f.text + "delay"})
	f.add(9*time.Second, history.Record{Kind: history.PhaseBegan, Name: history.PhaseStop})
	f.add(time.Second, history.Record{Kind: history.Ended, Outcome: history.OK})
}

func (f *forger) anyone() string { return f.ids[f.random.IntN(len(f.ids))] }

// The digests have the length of real ones.
const payload, args, answer history.Digest = 4425613075868845, 3937265988657109, 4119207708109983

// begin records a submission's plan and send, and returns its number and when it was due.
func (f *forger) begin(planned history.Record) (int64, time.Duration) {
	f.submission++
	planned.Kind, planned.Submission, planned.Took, planned.Payload = history.Planned, f.submission, 123456, payload
	f.add(time.Millisecond, planned)
	due := f.now - planned.Took
	f.add(50*time.Microsecond, history.Record{Kind: history.Sent, Submission: f.submission})
	return f.submission, due
}

func (f *forger) wait() time.Duration {
	return time.Duration(float64(cmp.Or(f.latency, time.Millisecond)) * (0.5 + f.random.Float64()))
}

func (f *forger) fetch() {
	id, due := f.begin(history.Record{Name: f.text + "fetches", Minion: f.anyone()})
	wait := f.wait()
	done := history.Record{Kind: history.Done, Submission: id, Name: f.text + "fetches", Took: f.now + wait - due, Outcome: history.OK, Payload: payload}
	if f.failEvery > 0 && id%f.failEvery == 0 {
		done.Outcome, done.Payload, done.Text = history.Failed, 0, cmp.Or(f.text, "no such file")
	}
	f.add(wait, done)
}

func (f *forger) event() {
	minion := f.anyone()
	id, due := f.begin(history.Record{Name: "events", Minion: minion})
	f.add(f.wait(), history.Record{Kind: history.OnBus, Submission: id, Minion: minion, Outcome: history.OK, Payload: payload})
	f.add(0, history.Record{Kind: history.Done, Submission: id, Name: "events", Took: f.now - due, Outcome: history.OK})
}

func (f *forger) job(targets []string) {
	planned := history.Record{Name: "pings", Args: args}
	if len(targets) == 1 {
		planned.Minion = targets[0]
	}
	id, due := f.begin(planned)
	jid := f.text + "202601" + strconv.FormatInt(1e13+id, 10)
	f.add(f.wait(), history.Record{Kind: history.Published, Submission: id, JID: jid})
	for _, minion := range targets {
		stage := func(record history.Record) {
			record.Submission, record.Minion, record.JID = id, minion, jid
			f.add(20*time.Microsecond, record)
		}
		stage(history.Record{Kind: history.Received, Payload: payload, Args: args})
		stage(history.Record{Kind: history.Executed})
		stage(history.Record{Kind: history.Returned, Outcome: history.OK, Return: answer})
		if f.count++; f.loseEvery > 0 && f.count%f.loseEvery == 0 {
			f.add(1, history.Record{Kind: history.Logged, Name: f.text + "master-0", Text: cmp.Or(f.text, "[ERROR   ] An exception occurred while storing a return")})
		} else {
			stage(history.Record{Kind: history.OnBus, Outcome: history.OK, Payload: payload, Return: answer})
		}
		stage(history.Record{Kind: history.Acknowledged, Outcome: history.OK, Took: 40 * time.Microsecond})
	}
	f.add(0, history.Record{Kind: history.Done, Submission: id, Name: "pings", Took: f.now - due, Outcome: history.OK})
}

// sample notes, once a second, as many processes as Salt's master has.
func (f *forger) sample() {
	for ; f.sampled+time.Second <= f.now; f.sampled += time.Second {
		for pid := range 12 {
			f.written++
			f.Record(history.Record{At: f.sampled + time.Second, Kind: history.Sampled, Name: f.text + "master-0", Usage: &history.Usage{
				Role: history.RoleMaster, PID: 100 + pid, Title: "salt-master MWorker" + f.text, CPU: f.sampled / 1000, Memory: 80<<20 + f.random.Int64N(1<<20), Descriptors: 40,
			}})
		}
	}
}
