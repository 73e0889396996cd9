package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/HdrHistogram/hdrhistogram-go"

	"brine/internal/safetext"
	"brine/sim/history"
)

// maxLabel keeps a legend readable, and the page small.
const maxLabel = 60

// section is a titled row of charts.
type section struct {
	Title, Note string
	Charts      []chart
}

// chart is what page/charts.js draws.
type chart struct {
	Title string `json:"-"`
	// Unit is ms, bytes, percent, rate or count.
	Unit string `json:"unit"`
	// Nines, if set, is an x axis of percentiles in place of time: 2 stands for 99%.
	Nines points `json:"nines,omitempty"`
	// Sparse is set if a gap means only that nothing was measured in that bin.
	Sparse bool `json:"sparse,omitempty"`
	// Bins, if set, are the first and last that the chart shows until it is zoomed.
	Bins  []int  `json:"bins,omitempty"`
	Lines []line `json:"lines"`
}

type line struct {
	Label string `json:"label"`
	// Style is empty, or one of bad and limit.
	Style  string `json:"style,omitempty"`
	Values points `json:"values"`
}

func newLine(label, style string, values points) line {
	return line{safetext.Line(shortened(label, maxLabel)), style, values}
}

// shortened keeps both ends of a long text, as a traceback's point is at its end.
func shortened(text string, most int) string {
	runes := []rune(text)
	if len(runes) <= most {
		return text
	}
	return string(runes[:most/2]) + " … " + string(runes[len(runes)-most/2:])
}

func (t *traffic) sections() []section {
	load := section{Title: "Latency and throughput", Note: "Latency is drawn at the planned send, for each minion of a job, and throughput at the answer."}
	if left := len(t.layout.Workloads) - len(t.charted()); left > 0 {
		load.Note += fmt.Sprintf(" The last %s are in the table only.", plural(left, "workload"))
	}
	for _, workload := range t.charted() {
		w := t.workloads[workload.Name]
		// The table says all there is to say of a single submission.
		if w.whole.TotalCount() < 2 && w.failed.sum() == 0 {
			continue
		}
		throughput := chart{Title: workload.Name + ": throughput", Unit: "rate", Bins: t.loaded(), Lines: []line{newLine("ok", "", w.ok)}}
		if w.failed.sum() > 0 {
			throughput.Lines = append(throughput.Lines, newLine("failed", "bad", w.failed))
		}
		latency := chart{Title: workload.Name + ": latency", Unit: "ms", Sparse: true, Bins: t.loaded(), Lines: w.latencyLines(t.grid)}
		load.Charts = append(load.Charts, latency, throughput)
	}
	whole := section{Title: "The run as a whole", Note: "A request is in flight from its send to the master's reply. Those of real minions are seen only through a proxy."}
	if spectrum := t.spectrum(); len(spectrum.Lines) > 0 {
		whole.Charts = append(whole.Charts, spectrum)
	}
	whole.Charts = append(whole.Charts, t.queue(),
		chart{Title: "Minions up", Unit: "count", Lines: []line{newLine("up", "", t.up), newLine("planned", "limit", t.level(len(t.fleet.masters)))}},
		chart{Title: "Generator lag", Unit: "ms", Sparse: true, Lines: []line{newLine("latest send", "", t.lag), newLine("stall", "bad", t.stalled)}})
	return []section{load, whole}
}

// loaded leaves out the start and the stop, which for a large fleet can be most of a run.
func (t *traffic) loaded() []int {
	if t.firstDue > t.lastDone {
		return nil
	}
	return []int{max(t.bin(t.firstDue)-1, 0), min(t.bin(t.lastDone)+1, t.bins-1)}
}

