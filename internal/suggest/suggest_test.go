package suggest

import "testing"

func TestNearest(t *testing.T) {
	known := []string{"at", "for", "rate", "kind", "name", "no-starvation", "no-lost-return", "round-robin-dispatch"}
	for typed, want := range map[string]string{"rat": "rate", "knid": "kind", "fro": "for", "NAME": "name", "no-starvaton": "no-starvation", "round": "round-robin-dispatch"} {
		if got := Nearest(typed, known); got != want {
			t.Errorf("%s: got %s, want %s", typed, got, want)
		}
	}
}
