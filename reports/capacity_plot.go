package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"brine/sim/result"
)

// The edges of a plot's area, within the view box of page/capacity.html.
const plotLeft, plotRight, plotTop, plotBottom = 64, 540, 12, 212

var plotColours = []string{"#2f7ed8", "#e08a1e", "#8e5bd0", "#17a2a2", "#c94f9b", "#7a8699"}

// loadPlot is a chart of some figure against load, laid out for SVG.
type loadPlot struct {
	Title, Unit    string
	XTicks, YTicks []plotTick
	Lines          []plotLine
	// Answer is where the greatest load that holds lies, or 0.
	Answer float64
}

type plotTick struct {
	At    float64
	Label string
}

type plotLine struct {
	Label, Colour string
	Dots          []plotDot
}

type plotDot struct {
	X, Y  float64
	Trial result.Trial
	Text  string
}

// Path lists the dots as a polyline takes them.
func (l plotLine) Path() string {
	var path strings.Builder
	for _, dot := range l.Dots {
		fmt.Fprintf(&path, "%v,%v ", dot.X, dot.Y)
	}
	return path.String()
}

type plotSeries struct {
	label string
	of    func(result.Trial) float64
}

func loadPlots(trials []result.Trial, holds float64, unit string) []loadPlot {
	trials = slices.DeleteFunc(slices.Clone(trials), func(trial result.Trial) bool { return trial.Verdict == "" })
	if len(trials) == 0 {
		return nil
	}
	var latencies []plotSeries
	for i, w := range trials[0].Workloads[:min(len(trials[0].Workloads), len(plotColours))] {
		latencies = append(latencies, plotSeries{w.Name, func(trial result.Trial) float64 { return trial.Workloads[i].Latency.P99 }})
	}
	cores := []plotSeries{{"generator", func(trial result.Trial) float64 { return trial.GeneratorCores }}}
	if trials[0].MasterMemoryBytes > 0 {
		cores = slices.Insert(cores, 0, plotSeries{"master", func(trial result.Trial) float64 { return trial.MasterCores }})
	}
	plots := []loadPlot{{Title: "Latency, p99", Unit: unit}, {Title: "Mean CPU, in cores", Unit: unit}}
	plots[0].draw(trials, holds, latencies, millis)
	plots[1].draw(trials, holds, cores, func(cores float64) string { return fmt.Sprintf("%.2f", cores) })
	return plots
}

func (p *loadPlot) draw(trials []result.Trial, holds float64, all []plotSeries, format func(float64) string) {
	highest := 0.01
	for _, series := range all {
		for _, trial := range trials {
			highest = max(highest, series.of(trial))
		}
	}
	var x, y func(float64) float64
	p.XTicks, x = plotAxis(trials[len(trials)-1].Load, plotLeft, plotRight, amount)
	p.YTicks, y = plotAxis(highest, plotBottom, plotTop, format)
	if holds > 0 {
		p.Answer = x(holds)
	}
	for i, series := range all {
		line := plotLine{Label: series.label, Colour: plotColours[i]}
		for _, trial := range trials {
			text := fmt.Sprintf("%s %s: %s, %s", amount(trial.Load), p.Unit, format(series.of(trial)), trial.Verdict)
			line.Dots = append(line.Dots, plotDot{x(trial.Load), y(series.of(trial)), trial, text})
		}
		p.Lines = append(p.Lines, line)
	}
}

// plotAxis runs from zero to a round figure at or above most, and returns where a value lies on it.
func plotAxis(most, from, to float64, format func(float64) string) ([]plotTick, func(float64) float64) {
	const mostSteps = 5
	step := math.Pow10(int(math.Floor(math.Log10(most / mostSteps))))
	for _, factor := range []float64{2, 2.5, 2} {
		if most/step > mostSteps {
			step *= factor
		}
	}
	steps := math.Ceil(most / step)
	place := func(v float64) float64 { return math.Round(from + (to-from)*v/(steps*step)) }
	var ticks []plotTick
	for i := 0.0; i <= steps; i++ {
		ticks = append(ticks, plotTick{place(i * step), format(i * step)})
	}
	return ticks, place
}
