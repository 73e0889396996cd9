package reports

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"brine/internal/py/shlex"
	"brine/sim/result"
)

// sizeView is a sizing in the words and tables that the terminal and the page share.
type sizeView struct {
	*result.Size
	Headline, Answer string
	// Tables are those of what is needed, of the bursts, and of the loads.
	Tables        [3]table
	Findings      []string
	ProfileTables []table
}

func viewSize(s *result.Size) sizeView {
	view := sizeView{
		Size: s, Headline: fmt.Sprintf("A master for %s on %s, under %s", plural(s.Minions, "minion"), targetName(s.Target, s.Repeat.Quirks), s.Scenario),
		Answer: fmt.Sprintf("It needs %s, up to %s of memory and %s of disk for Salt, with worker_threads: %d. This is a projection from runs of at most %s.",
			plural(s.Cores, "core"), size(s.Ranges.MemoryBytes[1]), size(s.Ranges.JobCacheBytes[1]), s.WorkerThreads, plural(s.LargestFleet, "minion")),
		Tables: [3]table{needsTable(s), burstTable(s.Bursts), loadTable(s.Loads)}, ProfileTables: profileTables(s.Profile, pageShares),
	}
	if slices.ContainsFunc(s.Caveats, func(c result.Caveat) bool { return c.Name == "scanned-states" }) {
		view.Answer += " The states were only scanned, so it may be far too low: give --learn."
	}
	if first := s.FirstToSaturate; first != nil {
		text := fmt.Sprintf("Whatever the cores, the first process to saturate is %s. It uses %.0f%% of a core at this size", first.Process, 100*first.Cores)
		switch {
		case first.FullAtMinions > 0:
			text += ", and all of one at about " + plural(twoDigits(first.FullAtMinions), "minion")
		case first.Cores < 1:
			text += ", and the steady load does not grow enough with the fleet to fill it"
		}
		if view.Findings = append(view.Findings, text+"."); first.Cores >= 1 {
			view.Answer = "One master cannot carry this load: " + first.Process + " would need more than one core. But for that: " + view.Answer
		}
	}
	var parts []string
	for _, part := range s.CostliestParts {
		parts = append(parts, fmt.Sprintf("%s (%.0f%%)", strings.Trim(part.Name, "()"), 100*part.Share))
	}
	if len(parts) > 0 {
		view.Findings = append(view.Findings, "The costliest parts of the tree, with their shares of the master's time, are "+strings.Join(parts, ", ")+".")
	}
	return view
}

func twoDigits(n int) int {
	step := 1
	for n/step >= 100 {
		step *= 10
	}
	return n / step * step
}

func needsTable(s *result.Size) table {
	t, r := table{Labels: 1}, s.Ranges
	t.add("", "steady load", "with the bursts", "likely range")
	t.add("mean CPU, in cores", fmt.Sprintf("%.2f", s.MeanCores), "-", fmt.Sprintf("%.2f to %.2f", r.MeanCores[0], r.MeanCores[1]))
	t.add("cores", count(s.Steady.Cores), count(s.Cores), "-")
	t.add("worker_threads", count(s.Steady.WorkerThreads), count(s.WorkerThreads), "-")
	t.add("memory", size(s.Steady.MemoryBytes), size(s.MemoryBytes), size(r.MemoryBytes[0])+" to "+size(r.MemoryBytes[1]))
	t.add("open files", count(s.Steady.OpenFiles), count(s.OpenFiles), "-")
	t.add("job cache on disk", size(s.JobCacheBytes), "-", size(r.JobCacheBytes[0])+" to "+size(r.JobCacheBytes[1]))
	return t
}

func burstTable(bursts []result.Burst) table {
	length := func(seconds float64) string { return fromSeconds(seconds).Round(time.Second).String() }
	t := table{Labels: 1}
	t.add("burst", "master's CPU", "cores for it", "takes", "with any cores, at least")
	for _, b := range bursts {
		t.add(b.Name, length(b.CPUSeconds), count(b.Cores), length(b.Seconds), length(b.LeastSeconds))
	}
	return t
}

func loadTable(loads []result.LoadCost) table {
	t := table{Labels: 1}
	t.add("load", "a second", "CPU for each", "cores", "measured over")
	for _, l := range loads {
		if row := []string{l.Name, "-", "-", fmt.Sprintf("%.2f", l.Cores), "-"}; l.Measured == 0 {
			t.add(row...)
		} else {
			t.add(l.Name, fmt.Sprintf("%.3g", l.PerSecond), millis(l.CPUMS), row[3], count(l.Measured))
		}
	}
	return t
}

// SizeText writes a sizing, in colour if out is a terminal and NO_COLOR is not set.
func SizeText(out io.Writer, sized *result.Size) error {
	view, s := viewSize(sized), &screen{ink: inkFor(out)}
	s.line(0, bold, view.Headline)
	s.line(2, "", view.Answer)
	for _, t := range view.Tables {
		s.line(0, "", "")
		s.table(2, t)
	}
	s.line(0, "", "")
	for _, finding := range view.Findings {
		s.line(2, "", finding)
	}
	textProfile(s, sized.Profile)
	s.heading("Assumptions and caveats")
	for _, text := range sized.Assumptions {
		s.line(2, "", text)
	}
	for _, caveat := range sized.Caveats {
		s.line(2, "", caveat.Text)
	}
	s.heading("Repeat with")
	s.line(2, "", shlex.Join(sized.Repeat.Command))
	return s.writeTo(out)
}

// SaveSize writes size.json and the page index.html into the folder of a sizing.
func SaveSize(dir string, sized *result.Size) error {
	return errors.Join(
		saveFile(filepath.Join(dir, "size.json"), func(out io.Writer) error { return writeJSON(out, sized) }),
		saveFile(filepath.Join(dir, "index.html"), func(out io.Writer) error { return renderPage(out, "size.html", "", viewSize(sized)) }))
}
