package suggest

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	known := []string{"at", "for", "rate", "kind", "name", "no-starvation", "no-lost-return", "round-robin-dispatch"}
	for typed, want := range map[string]string{"rat": "rate", "knid": "kind", "fro": "for", "NAME": "name", "no-starvaton": "no-starvation", "round": "round-robin-dispatch"} {
		if got := Nearest(typed, known); got != want {
			t.Errorf("%s: got %s, want %s", typed, got, want)
		}
	}
}

func TestWhereNothingIsCloseTheChoicesAreListed(t *testing.T) {
	known := []string{"join", "glob", "job", "no-starvation"}
	for typed, want := range map[string]string{
		"login": "the choices are: glob, job, join, no-starvation", "grain": "the choices are: glob", "": "the choices are: glob",
		"jion": `did you mean "join"?`, "starvation": `did you mean "no-starvation"?`,
	} {
		if got := Unknown("kind", typed, known); !strings.Contains(got, want) {
			t.Errorf("%q: got %s", typed, got)
		}
	}
}
