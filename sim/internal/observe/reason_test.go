package observe

import (
	"strings"
	"testing"
	"unicode/utf8"

	"brine/internal/event"
	"brine/internal/py/value"
)

func TestTheReasonOfAFailureIsItsGistOnOneShortLine(t *testing.T) {
	state := func(turn int64, result bool, comment string) *value.Map {
		return value.NewMap("__run_num__", turn, "result", result, "comment", comment)
	}
	for want, returned := range map[string]any{
		"'test.nosuch' is not available.": "'test.nosuch' is not available.\n",
		"é KeyError: 'port'":              "Traceback:\n" + strings.Repeat("é", 1<<20) + "\nKeyError: 'port'",
		"No SLS a; No SLS b":              []any{"No SLS a", "No SLS b"},
		"pkg: no such package":            value.NewMap("file", state(0, true, "fine"), "service", state(2, false, "a requisite failed"), "pkg", state(1, false, "no such package")),
		"False":                           false,
		"the return code 3":               nil,
	} {
		got := Reason(event.Recorder{}, returned, 3)
		if !strings.HasSuffix(got, want) || len(got) > maxReason || !utf8.ValidString(got) {
			t.Errorf("got %q, which should end in %q", got, want)
		}
	}
}
