package observe

import (
	"cmp"
	"strings"

	"brine/internal/event"
	"brine/internal/py/value"
)

// maxReason bounds, in bytes, what the history keeps of each failed return.
const maxReason = 300

// Reason says in one short line why a job failed, without what the recorder keeps secret.
func Reason(recorder event.Recorder, returned, retcode any) string {
	text := strings.TrimSpace(recorder.Redact(explain(returned)))
	if text == "" {
		return "nothing, with the return code " + value.Str(retcode)
	}
	if len(text) > maxReason {
		// A traceback has its cause at the end, and most other errors at the start.
		const gap = " … "
		half := (maxReason - len(gap)) / 2
		text = strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
	}
	return strings.Join(strings.Fields(text), " ")
}

// explain knows the forms of a state run's failure: a list of errors if it did not compile, and else a result for each state.
func explain(returned any) string {
	switch returned := returned.(type) {
	case nil:
		return ""
	case []any:
		lines := make([]string, len(returned))
		for i, line := range returned {
			lines[i] = value.Str(line)
		}
		return strings.Join(lines, "; ")
	case *value.Map:
		if name, state := firstFailedState(returned); state != nil {
			return cmp.Or(state.Text("__id__"), name) + ": " + explain(state.Get("comment"))
		}
	}
	return value.Str(returned)
}

// firstFailedState goes by the order of the run, since later states often fail only for want of that one.
func firstFailedState(states *value.Map) (name string, first *value.Map) {
	turn := func(state *value.Map) int64 {
		number, _ := state.Int("__run_num__")
		return number
	}
	for key := range states.Named() {
		if state := states.Map(key); state.Get("result") == false && (first == nil || turn(state) < turn(first)) {
			name, first = key, state
		}
	}
	return name, first
}
