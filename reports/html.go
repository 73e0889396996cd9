package reports

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"path/filepath"
	"slices"

	"brine/internal/event"
	"brine/internal/py/shlex"
	"brine/internal/safetext"
	"brine/sim/history"
	"brine/sim/result"
)

//go:embed page
var pageFiles embed.FS

// runPage is what page/run.html shows.
type runPage struct {
	*result.Result
	Findings      []finding
	Sections      []section
	RequestTables []table
	ProfileTables []table
	Flames        []flame
	Drawing       drawing
}

type finding struct {
	result.Check
	Stories []story
	// Untold counts the violations that have no story.
	Untold int64
}

// drawing is the input of page/charts.js. Charts are in the order of the page's figures.
type drawing struct {
	Times      points  `json:"times"`
	Faults     []band  `json:"faults"`
	Violations points  `json:"violations"`
	Charts     []chart `json:"charts"`
}

type band struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

func writeHTML(out io.Writer, run Run) error {
	page, err := newRunPage(run)
	if err != nil {
		return err
	}
	script := "/*!\n" + pageFile("uplot/LICENSE") + "*/\n" + pageFile("uplot/uPlot.iife.min.js") + pageFile("charts.js")
	return renderPage(out, "run.html", script, page)
}

func newRunPage(run Run) (*runPage, error) {
	r := run.Result
	end := fromSeconds(r.Seconds)
	g := newGrid(end)
	var load *traffic
	daemons, violations, stacks := newProcesses(g), newTimelines(r.Checks), flames{}
	err := run.replay(func(header history.Header) func(event.Event) {
		load = newTraffic(g, header.Layout)
		return func(e event.Event) {
			load.observe(e)
			daemons.observe(e)
			violations.observe(e)
			stacks.observe(e)
		}
	})
	if err != nil {
		return nil, err
	}
	load.finish(end)
	page := &runPage{Result: r, RequestTables: requestTables(r, pageShares), Drawing: drawing{Times: g.times(), Faults: bands(r)}}
	page.ProfileTables, page.Flames = profileTables(r.Profile, pageShares), stacks.graphs(false)
	page.Sections = slices.DeleteFunc(append(load.sections(), daemons.sections()...), func(s section) bool { return len(s.Charts) == 0 })
	for _, s := range page.Sections {
		page.Drawing.Charts = append(page.Drawing.Charts, s.Charts...)
	}
	for i, check := range r.Checks {
		found := finding{Check: check, Untold: check.Violations - int64(len(violations.ofCheck[i]))}
		for _, line := range violations.ofCheck[i] {
			found.Stories = append(found.Stories, line.story(r.Faults))
			page.Drawing.Violations = append(page.Drawing.Violations, line.example.AtSeconds)
		}
		page.Findings = append(page.Findings, found)
	}
	return page, nil
}

func bands(r *result.Result) []band {
	all := []band{}
	for _, fault := range r.Faults {
		if fault.StartSeconds > 0 {
			all = append(all, band{fault.StartSeconds, cmp.Or(fault.EndSeconds, r.Seconds)})
		}
	}
	return all
}

// suiteRow is a case as page/suite.html shows it.
type suiteRow struct {
	Case
	Target, Time string
	Evidence     []string
}

func (s *Suite) html(out io.Writer) error {
	var rows []suiteRow
	for _, c := range s.Cases {
		rows = append(rows, suiteRow{c, c.target(), seconds(c.seconds()), c.evidence()})
	}
	// Flagged cases come first.
	slices.SortStableFunc(rows, func(a, b suiteRow) int { return cmp.Compare(rank(a.Status), rank(b.Status)) })
	return renderPage(out, "suite.html", "", map[string]any{"Suite": s, "Headline": s.headline(), "Rows": rows})
}

func rank(status Status) int {
	if status == AsExpected {
		return 1
	}
	return 0
}

func pageFile(name string) string {
	data, _ := pageFiles.ReadFile("page/" + name) // Embedded, so it cannot fail.
	return string(data)
}

// renderPage writes a page whose policy lets only its own script run, and lets it fetch nothing.
func renderPage(out io.Writer, name, script string, data any) error {
	sum := sha256.Sum256([]byte(script))
	policy := fmt.Sprintf("default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'", base64.StdEncoding.EncodeToString(sum[:]))
	pages, err := template.New(name).Funcs(template.FuncMap{
		"policy": func() string { return policy },
		"script": func() template.JS { return template.JS(script) },
		"style":  func() template.CSS { return template.CSS(pageFile("uplot/uPlot.min.css") + pageFile("style.css")) },
		"line":   safetext.Line, "text": block, "lines": func(texts []string) string { return block(texts...) }, "command": shlex.Join,
		"opening": opening, "count": count[int64], "headline": headline, "runFacts": runFacts, "verdictWord": verdictWord,
		"signatures": signatures, "checkDetails": checkDetails, "checkName": checkName, "checkFinding": checkFinding, "causes": causes, "faultFacts": faultFacts,
		"workloadTable": workloadTable, "windowTable": windowTable, "usage": usage, "generatorCost": generatorCost, "optionLines": optionLines, "size": size,
		"statusWord": Status.word, "statusVerdict": Status.verdict, "runLink": runLink, "base": filepath.Base,
	}).ParseFS(pageFiles, "page/parts.html", "page/"+name)
	if err != nil {
		return err
	}
	return pages.Execute(out, data)
}

// runLink leads from a suite's index to a run's page, or to its output if it wrote no result.
func runLink(run CaseRun) string {
	link := url.URL{Path: "./" + filepath.ToSlash(run.Dir) + "/" + pageName}
	if run.Result == nil {
		link.Path = "./" + filepath.ToSlash(run.Dir) + ".log"
	}
	return link.EscapedPath()
}
