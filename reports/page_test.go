package reports_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/internal/safetext"
	"brine/reports"
	"brine/sim/result"
)

// sight is what a reader would see of a page.
type sight struct {
	Text string
	// Overflow is how far the page can be scrolled sideways.
	Overflow int
	// Planted counts elements that only outside text could have made.
	Planted int
	Charts  []struct {
		Title string
		// Ink counts the pixels that have the strong colour of a series, and Shade those of a fault's band.
		Ink, Shade, Width int
	}
}

const look = `{
	text: document.body.innerText,
	overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
	planted: document.querySelectorAll("img, marquee").length,
	charts: [...document.querySelectorAll("figure")].map((figure) => {
		const canvas = figure.querySelector("canvas"), chart = {title: figure.querySelector("figcaption").innerText, ink: 0, shade: 0, width: canvas.clientWidth};
		const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d", {willReadFrequently: true});
		copy.drawImage(canvas, 0, 0);
		const pixels = copy.getImageData(0, 0, canvas.width, canvas.height).data;
		for (let i = 0; i < pixels.length; i += 4) {
			const red = pixels[i], green = pixels[i + 1], blue = pixels[i + 2], alpha = pixels[i + 3], belowMarks = i / 4 >= 13 * canvas.width;
			chart.ink += belowMarks && alpha > 100 && Math.max(red, green, blue) - Math.min(red, green, blue) > 60;
			chart.shade += alpha > 0 && alpha < 60 && red > blue + 150;
		}
		return chart;
	}),
}`

// inspect opens a page wide and then narrows it, and holds it to what every page must meet.
func inspect(t *testing.T, b *browser, path string, says ...string) (wide sight) {
	t.Helper()
	b.resize(t, 1280)
	b.open(t, path)
	b.evaluate(t, look, &wide)
	var narrow sight
	b.resize(t, 360)
	b.evaluate(t, look, &narrow)
	for width, seen := range map[int]sight{1280: wide, 360: narrow} {
		if seen.Overflow > 0 || seen.Planted > 0 {
			t.Errorf("at %d pixels the page overflows by %d, and has %d planted elements", width, seen.Overflow, seen.Planted)
		}
		for _, chart := range seen.Charts {
			if chart.Ink == 0 || chart.Width < 250 || chart.Width > width {
				t.Errorf("at %d pixels a chart is blank or does not fit: %+v", width, chart)
			}
		}
	}
	contains(t, wide.Text, says...)
	if len(b.complaints) > 0 || len(fetched(b)) > 0 {
		t.Errorf("the console has %q, and the page fetched %q", b.complaints, fetched(b))
	}
	return wide
}

// fetched leaves out the page itself, and its inline icon.
func fetched(b *browser) []string {
	return slices.DeleteFunc(slices.Clone(b.requests[1:]), func(address string) bool { return address == "data:," })
}

