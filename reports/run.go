package reports

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"brine/internal/event"
	"brine/internal/exit"
	"brine/internal/suggest"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/result"
)

// pageName is the name of the HTML report in a run folder.
const pageName = "report.html"

// Run is a run folder with the result of judging it.
type Run struct {
	Dir    string
	Result *result.Result
	// Scenario is needed only to compare runs.
	Scenario *scenarios.Scenario
}

// Formats lists the formats that Writer knows.
func Formats() []string { return []string{"text", "json", "junit", "markdown", "html", "hdr", "csv"} }

// Writer returns the function that writes a run in a format.
func Writer(format string) (func(io.Writer, Run) error, error) {
	ofResult := func(write func(io.Writer, *result.Result) error) func(io.Writer, Run) error {
		return func(out io.Writer, run Run) error { return write(out, run.Result) }
	}
	switch strings.ToLower(format) {
	case "text":
		return ofResult(Text), nil
	case "json":
		return func(out io.Writer, run Run) error { return writeJSON(out, run.Result) }, nil
	case "junit":
		return ofResult(writeJUnit), nil
	case "markdown", "md":
		return ofResult(writeMarkdown), nil
	case "html":
		return writeHTML, nil
	case "hdr":
		return writeHDR, nil
	case "csv":
		return writeCSV, nil
	}
	return nil, exit.Badf("%s", suggest.Among("format", format, Formats()))
}

// SavePage writes the HTML report into the run's folder.
func (r Run) SavePage() error {
	return saveFile(filepath.Join(r.Dir, pageName), func(out io.Writer) error { return writeHTML(out, r) })
}

// replay streams the run's history to the function that begin returns for its header.
func (r Run) replay(begin func(history.Header) func(event.Event)) error {
	file, err := history.Open(r.Dir)
	if err != nil {
		return err
	}
	defer file.Close()
	reader, err := history.NewReader(file)
	if err != nil {
		return err
	}
	return event.Each(reader, begin(reader.Header))
}

// writeJSON also escapes the control and format characters that JSON allows bare, since the output may go to a terminal.
func writeJSON(out io.Writer, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	var escaped []byte
	for _, r := range string(data) {
		if r == '\n' || unicode.IsGraphic(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	_, err = out.Write(append(escaped, '\n'))
	return err
}
