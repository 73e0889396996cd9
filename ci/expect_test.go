package ci

import (
	"strings"
	"testing"

	"brine/reports"
	"brine/scenarios"
	"brine/sim/result"
)

func failing(checks ...string) *result.Result {
	r := &result.Result{Verdict: result.Fail, Complete: true}
	for _, check := range checks {
		name, cause, _ := strings.Cut(check, ":")
		r.Checks = append(r.Checks, result.Check{Name: name, Verdict: result.Fail, Causes: map[string]int64{cause: 1}})
	}
	return r
}

func TestOnlyWhatWasExpectedIsGreen(t *testing.T) {
	mustPass, mustDoubt := scenarios.Case{Expect: "pass"}, scenarios.Case{Expect: "inconclusive"}
	known := scenarios.Case{Expect: "fail", Fails: []string{"intact", "run-once"}, Causes: []string{"second-jid"}, MayFail: []string{"latency"}}
	passed, doubted := &result.Result{Verdict: result.Pass, Complete: true}, &result.Result{Verdict: result.Inconclusive, Complete: true}
	cutShort, brokeOff := failing("intact", "run-once:second-jid"), failing("intact", "run-once:second-jid")
	cutShort.Complete, brokeOff.Error = false, "the disk is full"
	for i, c := range []struct {
		scenarios.Case
		got  *result.Result
		want reports.Status
	}{
		{mustPass, passed, reports.AsExpected},
		{mustPass, doubted, reports.Undecided},
		{mustPass, failing("intact"), reports.Broken},
		{mustDoubt, doubted, reports.AsExpected},
		{mustDoubt, passed, reports.NotShown},
		{mustDoubt, &result.Result{Verdict: result.Inconclusive}, reports.Undecided},
		{known, failing("intact", "run-once:second-jid"), reports.AsExpected},
		{known, failing("intact", "run-once:second-jid", "latency"), reports.AsExpected},
		{known, failing("intact", "run-once:second-jid", "unique-jid"), reports.Broken},
		{known, failing("run-once:second-jid"), reports.NotShown},
		{known, failing("intact", "run-once:repeated-jid", "latency:second-jid"), reports.NotShown},
		{known, passed, reports.NotShown},
		{known, doubted, reports.Undecided},
		{known, cutShort, reports.Undecided},
		{known, brokeOff, reports.NotRun},
	} {
		if got, finding := assess(c.Case, c.got); got != c.want {
			t.Errorf("row %d: %s (%s), want %s", i+1, got, finding, c.want)
		}
	}
}

func TestAGoodRunNeverCoversABrokenOne(t *testing.T) {
	const ok = reports.AsExpected
	for _, c := range []struct {
		runs []reports.Status
		need int
		want reports.Status
	}{
		{nil, 1, reports.NotRun},
		{[]reports.Status{reports.NotShown, reports.Undecided, ok}, 1, ok},
		{[]reports.Status{ok, reports.NotShown, ok}, 3, reports.NotShown},
		{[]reports.Status{ok, reports.Broken, ok}, 1, reports.Broken},
		{[]reports.Status{ok, reports.NotRun}, 1, reports.NotRun},
		{[]reports.Status{ok, ok}, 3, reports.Undecided},
	} {
		var outcome reports.Case
		for _, status := range c.runs {
			outcome.Runs = append(outcome.Runs, reports.CaseRun{Status: status})
		}
		if conclude(&outcome, c.need); outcome.Status != c.want {
			t.Errorf("%v, needing %d: %s, want %s", c.runs, c.need, outcome.Status, c.want)
		}
	}
}
