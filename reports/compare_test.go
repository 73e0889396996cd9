package reports_test

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/reports"
	"brine/sim/result"
)

func compared(t *testing.T, c *reports.Comparison, format string) string {
	t.Helper()
	var out strings.Builder
	if err := c.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestComparisons(t *testing.T) {
	t.Parallel()
	const ms = time.Millisecond
	run := func(change func(*synthetic)) reports.Run {
		shape := synthetic{minions: 3, records: 1500, fetches: 500, jobs: 1, latency: 40 * ms}
		change(&shape)
		return judged(t, shape.save(t))
	}
	taking := func(latency time.Duration) reports.Run {
		return run(func(s *synthetic) { s.latency, s.seed = latency, 1 })
	}
	usual, slow, quick := run(func(*synthetic) {}), taking(80*ms), taking(ms)
	whole := historyOf(usual.Dir)
	shed := regexp.MustCompile(`(?m)^(.*"done".*"fetches".*)"ok"`).ReplaceAll(whole, []byte(`$1"shed"`))
	type side = []reports.Run
	for name, c := range map[string]struct {
		baseline, candidate side
		want                result.Verdict
		says                string
	}{
		"another seed":       {side{usual}, side{taking(40 * ms)}, result.Pass, `fetches p50 .* within noise`},
		"a little slower":    {side{usual}, side{taking(46 * ms)}, result.Pass, `(?s)one run on a side cannot.*fetches p90 .* within noise`},
		"over the tolerance": {side{usual}, side{taking(50 * ms)}, result.Inconclusive, `fetches p50 .* undecided`},
		"so, in three runs":  {side{usual, usual, usual}, slices.Repeat(side{taking(52 * ms)}, 3), result.Fail, `fetches p50 .* REGRESSION`},
		"one submission":     {side{usual}, side{slow}, result.Fail, `pings p99 .* within noise`},
		"one, far slower":    {side{quick}, side{slow}, result.Fail, `pings p99 .* REGRESSION`},
		"twice as slow":      {side{usual}, side{slow}, result.Fail, `fetches p50 .* REGRESSION`},
		"twice as fast":      {side{slow}, side{usual}, result.Pass, `fetches p50 .* better`},
		"below the floor":    {side{quick}, side{taking(2 * ms)}, result.Pass, `fetches p50 .* within noise`},
		"unsteady baseline":  {side{quick, usual, slow}, side{slow}, result.Inconclusive, `fetches p50 .* undecided`},
		"new errors":         {side{usual}, side{run(func(s *synthetic) { s.failEvery = 15 })}, result.Fail, `fetches errors .* REGRESSION`},
		"nothing sent":       {side{usual}, side{judged(t, withHistory(t, usual.Dir, shed))}, result.Inconclusive, `fetches throughput .* -100%`},
		"a check now fails":  {side{judged(t, passedRun)}, side{judged(t, failedRun)}, result.Fail, `no-starvation .* pass +fail +REGRESSION`},
		"another fleet":      {side{usual}, side{run(func(s *synthetic) { s.minions = 4 })}, result.Inconclusive, `(?s)not comparable.*minions are not the same`},
		"cut short":          {side{usual}, side{judged(t, withHistory(t, usual.Dir, whole[:len(whole)-1]))}, result.Inconclusive, `history is incomplete`},
		"another machine": {
			side{usual}, side{judged(t, withHistory(t, usual.Dir, bytes.Replace(whole, []byte(`"cores":2`), []byte(`"cores":8`), 1)))}, result.Inconclusive, `8 cores, against 2`,
		},
	} {
		comparison := must(reports.Compare(c.baseline, c.candidate, reports.Tolerance{Share: 0.2, Latency: 5 * ms}))
		if text := compared(t, comparison, "text"); comparison.Verdict != c.want || !regexp.MustCompile(c.says).MatchString(text) {
			t.Errorf("%s: want %s and %q, got:\n%s", name, c.want, c.says, text)
		}
	}
}
