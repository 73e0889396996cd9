package fault_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"brine/sim"
	"brine/sim/history"
	"brine/sim/result"
)

// duringAndAfter has jobs within the faults' windows, which end by 2 s, and one once they have healed.
const duringAndAfter = `duration: 4s
drain: 20s
master: {config: {worker_threads: 2}}
minions:
  - {name: web, kind: real, config: {process_count_max: 10}}
workloads:
  - {name: during, kind: job, at: 500ms, for: 1s, rate: 4/s, size: 6KiB}
  - {name: after, kind: job, at: 3900ms, burst: 1, size: 6KiB}
checks: [no-lost-return, intact, unique-jid]
`

func (r *trial) where(match func(history.Record) bool) []history.Record {
	return slices.DeleteFunc(slices.Clone(r.records), func(record history.Record) bool { return !match(record) })
}

func (r *trial) timesLogged(text string) int {
	return r.count(func(record history.Record) bool {
		return record.Kind == history.Logged && strings.Contains(record.Text, text)
	})
}

// jidsOf lists the jids of a workload's jobs.
func (r *trial) jidsOf(workload string) (jids []string) {
	own := map[int64]bool{}
	for _, record := range r.records {
		if record.Kind == history.Planned {
			own[record.Submission] = record.Name == workload
		} else if record.Kind == history.Published && own[record.Submission] {
			jids = append(jids, record.JID)
		}
	}
	return jids
}

// wantHealedWith requires that every fault hit, that the last job succeeded, and that just these checks failed.
func (r *trial) wantHealedWith(t *testing.T, failing ...string) {
	t.Helper()
	for _, fault := range r.Faults {
		if fault.Hits == 0 {
			t.Errorf("%s never hit: %s", fault.Kind, r)
		}
	}
	for _, check := range r.Checks {
		if (check.Verdict == result.Fail) != slices.Contains(failing, check.Name) {
			t.Errorf("%s is %s: %s", check.Name, check.Verdict, r)
		}
	}
	if len(r.Doubts) > 0 || r.Workloads[1].OK != 1 {
		t.Errorf("not healed: %s", r)
	}
}

// wantYearsBack requires that the clock was behind for a job within the window, and right after it.
func (r *trial) wantYearsBack(t *testing.T) {
	t.Helper()
	const layout = "20060102"
	lastYear, yesterday := time.Now().AddDate(-1, 0, 0).Format(layout), time.Now().AddDate(0, 0, -2).Format(layout)
	if during, after := r.jidsOf("during"), r.jidsOf("after"); len(during) == 0 || len(after) != 1 || slices.Min(during) > lastYear || after[0] < yesterday {
		t.Errorf("the jids were %v and then %v", during, after)
	}
}

// tryWithQuirk is try on the built-in target with a quirk.
func tryWithQuirk(t *testing.T, text, quirk string, changes ...string) *trial {
	t.Helper()
	return tryWith(t, text, sim.Options{Quirks: []string{quirk}}, changes...)
}

func TestProcessFaultsHitAndHeal(t *testing.T) {
	together(t, map[string]func(*testing.T){
		"preempt-job holds one job and no other": func(t *testing.T) {
			r := try(t, duringAndAfter, sim.Target{}, "faults=[{kind: preempt-job, hold: 1h, for: 3s}]")
			r.wantHealedWith(t)
			hits := r.where(func(record history.Record) bool { return record.Kind == history.FaultHit })
			returns := r.where(func(record history.Record) bool { return record.Kind == history.OnBus && record.Submission != 0 })
			if len(hits) != 1 || len(returns) != 5 || returns[0].JID == hits[0].JID {
				t.Errorf("the hits are %+v and the returns %+v", hits, returns)
			}
		},
		"preempt-job cannot pass without a job to overlap": func(t *testing.T) {
			r := try(t, duringAndAfter, sim.Target{}, "faults=[{kind: preempt-job, at: 2s, for: 2s}]")
			if r.Verdict != result.Inconclusive || !strings.Contains(r.String(), "no job came while another was suspended") {
				t.Errorf("got %s", r)
			}
		},
		"torn-proc-file loses jobs while it lies there": func(t *testing.T) {
			r := tryWithQuirk(t, duringAndAfter, "proc-file-race", "faults=[{kind: torn-proc-file, for: 2s}]", "drain=5s")
			r.wantHealedWith(t, "no-lost-return", "intact")
		},
		"broken-stderr swallows the log until it is mended": func(t *testing.T) {
			r := try(t, duringAndAfter, sim.Target{},
				"faults=[{kind: broken-stderr, minions: web, for: 3s}, {kind: limit, minions: web, file_size: 1KiB}]", "duration=6s")
			r.wantHealedWith(t)
			if r.timesLogged(r.jidsOf("during")[0]) > 0 || r.timesLogged(r.jidsOf("after")[0]) == 0 {
				t.Errorf("the log has %+v", r.where(func(record history.Record) bool { return record.Kind == history.Logged }))
			}
		},
		"limit keeps proc files from being written": func(t *testing.T) {
			r := try(t, duringAndAfter, sim.Target{}, "faults=[{kind: limit, of: minions, file_size: 1KiB, for: 2s}]")
			r.wantHealedWith(t)
			if r.timesLogged("file too large") == 0 || r.timesLogged(r.jidsOf("after")[0]) > 0 {
				t.Errorf("the faults were %+v, and the log has %+v", r.Faults, r.where(func(record history.Record) bool { return record.Kind == history.Logged }))
			}
		},
		"a clock steps back": func(t *testing.T) {
			r := tryWithQuirk(t, duringAndAfter, "timestamp-jids", "faults=[{kind: clock, how: back, by: 20000h, for: 2s}]")
			r.wantHealedWith(t)
			r.wantYearsBack(t)
		},
		"a bad minion answers nonsense": func(t *testing.T) {
			r := try(t, duringAndAfter, sim.Target{}, "faults=[{kind: bad-minion, hits: 2, for: 2s}]", "minions.web.kind=simulated")
			r.wantHealedWith(t)
			right := r.where(func(record history.Record) bool { return record.Kind == history.Planned })[0].Return
			if wrong := r.count(func(record history.Record) bool { return record.Kind == history.OnBus && record.Return != right }); wrong != 2 {
				t.Errorf("%d returns were wrong", wrong)
			}
		},
		"a bad minion dies": func(t *testing.T) {
			r := try(t, duringAndAfter, sim.Target{}, "faults=[{kind: bad-minion, how: die, hits: 2, for: 2s}]", "minions.web.kind=simulated", "drain=5s")
			if r.wantHealedWith(t); r.Workloads[0].Failed != 2 {
				t.Errorf("got %s", r)
			}
		},
	}, func(t *testing.T, test func(*testing.T)) { test(t) })
}

func TestCountingProcFilesBreaksTheCap(t *testing.T) {
	const burst = `duration: 1s
minions: [{name: web, kind: real, config: {process_count_max: 2}}]
workloads: [{kind: job, burst: 10, function: test.sleep, args: [0.5]}]
checks: [concurrency-cap]
`
	if r := try(t, burst, sim.Target{}); r.Verdict != result.Pass {
		t.Errorf("without the quirk, got %s", r)
	}
	if r := tryWithQuirk(t, burst, "proc-file-race"); r.Verdict != result.Fail {
		t.Errorf("with the quirk, got %s", r)
	}
}
