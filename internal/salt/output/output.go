// Package output prints values in the formats of Salt's --out flag.
package output

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
)

// Options holds the user's choices. The zero value prints as Salt does into a pipe.
type Options struct {
	// Format is --out. When empty, the format that the return asks for is used.
	Format string
	// Indent is --out-indent, for JSON. Nil means 4, and a negative number one line.
	Indent *int
	// Color turns on ANSI colours.
	Color bool
	// StateOutput is --state-output. Empty means "full".
	StateOutput string
	// HideClean leaves out states that succeeded without changes (--state-verbose=False).
	HideClean bool
}

// Formats lists the values that Options.Format may take.
func Formats() []string {
	return []string{"highstate", "json", "key", "nested", "quiet", "raw", "text", "txt", "yaml"}
}

func stateOutputs() []string {
	return []string{"full", "terse", "mixed", "changes", "full_id", "terse_id", "mixed_id", "changes_id"}
}

// Validate reports a choice that is not supported. Call it before doing any work.
func (o Options) Validate() error {
	if o.Format != "" && !slices.Contains(Formats(), o.Format) {
		return fmt.Errorf("unknown output format %q: use one of %s", o.Format, strings.Join(Formats(), ", "))
	}
	if o.StateOutput != "" && !slices.Contains(stateOutputs(), o.StateOutput) {
		return fmt.Errorf("unknown state output %q: use one of %s", o.StateOutput, strings.Join(stateOutputs(), ", "))
	}
	if o.Indent != nil && *o.Indent > maxIndent {
		return fmt.Errorf("an indent of %d is too wide: the limit is %d", *o.Indent, maxIndent)
	}
	return nil
}

// Print writes data, usually {minion id: return}, followed by a newline. hint is
// the return's own "out" field, such as "highstate" or "key", or empty. A retcode
// other than 0 turns nested keys red.
func (o Options) Print(w io.Writer, data any, hint string, retcode int) error {
	if err := o.Validate(); err != nil {
		return err
	}
	text := strings.TrimRightFunc(o.format(value.From(data), hint, retcode), unicode.IsSpace)
	if text == "" {
		return nil
	}
	_, err := io.WriteString(w, text+"\n")
	return err
}

func (o Options) format(data any, hint string, retcode int) string {
	format := o.Format
	if format == "" {
		format = hint
	}
	colors := palette(o.Color)
	switch format {
	case "json":
		return formatJSON(data, o.Indent)
	case "yaml":
		return saltyaml.Style{SortKeys: true}.Dump(data)
	case "txt", "text":
		return formatText(data)
	case "raw":
		return value.Str(data)
	case "quiet":
		return ""
	case "key":
		if text, ok := formatKeys(data, colors); ok {
			return text
		}
	case "highstate":
		if text, ok := formatHighstate(data, o); ok {
			return text
		}
	}
	return formatNested(data, 0, colors, retcode != 0)
}

func formatText(data any) string {
	hosts, ok := data.(*value.Map)
	if !ok {
		return value.Str(data)
	}
	var out strings.Builder
	for host, v := range hosts.Named() {
		for _, line := range value.SplitLines(value.Str(v)) {
			out.WriteString(host + ": " + line + "\n")
		}
	}
	return out.String()
}