// latencyLines leaves out a percentile that would lie on top of the maximum, for lack of submissions.
func (w *workloadSeries) latencyLines(g grid) []line {
	var fullest int64
	for _, latencies := range w.latencies {
		if latencies != nil {
			fullest = max(fullest, latencies.TotalCount())
		}
	}
	switch {
	case fullest <= 2:
		return []line{newLine("max", "", w.longest)}
	case fullest <= 100:
		return []line{newLine("p50", "", w.percentile(g, 50)), newLine("max", "", w.longest)}
	}
	return []line{newLine("p50", "", w.percentile(g, 50)), newLine("p99", "", w.percentile(g, 99)), newLine("max", "limit", w.longest)}
}

func (g grid) level(value int) points { return slices.Repeat(points{float64(value)}, g.bins) }

func (t *traffic) queue() chart {
	queue := chart{Title: "Requests in flight against workers", Unit: "count", Bins: t.loaded(), Lines: []line{newLine("in flight (mean)", "", t.waiting)}}
	if t.held.sum() > 0 {
		queue.Lines = append(queue.Lines, newLine("held by a fault", "bad", t.held))
	}
	if workers := t.layout.Workers * max(t.layout.Masters, 1); workers > 0 {
		queue.Lines = append(queue.Lines, newLine("workers", "limit", t.level(workers)))
	}
	return queue
}

// spectrum draws each workload only as far into the tail as its number of submissions can show.
func (t *traffic) spectrum() chart {
	const stepsPerNine = 20
	spectrum := chart{Title: "Percentile spectrum", Unit: "ms"}
	var most int64 = 10
	for _, w := range t.workloads {
		most = max(most, w.whole.TotalCount())
	}
	for i := range int(math.Ceil(math.Log10(float64(most))))*stepsPerNine + 1 {
		spectrum.Nines = append(spectrum.Nines, float64(i)/stepsPerNine)
	}
	for _, workload := range t.charted() {
		whole := t.workloads[workload.Name].whole
		if whole.TotalCount() == 0 {
			continue
		}
		values := grid{bins: len(spectrum.Nines)}.gaps()
		for i, nines := range spectrum.Nines {
			if beyond := math.Pow(10, -nines); beyond*float64(whole.TotalCount()) >= 0.5 {
				values[i] = atRank(whole, (1-beyond)*float64(whole.TotalCount()))
			}
		}
		spectrum.Lines = append(spectrum.Lines, newLine(workload.Name, "", values))
	}
	return spectrum
}

// atRank returns the latency in milliseconds at a rank from 1, which is brought into range.
func atRank(h *hdrhistogram.Histogram, rank float64) float64 {
	total := float64(h.TotalCount())
	return percentileMS(h, 100*min(max(math.Ceil(rank), 1), total)/total)
}

func (p *processes) sections() []section {
	var sections []section
	for _, each := range []struct {
		role  history.Role
		title string
	}{
		{history.RoleMaster, "Master processes"}, {history.RoleAPI, "API processes"}, {history.RoleSyndic, "Syndics"},
		{history.RoleMinion, "Real minions"}, {history.RoleGenerator, "Generator"},
	} {
		drawn, total := p.busiest(each.role)
		if total == 0 {
			continue
		}
		s := section{Title: each.title, Charts: []chart{
			{Title: "CPU, of one core", Unit: "percent", Sparse: true}, {Title: "Memory", Unit: "bytes", Sparse: true}, {Title: "Descriptors", Unit: "count", Sparse: true},
		}}
		if total > len(drawn) {
			s.Note = fmt.Sprintf("The %d that used the most CPU, of the %s followed.", len(drawn), count(total))
		}
		oneDaemon := drawn[0].daemon == drawn[len(drawn)-1].daemon
		for _, series := range drawn {
			for i, values := range []points{series.cpu(), series.memory, series.descriptors} {
				s.Charts[i].Bins = []int{p.bin(p.first), p.bins - 1}
				s.Charts[i].Lines = append(s.Charts[i].Lines, newLine(series.label(oneDaemon), "", values))
			}
		}
		sections = append(sections, s)
	}
	return sections
}
