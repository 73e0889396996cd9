package reports_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/HdrHistogram/hdrhistogram-go"
	"github.com/joshdk/go-junit"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"brine/internal/py/shlex"
	"brine/internal/safetext"
	"brine/reports"
	"brine/sim/result"
)

// hostile means something in each of the formats.
const hostile = "=1+1;@SUM(A1),\"</script></pre><img src=x><marquee>]]>&amp; ``` | **loud** [a](b) www.example.com \x1b[2J\x00\u202e\u0085{{.}}"

var hostileRun = synthetic{minions: 3, records: 150, fetches: 5, jobs: 3, failEvery: 4, loseEvery: 5, text: hostile}

func written(t *testing.T, format string, run reports.Run) string {
	t.Helper()
	var out strings.Builder
	if err := must(reports.Writer(format))(&out, run); err != nil {
		t.Fatalf("%s: %v", format, err)
	}
	return out.String()
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

func printable(t *testing.T, what, text string) {
	t.Helper()
	if i := strings.IndexFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }); i >= 0 || !utf8.ValidString(text) {
		t.Errorf("%s has a control character or is not UTF-8: %.40q", what, text[max(i, 0):])
	}
}

func readJUnit(t *testing.T, text string) junit.Suite {
	t.Helper()
	suites, err := junit.Ingest([]byte(text))
	if err != nil || len(suites) != 1 {
		t.Fatalf("%d suites, %v, in:\n%s", len(suites), err, text)
	}
	return suites[0]
}

var plantedTag = regexp.MustCompile(`<(img|marquee|a |/script|strong>loud|h1)`)

// staysTextInMarkdown renders as GitHub does, but lets raw HTML through so that any is seen.
func staysTextInMarkdown(t *testing.T, text string) {
	t.Helper()
	var page bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := renderer.Convert([]byte(text), &page); err != nil {
		t.Fatal(err)
	}
	if tag := plantedTag.FindString(page.String()); tag != "" {
		t.Errorf("outside text became %s in:\n%s", tag, &page)
	}
	printable(t, "the Markdown", text)
	contains(t, page.String(), "<table>", "&lt;marquee&gt;")
}

func TestOutsideTextStaysTextInEveryFormat(t *testing.T) {
	for _, text := range []string{hostile, hostile + "\n```\n# heading\r\n<img src=x>\xff"} {
		shape := hostileRun
		shape.text = text
		run := judged(t, shape.save(t))
		for _, format := range reports.Formats() {
			printable(t, format, written(t, format, run))
		}
		contains(t, written(t, "text", run), safetext.Line(hostile))
		staysTextInMarkdown(t, written(t, "markdown", run))
		contains(t, readJUnit(t, written(t, "junit", run)).Name, safetext.Line(hostile))

		var again result.Result
		if err := json.Unmarshal([]byte(written(t, "json", run)), &again); err != nil || again.Summary != run.Result.Summary {
			t.Errorf("the JSON gives the summary %q, %v", again.Summary, err)
		}
		sheet := written(t, "csv", run)
		contains(t, sheet, "'=1+1;'@SUM")
		for _, separator := range ",;" {
			reader := csv.NewReader(strings.NewReader(sheet))
			reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = separator, true, -1
			for _, row := range must(reader.ReadAll()) {
				for _, cell := range row {
					if strings.IndexAny(cell, "=+-@") == 0 {
						t.Fatalf("split at %q, a cell is a formula: %q", separator, cell)
					}
				}
			}
		}
		comparison := must(reports.Compare([]reports.Run{run}, []reports.Run{run}, reports.Tolerance{}))
		printable(t, "the comparison", compared(t, comparison, "text")+compared(t, comparison, "json"))
		staysTextInMarkdown(t, compared(t, comparison, "markdown"))
	}
}

func TestASuitesFilesKeepOutsideTextAndCountEachCase(t *testing.T) {
	dir := savedSuite(t)
	staysTextInMarkdown(t, string(must(os.ReadFile(filepath.Join(dir, "summary.md")))))
	suite := readJUnit(t, string(must(os.ReadFile(filepath.Join(dir, "junit.xml")))))
	if got := suite.Totals; got.Tests != 3 || got.Passed != 1 || got.Failed != 1 || got.Error != 1 {
		t.Fatalf("got %+v", got)
	}
	contains(t, suite.Tests[1].Error.Error(), "FAIL no-lost-return", safetext.Line(hostile), "repeat with: brine run")
}

func TestTheSummaryLeadsWithTheVerdictAndEndsWithTheCommand(t *testing.T) {
	run := judged(t, failedRun)
	text := written(t, "text", run)
	if !strings.HasPrefix(text, "FAIL  sample on ") || !strings.HasSuffix(text, shlex.Join(run.Result.Repeat.Command)+"\n") {
		t.Errorf("got:\n%s", text)
	}
	contains(t, text, run.Result.Checks[0].Examples[0].Text)
}

func TestJUnitHasATestForTheRunAndOneForEachCheck(t *testing.T) {
	if got := readJUnit(t, written(t, "junit", judged(t, passedRun))).Totals; got.Tests != 5 || got.Passed != 5 {
		t.Errorf("a pass gives %+v", got)
	}
	run := judged(t, failedRun)
	suite := readJUnit(t, written(t, "junit", run))
	if got := suite.Totals; got.Passed != 4 || got.Failed != 1 || suite.Tests[1].Name != "no-starvation (fetches)" {
		t.Fatalf("a failure gives %+v", suite)
	}
	contains(t, suite.Tests[1].Error.Error(), run.Result.Checks[0].Examples[0].Text)
}

func TestTheRawFormatsAgreeWithTheResult(t *testing.T) {
	run := judged(t, failedRun)
	fromCSV, fromHDR := map[string][]float64{}, map[string]*hdrhistogram.Histogram{}
	for _, row := range must(csv.NewReader(strings.NewReader(written(t, "csv", run))).ReadAll())[1:] {
		fromCSV[row[1]] = append(fromCSV[row[1]], must(strconv.ParseFloat(row[6], 64)))
	}
	log := hdrhistogram.NewHistogramLogReader(strings.NewReader(written(t, "hdr", run)))
	for interval := must(log.NextIntervalHistogram()); interval != nil; interval = must(log.NextIntervalHistogram()) {
		if whole := fromHDR[interval.Tag()]; whole != nil {
			whole.Merge(interval)
		} else {
			fromHDR[interval.Tag()] = interval
		}
	}
	for _, w := range run.Result.Workloads {
		near := func(ms float64) bool { return math.Abs(ms/w.Latency.Max-1) < 0.01 }
		if rows := fromCSV[w.Name]; int64(len(rows)) != w.OK+w.Failed || !near(slices.Max(rows)) {
			t.Errorf("the CSV has %v for %+v", rows, w)
		}
		if h := fromHDR[w.Name]; h.TotalCount() != w.OK+w.Failed || !near(float64(h.Max())/1e6) {
			t.Errorf("the HdrHistogram log has %d values up to %d ns for %+v", h.TotalCount(), h.Max(), w)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestAFailedWriteIsAnErrorInEveryFormat(t *testing.T) {
	run := judged(t, failedRun)
	for _, format := range reports.Formats() {
		if err := must(reports.Writer(format))(fullDisk{}, run); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("%s: %v", format, err)
		}
	}
}
