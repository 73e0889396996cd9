package client

import (
	"strings"
	"sync"
	"time"
)

// JIDs makes job ids in Salt's form, each above the last even if the clock stalls
// or steps back. The zero value is ready, and safe for concurrent use.
type JIDs struct {
	mu   sync.Mutex
	last int64 // microseconds
}

// Next returns a new job id.
func (j *JIDs) Next() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.last = max(j.last+1, time.Now().UnixMicro())
	return strings.Replace(time.UnixMicro(j.last).UTC().Format("20060102150405.000000"), ".", "", 1)
}

// ResendWithoutJID names the quirk by which a client that resends leaves the jid to the master, as Salt's does.
const ResendWithoutJID = "resend-without-jid"
