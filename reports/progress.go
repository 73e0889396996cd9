package reports

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"brine/internal/event"
	"brine/internal/safetext"
	"brine/sim/history"
)

const (
	redrawEvery = 250 * time.Millisecond
	lineEvery   = 5 * time.Second
	// rateFrames is how many redraws a rate is averaged over.
	rateFrames = 12
)

// Progress shows a run as it goes: a view that redraws itself on a terminal,
// and a plain line every few seconds elsewhere. Its methods are safe for
// concurrent use, and Observe never waits for the output.
type Progress struct {
	out   io.Writer
	state live

	stop    chan struct{}
	once    sync.Once
	drawing sync.WaitGroup

	// mu guards out and drawn, the number of lines of the view now on the terminal.
	mu    sync.Mutex
	drawn int
}

// NewProgress returns a display that writes to out from Begin until Stop.
func NewProgress(out io.Writer) *Progress {
	return &Progress{out: out, stop: make(chan struct{})}
}

// Begin takes the header of the run's history and starts the display. Call it once.
func (p *Progress) Begin(header history.Header) {
	p.state.begin(header)
	began := time.Now()
	p.drawing.Go(func() { p.show(began) })
}

// Observe takes the next record.
func (p *Progress) Observe(record history.Record) { p.state.observe(event.Of(&record)) }

// Violations takes the number of violations so far, by check.
func (p *Progress) Violations(counts map[string]int64) { p.state.setViolations(counts) }

// Write prints whole lines above the view, which would otherwise draw over them.
func (p *Progress) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replaceView(nil)
	return p.out.Write(text)
}

// Stop ends the display and takes the view off the terminal.
func (p *Progress) Stop() {
	p.once.Do(func() { close(p.stop) })
	p.drawing.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replaceView(nil)
}

func (p *Progress) show(began time.Time) {
	descriptor, onTerminal := terminalOf(p.out)
	ticker := time.NewTicker(redrawEvery)
	defer ticker.Stop()
	var recent []snapshot
	var printed snapshot
	for {
		select {
		case <-p.stop:
			return
		case <-ticker.C:
		}
		now := p.state.snapshot(time.Since(began))
		recent = append(recent[max(len(recent)-rateFrames, 0):], now)
		p.mu.Lock()
		if onTerminal {
			p.replaceView(fitted(now.view(recent[0]), descriptor, inkFor(p.out)))
		} else if now.phase != printed.phase || now.elapsed-printed.elapsed >= lineEvery {
			fmt.Fprintln(p.out, safetext.Line(now.line(recent[0])))
			printed = now
		}
		p.mu.Unlock()
	}
}

// replaceView draws lines in place of the last view, in one write so that nothing flickers. The caller holds mu.
func (p *Progress) replaceView(lines []string) {
	var frame strings.Builder
	if p.drawn > 0 {
		fmt.Fprintf(&frame, "\r\x1b[%dA\x1b[J", p.drawn)
	}
	for _, line := range lines {
		frame.WriteString(line + "\n")
	}
	if p.drawn = len(lines); frame.Len() > 0 {
		fmt.Fprint(p.out, frame.String())
	}
}

type styledLine struct{ style, text string }

// fitted cuts a view to the terminal, since a line that wraps or scrolls away cannot be drawn over.
func fitted(view []styledLine, descriptor int, colour ink) []string {
	width, height, err := term.GetSize(descriptor)
	if err != nil || width < 2 || height < 2 {
		width, height = 80, 24
	}
	var lines []string
	for _, line := range view[:min(len(view), height-1)] {
		lines = append(lines, colour.paint(line.style, runewidth.Truncate(safetext.Line(line.text), width-1, "…")))
	}
	return lines
}

func (s snapshot) stage() string {
	stage := s.phase
	if s.phase == history.PhaseLoad {
		stage += fmt.Sprintf(" %.0f/%.0f s", min(s.phaseElapsed, s.duration).Seconds(), s.duration.Seconds())
	}
	return fmt.Sprintf("%4.0f s  %s  minions %s/%s", s.elapsed.Seconds(), stage, count(s.up), count(s.planned))
}

// rate is how many submissions of workload i ended each second since the earlier snapshot.
func (s snapshot) rate(i int, earlier snapshot) string {
	now, then := s.workloads[i], earlier.workloads[i]
	ended := float64(now.ok + now.failed - then.ok - then.failed)
	return fmt.Sprintf("%.1f/s", ended/max(s.elapsed-earlier.elapsed, redrawEvery).Seconds())
}

func (s snapshot) view(earlier snapshot) []styledLine {
	view := []styledLine{{bold, s.title}, {"", s.stage()}}
	if faults := s.activeFaults(); len(faults) > 0 {
		view = append(view, styledLine{yellow, "  faults: " + strings.Join(faults, ", ")})
	}
	if violated := s.violated(); len(violated) > 0 {
		view = append(view, styledLine{red, "  violations so far: " + strings.Join(violated, ", ")})
	} else {
		view = append(view, styledLine{"", "  no violations so far"})
	}
	if len(s.workloads) == 0 {
		return view
	}
	t := table{Labels: 1}
	t.add("workload", "rate", "in flight", "ok", "failed", "p50", "p99", "max")
	for i, w := range s.workloads {
		t.add(w.name, s.rate(i, earlier), count(w.inFlight), count(w.ok), count(w.failed), millis(w.p50), millis(w.p99), millis(w.longest))
	}
	style := faint
	for _, line := range t.aligned() {
		view, style = append(view, styledLine{style, "  " + line}), ""
	}
	return view
}

func (s snapshot) line(earlier snapshot) string {
	parts := []string{s.stage()}
	for i, w := range s.workloads {
		if w.ok+w.failed+w.inFlight == 0 {
			continue
		}
		part := w.name + " " + s.rate(i, earlier)
		if w.ok+w.failed > 0 {
			part += " p99 " + millis(w.p99)
		}
		if w.inFlight > 0 {
			part += ", " + count(w.inFlight) + " in flight"
		}
		if w.failed > 0 {
			part += ", " + count(w.failed) + " failed"
		}
		parts = append(parts, part)
	}
	if faults := s.activeFaults(); len(faults) > 0 {
		parts = append(parts, "faults: "+strings.Join(faults, ", "))
	}
	if violated := s.violated(); len(violated) > 0 {
		parts = append(parts, "violations: "+strings.Join(violated, ", "))
	}
	return strings.Join(parts, " | ")
}
