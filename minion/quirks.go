package minion

import (
	"fmt"
	"io"
	"strings"

	"brine/minion/internal/core"
)

// Quirk is the mechanism behind a known bug of Salt's minion, which can be swapped in by name.
type Quirk struct {
	Name, Summary string
}

// Quirks lists the minion's quirks.
func Quirks() []Quirk {
	return []Quirk{
		{"proc-file-race", "Writes proc files in place and decodes them all to admit a job under process_count_max: a half-written one loses that job"},
		{"escaping-job-error", "Imitates only the symptom: if a scheduled job meets a torn proc file while stderr is broken, the minion spins in a plain loop and answers nothing"},
		{"failback-to-dead-master", "Fails back to the first master without a look at it, and then tries no other"},
		{"sign-in-on-every-request", "Keeps no credentials between requests, so that each one costs the master a sign-in"},
	}
}

// parseQuirks takes a nil stderr for simulated minions, which have neither that nor proc files.
func parseQuirks(names []string, stderr io.Writer) (quirks core.Quirks, err error) {
	for _, name := range names {
		switch name {
		case "proc-file-race":
			quirks.ProcFileRace = true
		case "escaping-job-error":
			quirks.EscapingJobError = stderr
		case "failback-to-dead-master":
			quirks.FailbackToDeadMaster = true
		case "sign-in-on-every-request":
			quirks.SignInOnEveryRequest = true
		default:
			var known []string
			for _, quirk := range Quirks() {
				known = append(known, quirk.Name)
			}
			return quirks, fmt.Errorf("the minion has no quirk %q; it has %s", name, strings.Join(known, ", "))
		}
	}
	return quirks, nil
}
