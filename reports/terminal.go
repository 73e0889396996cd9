package reports

import (
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"brine/internal/safetext"
	"brine/sim/result"
)

// terminalOf returns the descriptor of out, if that is a terminal that understands escapes.
func terminalOf(out io.Writer) (descriptor int, ok bool) {
	file, ok := out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// ink colours text, or leaves it alone if false.
type ink bool

// The parameters of the escapes that set a style.
const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
)

func inkFor(out io.Writer) ink {
	_, ok := terminalOf(out)
	return ink(ok && os.Getenv("NO_COLOR") == "")
}

func (i ink) paint(style, text string) string {
	if !i || style == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func verdictStyle(verdict result.Verdict) string {
	switch verdict {
	case result.Pass:
		return green
	case result.Fail:
		return red
	}
	return yellow
}

// aligned lays a table out in columns of printable text.
func (t table) aligned() []string {
	var widths []int
	for _, row := range t.Rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(safetext.Line(cell)))
		}
	}
	lines := make([]string, len(t.Rows))
	for n, row := range t.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cell = safetext.Line(cell)
			padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell))
			if cells[i] = padding + cell; i < t.Labels {
				cells[i] = cell + padding
			}
		}
		lines[n] = strings.TrimRight(strings.Join(cells, "  "), " ")
	}
	return lines
}

// screen collects lines for a terminal. Every method makes its text printable.
type screen struct {
	text strings.Builder
	ink  ink
}

// line writes text, with each of its own lines at the indent.
func (s *screen) line(indent int, style, text string) {
	for _, line := range safetext.Lines(text) {
		s.text.WriteString(strings.Repeat(" ", indent) + s.ink.paint(style, line) + "\n")
	}
}

// labelled writes one line, of which only the label has the style.
func (s *screen) labelled(indent int, style, label, text string) {
	s.text.WriteString(strings.Repeat(" ", indent) + s.ink.paint(style, safetext.Line(label)) + "  " + safetext.Line(text) + "\n")
}

func (s *screen) heading(title string) {
	s.text.WriteString("\n")
	s.line(0, bold, title)
}

func (s *screen) table(indent int, t table) {
	style := faint
	for _, line := range t.aligned() {
		s.line(indent, style, line)
		style = ""
	}
}

func (s *screen) writeTo(out io.Writer) error {
	_, err := io.WriteString(out, s.text.String())
	return err
}
