package saltyaml_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "name: é\nlines: |\n  a\n  b\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	saved := map[string]string{"CRLF": windows, "BOM": "\ufeff" + clean, "markers": "---\n" + clean + "...\n"}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		for _, mark := range []unicode.BOMPolicy{unicode.UseBOM, unicode.IgnoreBOM} {
			saved[fmt.Sprint("UTF-16 ", order, mark)], _ = unicode.UTF16(order, mark).NewEncoder().String(windows)
		}
	}
	for name, text := range saved {
		got, err := saltyaml.Load(name, []byte(text))
		if err != nil || !value.Equal(got, value.NewMap("name", "é", "lines", "a\nb\n")) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func aliasBomb(first, form string) string {
	text := "a0: &a0 " + first + "\n"
	for i := 1; i < 40; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d "+form+"\n", i, i-1)
	}
	return text
}

func TestErrorsNameFileLineAndCause(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"a: 1\nb: 2\na: 3", "f:3: found conflicting ID 'a'; remove"},
		{"a: b: c", "f:1: mapping values are not allowed"},
		{"a: 1\nb: c: d", "f:2: mapping values are not allowed"},
		{"a:\n\tb: 1", "f:2: found character that cannot start any token; indent with spaces"},
		{"x: 1\na:\n    b: 1\n  c: 2", "f:4: did not find expected key"},
		{"x: 1\ny:\n  a:\n      b: 1\n    c: 2\nz: 1", "f:5: did not find expected key; line this up"},
		{"a: 1\nb: *web\nc: 1", "f:2: unknown anchor 'web' referenced; quote text that starts with *"},
		{"a: 1\nb: \x1b\nc: 1", "f:2: control characters are not allowed; remove"},
		{"a: 1\nb: \"C:\\salt\"", "f:2: found unknown escape character; write"},
		{"a: 1\n---\nb: 2", "f:2: expected a single document"},
		{"a: 1\nb: caf\xe9", "f:2: not valid UTF-8"},
		{"a: 1\nb: {{ x }}", "f:2: found unacceptable key"},
		{"a: !!set {x}", "f:1: the tag !!set is not supported"},
		{"%YAML 1.2\n---\na: 1", "f:1: found incompatible YAML document; remove"},
		{"a: 1\nb: \"it\\'s\"", "f:2: found unknown escape character"},
		{"a: 1\nb: [c:, d]", "f:2: found unexpected ':'"},
		{"a: &a [*a]", "an alias refers to itself"},
		{"a: &a {<<: *a}", "an alias refers to itself"},
		{strings.Repeat("[", 300) + strings.Repeat("]", 300), "nested deeper than 200"},
		{strings.Repeat("[", 100_000), "exceeded max depth"},
		{aliasBomb("[x]", "[*a%[2]d, *a%[2]d]"), "once aliases are expanded"},
		{aliasBomb("{}", "{<<: [*a%[2]d, *a%[2]d]}"), "once aliases are expanded"},
		{aliasBomb(strings.Repeat("x", 1<<16), "[*a%[2]d, *a%[2]d]"), "once aliases are expanded"},
		{"[" + strings.Repeat("1,", saltyaml.MaxValues+1) + "]", "f: more than 1000000 values"},
		{strings.Repeat("x", saltyaml.MaxBytes+1), "f: larger than the limit of 16 MiB"},
	} {
		if _, err := saltyaml.Load("f", []byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestJobIDStaysExact(t *testing.T) {
	if got := saltyaml.Yamlify("20260101000000123456"); got != "20260101000000123456" {
		t.Errorf("got %#v", got)
	}
}

func TestKeywordsTravelInAMarkedMap(t *testing.T) {
	args, kwargs := saltyaml.ParseArgs([]any{"1", "raw=1", value.NewMap(saltyaml.KwargMarker, true, "b", "2"), value.NewMap("c", 3)}, "raw")
	args, kwargs = saltyaml.SplitArgs(saltyaml.JoinArgs(args, kwargs))
	if got := value.Repr([]any{args, kwargs}); got != "[[1, {'c': 3}], {'raw': '1', 'b': '2'}]" {
		t.Error(got)
	}
}

func FuzzDumpReadsBack(f *testing.F) {
	for _, text := range salttest.Corpus(f, "testdata/documents.txt") {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		saltyaml.ParseArgs([]string{string(data)})
		loaded, err := saltyaml.Load("", data)
		if err != nil {
			return
		}
		for _, flow := range flows {
			dumped := saltyaml.Style{Flow: flow}.Dump(loaded)
			if again, err := saltyaml.Parse("", dumped); err != nil || value.Repr(again) != value.Repr(loaded) {
				t.Fatalf("%v was dumped as %q, which reads as %v, %v", loaded, dumped, again, err)
			}
		}
	})
}
