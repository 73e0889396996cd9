package client

import (
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
)

// NoMinionsMessage is how Salt words ErrNoMinions.
const NoMinionsMessage = "No minions matched the target. No command was sent, no jid was assigned."

const noReturnPrefix = "Minion did not return. ["

// Return is one minion's result.
type Return struct {
	Minion  string
	JID     string
	Value   any
	Retcode int
	// Out names the output format that the function asks for, if any.
	Out string
	// Trimmed says that the master dropped a large value from the event.
	Trimmed bool
	// Data is the whole event, with the job's metadata. It is nil if there was no return.
	Data *value.Map
}

func returnOf(event bus.Event, jid string) Return {
	retcode, _ := event.Data.Int("retcode")
	for _, part := range event.Data.Map("retcode").All() { // One for each function of a compound job.
		code, _ := part.(int64)
		retcode = max(retcode, code)
	}
	return Return{
		Minion: event.Data.Text("id"), JID: jid, Value: event.Data.Get("return"), Retcode: int(retcode),
		Out: event.Data.Text("out"), Trimmed: event.Trimmed, Data: event.Data,
	}
}

// Full is the return as Salt gives it for full_return.
func (r Return) Full() *value.Map {
	full := value.NewMap("ret", r.Value)
	if r.Out != "" {
		full.Set("out", r.Out)
	}
	full.Set("retcode", r.Retcode)
	if r.Data != nil {
		full.Set("jid", r.JID)
	}
	return full
}

// NoReturn is what Salt shows in place of a silent minion's return.
func NoReturn(minion, jid string) Return {
	return absent(minion, "No response]\nThe minions may not have all finished running and any remaining minions will return "+
		"upon completion. To look up the return data for this job later, run the following command:\n\nsalt-run jobs.lookup_jid "+jid)
}

func absent(minion, why string) Return {
	return Return{Minion: minion, Value: noReturnPrefix + why, Retcode: 1, Out: "no_return"}
}

// IsNoReturn reports whether v is the text that stands in for a return, from Salt or from brine.
func IsNoReturn(v any) bool {
	text, _ := v.(string)
	return strings.HasPrefix(text, noReturnPrefix)
}
