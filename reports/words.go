// Package reports presents runs: on a terminal, as a page, and in the formats that other tools read.
package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"brine/sim/history"
	"brine/sim/result"
)

// The phrases here are shared by every format, which each escape them in their own way.

func count[T int | int64](n T) string { return humanize.Comma(int64(n)) }

func plural[T int | int64](n T, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return count(n) + " " + noun + "s"
}

func millis(ms float64) string {
	switch {
	case ms == 0:
		return "0 ms"
	case ms < 1:
		return fmt.Sprintf("%.2f ms", ms)
	case ms < 100:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 999.5:
		return fmt.Sprintf("%.0f ms", ms)
	case ms < 10_000:
		return fmt.Sprintf("%.2f s", ms/1000)
	}
	return seconds(ms / 1000)
}

func seconds(s float64) string { return fmt.Sprintf("%.1f s", s) }

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

func verdictWord(verdict result.Verdict) string { return strings.ToUpper(string(verdict)) }

func targetName(target history.Target, quirks []string) string {
	name := "the built-in master"
	switch target.Kind {
	case "salt":
		name = strings.TrimSpace("Salt " + target.Version)
	case "attached":
		name = "a running master"
		if target.Version != "" {
			name += " (" + target.Version + ")"
		}
	}
	if target.MinionVersion != "" {
		name += " with " + target.MinionVersion + " minions"
	}
	if len(quirks) > 0 {
		name += " with " + strings.Join(quirks, ", ")
	}
	return name
}

func headline(r *result.Result) string {
	return r.Scenario + " on " + targetName(r.Target, r.Repeat.Quirks)
}

func runFacts(r *result.Result) string {
	facts := fmt.Sprintf("%s of %s up in %s; %s in all; seed %d",
		count(r.Minions.Ready), plural(r.Minions.Planned, "minion"), seconds(r.Minions.ReadySeconds), seconds(r.Seconds), r.Seed)
	if !r.Complete {
		facts += "; incomplete"
	}
	return facts
}

func checkName(c result.Check) string {
	if c.Workload+c.Scope == "" {
		return c.Name
	}
	return c.Name + " (" + c.Workload + c.Scope + ")"
}

func checkFinding(c result.Check) string {
	examined := count(c.Examined) + " " + c.Unit
	if c.Examined == 1 && c.Unit != "series" {
		examined = strings.TrimSuffix(examined, "s")
	}
	if c.Violations == 0 {
		return examined + " examined"
	}
	return plural(c.Violations, "violation") + " in " + examined
}

// causes lists a check's causes, the commonest first.
func causes(c result.Check) string {
	names := slices.SortedFunc(maps.Keys(c.Causes), func(a, b string) int {
		return cmp.Or(cmp.Compare(c.Causes[b], c.Causes[a]), cmp.Compare(a, b))
	})
	for i, name := range names {
		names[i] = name + " " + count(c.Causes[name])
	}
	return strings.Join(names, ", ")
}

// table is a grid of text whose first row is the heading.
type table struct {
	Rows [][]string
	// Labels is the number of leading columns that hold names. The others hold figures.
	Labels int
}

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, cells) }

func workloadTable(r *result.Result) table {
	t := table{Labels: 2}
	t.add("workload", "kind", "planned", "ok", "failed", "p50", "p90", "p99", "max")
	for _, w := range r.Workloads {
		row := []string{w.Name, w.Kind, count(w.Planned), count(w.OK), count(w.Failed), "-", "-", "-", "-"}
		if l := w.Latency; w.OK+w.Failed > 0 {
			copy(row[5:], []string{millis(l.P50), millis(l.P90), millis(l.P99), millis(l.Max)})
		}
		t.add(row...)
		if each := w.EachMinion; each != nil {
			l := each.Latency
			t.add(w.Name, "each minion", "-", count(each.OK), count(each.Failed), millis(l.P50), millis(l.P90), millis(l.P99), millis(l.Max))
		}
	}
	return t
}

func faultFacts(f result.Fault) string {
	name := f.Name
	if f.Kind != f.Name {
		name += " (" + f.Kind + ")"
	}
	switch {
	case f.StartSeconds == 0:
		return name + ": never started"
	case f.EndSeconds == 0:
		return fmt.Sprintf("%s: %s, from %s, never ended", name, plural(f.Hits, "hit"), seconds(f.StartSeconds))
	}
	return fmt.Sprintf("%s: %s, from %s to %s", name, plural(f.Hits, "hit"), seconds(f.StartSeconds), seconds(f.EndSeconds))
}

func windowTable(f result.Fault) table {
	t := table{Labels: 1}
	t.add("workload", "p99 before", "p99 during", "p99 after", "recovery")
	for _, w := range f.Windows {
		recovery := "-"
		if w.RecoverySeconds != nil {
			recovery = seconds(*w.RecoverySeconds)
		} else if w.After.OK+w.After.Failed > 0 {
			recovery = "not seen"
		}
		t.add(w.Workload, windowCell(w.Before), windowCell(w.During), windowCell(w.After), recovery)
	}
	return t
}

func windowCell(t result.Tally) string {
	switch {
	case t.Failed > 0:
		return fmt.Sprintf("%s (%s of %s failed)", millis(t.Latency.P99), count(t.Failed), count(t.OK+t.Failed))
	case t.OK > 0:
		return millis(t.Latency.P99)
	}
	return "-"
}

func usage(u result.Usage) string {
	if u == (result.Usage{}) {
		return "not measured"
	}
	text := fmt.Sprintf("%.1f CPU-s", u.CPUSeconds)
	if u.LoadCPUSeconds > 0 {
		text += fmt.Sprintf(" (%.1f under the load)", u.LoadCPUSeconds)
	}
	return text + ", " + size(u.PeakMemoryBytes) + " at peak"
}

func generatorCost(g result.Generator) string {
	cost := usage(g.Usage) + "; sends up to " + millis(g.MaxLagMS) + " late"
	if g.StalledMS > 0 {
		cost += "; stalled for " + millis(g.StalledMS)
	}
	return cost
}
