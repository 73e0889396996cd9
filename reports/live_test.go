package reports_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"brine/internal/salt/realsalt/salttest"
	"brine/reports"
	"brine/sim/history"
)

type follower interface {
	Begin(history.Header)
	Observe(history.Record)
	Violations(map[string]int64)
}

// follow plays a run up to the end of its fault, which is left active.
func follow(dir string, f follower) {
	reader := must(history.NewReader(bytes.NewReader(historyOf(dir))))
	f.Begin(reader.Header)
	ended := false
	_ = reader.Each(func(record history.Record) {
		if ended = ended || record.Kind == history.FaultEnded; !ended {
			f.Observe(record)
		}
	})
	f.Violations(map[string]int64{"intact": 0, "no-lost-return": 2})
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(text)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func (s *transcript) await(t *testing.T, part string) {
	t.Helper()
	salttest.Eventually(t, part, func() bool { return strings.Contains(s.String(), part) })
}

func TestProgressIsPlainLinesWithoutATerminal(t *testing.T) {
	t.Parallel()
	var out transcript
	progress := reports.NewProgress(&out)
	follow(hostileRun.save(t), progress)
	out.await(t, "violations: no-lost-return 2\n")
	progress.Stop()
	contains(t, out.String(), "load ", "minions 3/3", "p99", "failed", "delay (1 hit)")
	printable(t, "the progress", out.String())
}

func TestProgressRedrawsATerminal(t *testing.T) {
	const columns = 70
	colours, redraws := regexp.MustCompile(`\x1b\[[\d;]+m`), regexp.MustCompile(`\r\x1b\[\d+A\x1b\[J`)
	for _, noColour := range []string{"", "1"} {
		t.Setenv("TERM", "xterm")
		t.Setenv("NO_COLOR", noColour)
		screen, terminal, err := pty.Open()
		if err != nil {
			t.Fatal(err)
		}
		_ = pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: columns})
		var out transcript
		var copying sync.WaitGroup
		copying.Go(func() { _, _ = io.Copy(&out, screen) })
		progress := reports.NewProgress(terminal)
		follow(hostileRun.save(t), progress)
		out.await(t, "violations so far: no-lost-return 2")
		progress.Stop()
		_ = reports.Text(terminal, judged(t, failedRun).Result)
		out.await(t, "Repeat with")
		terminal.Close()
		copying.Wait()
		screen.Close()

		if coloured := colours.MatchString(out.String()); coloured != (noColour == "") {
			t.Errorf("with NO_COLOR=%q, coloured is %v", noColour, coloured)
		}
		frames := redraws.Split(strings.ReplaceAll(colours.ReplaceAllString(out.String(), ""), "\r\n", "\n"), -1)
		if len(frames) < 2 || !strings.HasPrefix(frames[len(frames)-1], "FAIL") {
			t.Fatalf("the summary does not replace the view: %q", frames)
		}
		view := frames[len(frames)-2]
		contains(t, view, "load ", "minions 3/3", "faults: ", "workload")
		printable(t, "the view", view)
		for line := range strings.Lines(view) {
			if len([]rune(line)) > columns {
				t.Errorf("this would wrap: %q", line)
			}
		}
	}
}

func TestMetricsAreReadByPrometheus(t *testing.T) {
	dir, metrics := hostileRun.save(t), reports.NewMetrics()
	follow(dir, metrics)
	response := httptest.NewRecorder()
	metrics.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	printable(t, "the metrics", response.Body.String())
	parser := expfmt.NewTextParser(model.LegacyValidation)
	totals := map[string]float64{}
	for name, family := range must(parser.TextToMetricFamilies(response.Body)) {
		for _, m := range family.GetMetric() {
			totals[name] += m.GetGauge().GetValue() + m.GetCounter().GetValue() + float64(m.GetHistogram().GetSampleCount())
		}
	}
	ended := 0.0
	for _, w := range judged(t, dir).Result.Workloads {
		ended += float64(w.OK + w.Failed)
	}
	for name, want := range map[string]float64{
		"minions_up": 3, "submissions_total": ended, "latency_seconds": ended, "fault_active": 1, "fault_hits_total": 1, "violations": 2, "daemon_processes": 12,
	} {
		if got := totals["brine_"+name]; got != want {
			t.Errorf("brine_%s is %v, want %v", name, got, want)
		}
	}
}