func saved(t *testing.T, page string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func pageOf(t *testing.T, dir string) string {
	t.Helper()
	return saved(t, written(t, "html", judged(t, dir)))
}

func TestPagesInABrowser(t *testing.T) {
	t.Parallel()
	b := startBrowser(t)
	t.Run("the test sees errors and requests", func(t *testing.T) {
		b.open(t, saved(t, `<img src="absent.png"><script>undefinedName</script>`))
		contains(t, strings.Join(append(b.complaints, fetched(b)...), "\n"), "undefinedName", "/absent.png")
	})
	t.Run("failed", func(t *testing.T) {
		seen := inspect(t, b, pageOf(t, failedRun), "It broke no-starvation", "Violations of no-starvation", "planned", "fault-started", "brine run")
		var titles []string
		for _, chart := range seen.Charts {
			if titles = append(titles, chart.Title); (chart.Shade == 0) != (chart.Title == "Percentile spectrum") {
				t.Errorf("a fault is shaded on every chart over time, and on no other: %+v", chart)
			}
		}
		contains(t, strings.Join(titles, "\n"), "fetches: latency", "fetches: throughput", "spectrum", "against workers", "Generator lag", "CPU", "Memory", "Descriptors")
		if !strings.HasPrefix(seen.Text, "FAIL") {
			t.Errorf("the page begins %.40q", seen.Text)
		}
	})
	t.Run("passed", func(t *testing.T) {
		if seen := inspect(t, b, pageOf(t, passedRun), "PASS", "Every check held"); strings.Contains(seen.Text, "Violations of") || len(seen.Charts) == 0 {
			t.Errorf("got %+v", seen)
		}
	})
	t.Run("cut short", func(t *testing.T) {
		whole := historyOf(passedRun)
		inspect(t, b, pageOf(t, withHistory(t, passedRun, whole[:len(whole)/2])), "INCONCLUSIVE", "the run proves nothing", "incomplete")
	})
	t.Run("outside text", func(t *testing.T) {
		inspect(t, b, pageOf(t, hostileRun.save(t)), safetext.Line(hostile), "logged")
	})
	t.Run("suite", func(t *testing.T) {
		inspect(t, b, filepath.Join(savedSuite(t), "index.html"), "BROKEN", "1 of 3 cases as expected", safetext.Line(hostile))
	})
	t.Run("costs", func(t *testing.T) {
		inspect(t, b, filepath.Join(savedBench(t), "index.html"), "REGRESSION", "What grew in file CPU", safetext.Line(hostile))
		var widths []float64
		b.evaluate(t, `[...document.querySelectorAll(".flame .grew")].map((box) => box.offsetWidth / box.parentNode.offsetWidth)`, &widths)
		if len(widths) != 2 || widths[1] < 0.24 || widths[1] > 0.26 {
			t.Errorf("the frames that grew have the widths %v", widths)
		}
	})
	t.Run("zoom", func(t *testing.T) { checkZoom(t, b) })
}

func checkZoom(t *testing.T, b *browser) {
	b.resize(t, 1280)
	b.open(t, pageOf(t, failedRun))
	var area struct{ X, Y, Width float64 }
	b.evaluate(t, `document.querySelector(".u-over").scrollIntoView({block: "center"}), document.querySelector(".u-over").getBoundingClientRect().toJSON()`, &area)
	shadeOfAnother := func() int {
		var seen sight
		b.evaluate(t, look, &seen)
		return seen.Charts[len(seen.Charts)-1].Shade
	}
	before, from, to, y := shadeOfAnother(), area.X+0.4*area.Width, area.X+0.6*area.Width, area.Y+40
	b.mouse(t, "mouseMoved", from, y, 0)
	b.mouse(t, "mousePressed", from, y, 1)
	b.mouse(t, "mouseMoved", to, y, 0)
	b.mouse(t, "mouseReleased", to, y, 1)
	zoomed := shadeOfAnother()
	b.mouse(t, "mousePressed", to, y, 2)
	b.mouse(t, "mouseReleased", to, y, 2)
	if after := shadeOfAnother(); zoomed <= before || after != before {
		t.Errorf("the fault covered %d pixels, then %d when zoomed into, and %d after a double click", before, zoomed, after)
	}
}

func savedSuite(t *testing.T) string {
	t.Helper()
	oneRun := func(name string, status reports.Status, run reports.CaseRun) reports.Case {
		run.Dir, run.Status, run.Finding = name+"/1", status, hostile
		return reports.Case{Name: name, Expected: "pass", Status: status, Finding: hostile, Runs: []reports.CaseRun{run}}
	}
	suite := reports.Suite{Name: hostile, Summary: hostile, Cases: []reports.Case{
		oneRun("good", reports.AsExpected, reports.CaseRun{Result: judged(t, passedRun).Result}),
		oneRun("bad", reports.Broken, reports.CaseRun{Result: judged(t, hostileRun.save(t)).Result}),
		oneRun("absent", reports.NotRun, reports.CaseRun{Problem: hostile}),
	}}
	dir := t.TempDir()
	if err := suite.Save(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func savedBench(t *testing.T) string {
	dir := t.TempDir()
	err := reports.SaveBench(dir, &result.Bench{
		Verdict: result.Fail, Head: result.BenchSide{Name: hostile},
		Figures: []result.Figure{{Name: "file CPU", Unit: "ms", Base: 3, Head: 4, Change: 0.33, Interval: &[2]float64{0.3, 0.4}, Rounds: 10, Finding: result.Regression}},
		Profiles: []result.ProfileDiff{{Figure: "file CPU", Grew: []result.Growth{{Function: hostile, HeadMS: 1}}, Stacks: map[string][]result.StackCost{
			hostile: {{Frames: []string{"main", "serve", "read"}, Base: 3, Head: 3}, {Frames: []string{"main", "serve", hostile}, Head: 1}},
		}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return dir
}
