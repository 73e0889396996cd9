package check

import (
	"cmp"
	"slices"
	"time"

	"brine/sim/history"
)

// leeway is what a daemon gets to act in once its timer has run out, beyond brine's own stalls.
const leeway = 5 * time.Second

// deadline is the moment until which a correct daemon may take. To stop waiting before then proves nothing.
type deadline struct {
	at time.Duration
	reason
	// open is set if it moves on for as long as a job is seen to run.
	open bool
}

// reason says what takes the time, and which options govern it.
type reason struct{ what, options string }

var (
	jobRuns       = reason{what: "a job may still be running"}
	onItsWay      = reason{what: "a message may still be on its way"}
	peersBehind   = reason{what: "the cluster's peers are still passing on old jobs"}
	ownLimit      = reason{what: "the check's own limit has not passed"}
	callerWaits   = reason{"a caller may still be waiting for minions", "the workload's timeout and gather_job_timeout"}
	callerResends = reason{"a caller may still be trying to publish", "publish_timeout"}
	signInWaits   = reason{"a minion may still be waiting on a sign-in", "auth_timeout, auth_tries and acceptance_wait_time"}
	returnWaits   = reason{"a minion may still be trying to send a return", "return_retry_timer_max and return_retry_tries"}
	requestWaits  = reason{"a minion may still be waiting on a request", "request_channel_timeout and request_channel_tries"}
	reconnecting  = reason{"a minion may still be reconnecting", "recon_max and acceptance_wait_time"}
	linkSeemsUp   = reason{"a minion may not yet have noticed a dead connection", "tcp_keepalive_idle, tcp_keepalive_intvl and tcp_keepalive_cnt"}
)

// advice says what to change.
func (r reason) advice(raise string) string {
	if r.options == "" {
		return raise
	}
	return raise + ", or lower " + r.options
}

// Wait is one of the times in which a run waits for its target.
type Wait string

// The waits. The first two have the name of the setting that gives their length.
const (
	Drain Wait = "drain"
	Probe Wait = "within"
	Rest  Wait = "rest"
)

// watch is a wait as it went.
type watch struct {
	span
	wait Wait
}

// Overtime is a check's wish that a wait go on.
type Overtime struct {
	Until time.Duration
	Why   string
}

// Overtime ends a pass over the history of a run that is still going. It says until when a wait should go on so that
// checks can decide. That is never past horizon, and 0 if to wait would settle nothing.
func (p *Panel) Overtime(wait Wait, now, horizon time.Duration) (longest Overtime) {
	p.facts.last, p.facts.horizon = max(p.facts.last, now), horizon
	p.Finish()
	for _, found := range p.findings {
		if wish := found.wishes[wait]; wish.Until > longest.Until && (found.Violations == 0 || wait == Rest) {
			longest = wish
		}
	}
	return longest
}

// going reports whether the run has yet to end.
func (f *facts) going() bool { return f.horizon > 0 }

// drainUntil is the drain, as far as a moment.
func (f *facts) drainUntil(end time.Duration) watch {
	return watch{span{f.phases[history.PhaseDrain], end}, Drain}
}

// pending returns the deadlines that a watch has not outlasted, the latest last.
func (f *facts) pending(w watch, all []deadline) []deadline {
	left := slices.DeleteFunc(slices.Clone(all), func(d deadline) bool { return f.net(span{d.at, w.to}) >= leeway })
	slices.SortStableFunc(left, func(a, b deadline) int { return cmp.Compare(a.at, b.at) })
	return left
}

// wish asks a run that is still going to wait for those of the pending deadlines that are within reach.
func (f *facts) wish(found *finding, w watch, pending []deadline) {
	until := func(d deadline) time.Duration { return w.to + leeway - f.net(span{d.at, w.to}) }
	outOfReach := slices.ContainsFunc(pending, func(d deadline) bool { return until(d) > f.horizon })
	for _, d := range pending {
		// A job that is held up beyond reach will be seen to run all the while.
		if until(d) <= f.horizon && (!d.open || !outOfReach) {
			found.wish(w.wait, Overtime{until(d), d.what})
		}
	}
}

// tooSoon reports whether a watch ended before one of the deadlines, and if so leaves the matter undecided.
func (f *facts) tooSoon(found *finding, w watch, all []deadline) bool {
	pending := f.pending(w, all)
	if len(pending) == 0 {
		return false
	}
	f.wish(found, w, pending)
	latest := pending[len(pending)-1]
	found.doubt(latest.what + ": " + latest.advice("raise "+string(w.wait)))
	if !latest.open {
		found.needs(w.wait, latest.at+leeway-w.from)
	}
	return true
}

func (f *finding) wish(wait Wait, wish Overtime) {
	if f.wishes == nil {
		f.wishes = map[Wait]Overtime{}
	}
	if wish.Until > f.wishes[wait].Until {
		f.wishes[wait] = wish
	}
}

// needs notes how long a wait would have had to be.
func (f *finding) needs(wait Wait, length time.Duration) {
	f.shortWait, f.enough = wait, max(f.enough, wholeSeconds(length))
}

func wholeSeconds(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }
