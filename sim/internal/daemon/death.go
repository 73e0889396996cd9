package daemon

import (
	"regexp"
	"strings"

	"brine/sim/history"
)

// tailLines of a log hold the end of a traceback, and what the daemon said as it went.
const tailLines = 25

// Death is an end that nobody asked for.
type Death struct {
	Daemon string
	Role   history.Role
	// Child names the kind of process, such as "MWorker", if the daemon itself lives on.
	Child  string
	Reason string
}

var (
	// Python writes the first of these above the traceback of a child process, and Salt logs the second.
	childCrashed = regexp.MustCompile(`(?m)^Process (\pL+).*:$|multiprocessing process '(\pL+)`)
	// sideProcess is a child without which requests and jobs still go through.
	sideProcess = regexp.MustCompile(`(?i)maintenance|fileserver|reactor|engine|event(return|monitor)|cache|batch|schedule|discovery`)
)

// reportChildren tells of the crashes in an entry of the log. Salt replaces such children, and says so only below the level of warnings.
func (d *Daemon) reportChildren(entry string) {
	for _, found := range childCrashed.FindAllStringSubmatch(entry, -1) {
		if child := found[1] + found[2]; !sideProcess.MatchString(child) {
			lines := strings.Split(entry, "\n")
			d.OnDeath(Death{Daemon: d.Name, Role: d.Role, Child: child, Reason: d.Log + " has:\n" + strings.Join(lines[max(0, len(lines)-tailLines):], "\n")})
		}
	}
}
