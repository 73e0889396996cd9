package reports_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"brine/internal/salt/realsalt/salttest"
	"brine/reports"
	"brine/sim"
	"brine/sim/history"
	"brine/sim/result"
)

func historyOf(dir string) []byte { return must(os.ReadFile(filepath.Join(dir, history.FileName))) }

// withHistory copies a run folder, with another history in place of its own.
func withHistory(t *testing.T, dir string, text []byte) string {
	t.Helper()
	copied := t.TempDir()
	salttest.WriteTree(t, copied, map[string]string{
		history.FileName: string(text), sim.ScenarioFile: string(must(os.ReadFile(filepath.Join(dir, sim.ScenarioFile)))),
	})
	return copied
}

func TestFoldersOfFormat1AreJudgedAsWhenTheyWereWritten(t *testing.T) {
	// Wording may improve from release to release; findings and figures may not change.
	findings := func(r *result.Result) []any {
		// These figures came later.
		r.Master.LoadCPUSeconds, r.Generator.LoadCPUSeconds = 0, 0
		for i := range r.Workloads {
			r.Workloads[i].EachMinion = nil
		}
		all := []any{r.Verdict, r.Complete, r.Target, r.Minions, r.Workloads, r.Faults, r.Master, r.Generator, r.Repeat}
		for _, check := range r.Checks {
			all = append(all, check.Name, check.Verdict, check.Examined, check.Violations, check.Causes)
		}
		return all
	}
	for dir, verdict := range map[string]result.Verdict{passedRun: result.Pass, failedRun: result.Fail} {
		stored, again := must(result.Load(dir)), judged(t, dir).Result
		if stored.Verdict != verdict || !reflect.DeepEqual(findings(stored), findings(again)) {
			t.Errorf("%s holds\n%+v\nand is judged as\n%+v", dir, stored, again)
		}
	}
}

func TestAHistoryCutAnywhereOpensAndNeverPasses(t *testing.T) {
	t.Parallel()
	whole := historyOf(passedRun)
	header := bytes.IndexByte(whole, '\n') + 1
	lastLine := bytes.LastIndexByte(whole[:len(whole)-1], '\n') + 1
	cuts := []int{lastLine, len(whole) - 1}
	for cut := header; cut < len(whole); cut += 1499 {
		cuts = append(cuts, cut)
	}
	for i, cut := range cuts {
		// A machine that loses power may leave zeros in place of the end.
		run := judged(t, withHistory(t, passedRun, append(whole[:cut:cut], make([]byte, i%2*512)...)))
		if run.Result.Complete || run.Result.Verdict != result.Inconclusive {
			t.Errorf("cut at byte %d: %+v", cut, run.Result)
		}
		for _, format := range reports.Formats() {
			if text := written(t, format, run); format != "csv" && format != "hdr" {
				contains(t, text, "the history is incomplete")
			}
		}
		if suite := readJUnit(t, written(t, "junit", run)); suite.Totals.Error == 0 {
			t.Errorf("cut at byte %d, the JUnit file is green: %+v", cut, suite.Totals)
		}
	}
}

func TestAViolationBeforeTheCutStillFails(t *testing.T) {
	whole := historyOf(failedRun)
	if r := judged(t, withHistory(t, failedRun, whole[:len(whole)-1])).Result; r.Complete || r.Verdict != result.Fail {
		t.Errorf("got %+v", r)
	}
}
