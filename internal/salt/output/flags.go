package output

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"
)

// Flags are the output flags that Salt's commands share.
type Flags struct {
	format, stateOutput               string
	indent                            int
	noColor, forceColor, stateVerbose bool
}

// AddFlags declares --out, --out-indent, --no-color, --force-color,
// --state-output and --state-verbose on set.
func AddFlags(set *pflag.FlagSet) *Flags {
	f := &Flags{}
	set.StringVar(&f.format, "out", "", "output format: "+strings.Join(Formats(), ", "))
	set.StringVar(&f.format, "output", "", "the same as --out")
	set.Lookup("output").Hidden = true
	set.IntVar(&f.indent, "out-indent", 4, "spaces by which JSON is indented; negative prints one line")
	set.BoolVar(&f.noColor, "no-color", false, "never colour the output")
	set.BoolVar(&f.forceColor, "force-color", false, "colour the output even in a pipe")
	set.StringVar(&f.stateOutput, "state-output", "full", "detail of state results: "+strings.Join(stateOutputs(), ", "))
	set.BoolVar(&f.stateVerbose, "state-verbose", true, "also show states that succeeded without changes")
	return f
}

// Options returns the parsed choices for printing to w, or what is wrong with them.
func (f *Flags) Options(w io.Writer) (Options, error) {
	file, isFile := w.(*os.File)
	options := Options{
		Format:      f.format,
		Indent:      &f.indent,
		Color:       f.forceColor || !f.noColor && isFile && term.IsTerminal(int(file.Fd())),
		StateOutput: f.stateOutput,
		HideClean:   !f.stateVerbose,
	}
	return options, options.Validate()
}
