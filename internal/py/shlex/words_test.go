package shlex_test

import (
	"slices"
	"testing"

	"brine/internal/py/shlex"
)

func TestWords(t *testing.T) {
	for line, want := range map[string][]string{
		` a  'b c'"d" `:    {"a", "b cd"},
		`'' #x $y`:         {"", "#x", "$y"},
		`a\ b "\"\n" '\n'`: {"a b", `"\n`, `\n`},
		`"open`:            nil,
		`end\`:             nil,
	} {
		if got, err := shlex.Words(line); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
}

func FuzzWords(f *testing.F) {
	f.Add(`it's "a" \ word`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = shlex.Words(text)
		if got, err := shlex.Words(shlex.Quote(text)); err != nil || !slices.Equal(got, []string{text}) {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	})
}
