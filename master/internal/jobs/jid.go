package jobs

import (
	"strings"
	"sync"
	"time"
)

const jidLayout = "20060102150405.000000"

// JIDs returns a source of job ids that never repeats one: when the clock has
// not moved on, the next id is a microsecond after the last.
func JIDs(now func() time.Time) func() string {
	var (
		mu   sync.Mutex
		last int64
	)
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		last = max(last+1, now().UnixMicro())
		return FormatJID(time.UnixMicro(last))
	}
}

// FormatJID writes a time as a job id: twenty digits, from year to microsecond, in UTC.
func FormatJID(at time.Time) string {
	return strings.Replace(at.UTC().Format(jidLayout), ".", "", 1)
}

// StartTime returns the time in a job id, which may carry a suffix after "_".
func StartTime(jid string) (time.Time, bool) {
	digits, _, _ := strings.Cut(jid, "_")
	if len(digits) != 20 {
		return time.Time{}, false
	}
	at, err := time.Parse(jidLayout, digits[:14]+"."+digits[14:])
	return at, err == nil
}

// ValidJID reports whether jid can stand in an event's tag without changing its meaning.
func ValidJID(jid string) bool {
	return jid != "" && len(jid) <= 128 && jid[0] != '.' &&
		!strings.ContainsFunc(jid, func(r rune) bool { return r <= ' ' || r > '~' || r == '/' || r == '\\' })
}
