package reports

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"time"

	"brine/internal/event"
	"brine/internal/safetext"
	"brine/sim/history"
)

// writeCSV gives a row for each submission that ended, in the order of ending.
func writeCSV(out io.Writer, run Run) error {
	rows := csv.NewWriter(out)
	// A failed write is kept by the writer, and reported at the end.
	_ = rows.Write([]string{"submission", "workload", "minion", "jid", "due_seconds", "lag_ms", "latency_ms", "outcome", "error"})
	open := inFlight{}
	err := run.replay(func(history.Header) func(event.Event) {
		return func(e event.Event) {
			call := open.observe(e)
			done, ok := e.(*event.Done)
			if !ok {
				return
			}
			lag := ""
			if call.sent != 0 {
				lag = decimal(call.sent-done.Due(), time.Millisecond, 3)
			}
			_ = rows.Write([]string{
				strconv.FormatInt(done.Submission, 10), cell(done.Workload), cell(call.minion), cell(call.jid),
				decimal(done.Due(), time.Second, 6), lag, decimal(done.Latency, time.Millisecond, 3), cell(string(done.Outcome)), cell(done.Error),
			})
		}
	})
	if err != nil {
		return err
	}
	rows.Flush()
	return rows.Error()
}

func decimal(d, unit time.Duration, places int) string {
	return strconv.FormatFloat(float64(d)/float64(unit), 'f', places, 64)
}

// formulaStart matches the start of a formula, also after what another locale's spreadsheet takes for a separator.
var formulaStart = regexp.MustCompile(`(^|;)([\s\pZ"]*[=+\-@＝＋－＠])`)

// cell keeps a spreadsheet from evaluating text, by the apostrophe that spreadsheets use for that.
func cell(text string) string { return formulaStart.ReplaceAllString(safetext.Line(text), "$1'$2") }
