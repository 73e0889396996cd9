package run

import (
	"cmp"
	"strings"
	"time"

	"brine/internal/salt/saltconf"
	"brine/internal/wire/netconn"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/check"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fault"
	"brine/sim/internal/workload"
)

// publishTries is how often Salt's callers send a publish that gets no answer.
const publishTries = 3

// firstToResend is the release from which Salt's minion sends a request again when its timer runs out. Before, it only waits on.
const firstToResend = "3005"

// addTimers gives a layout the timers in force.
func addTimers(layout *history.Layout, scenario *scenarios.Scenario, offer deploy.Offer, learnt time.Duration) {
	callers := offer.Callers
	layout.GatherTimeout, layout.PublishTimeout = callers.Gather, publishTries*max(callers.Publish, callers.Timeout)
	for i, group := range scenario.Minions {
		layout.Groups[i].Timers = minionTimers(group, scenario.Master.Count, offer)
	}
	for i, w := range scenario.Workloads {
		described, timing := &layout.Workloads[i], timingOf(scenario, w, learnt)
		described.Timeout, described.RunTime, described.MakesRequests = timing.Timeout, timing.RunTime, timing.MakesRequests
		if timing.Via == "cli" || timing.Via == "runner" || timing.Via == "api" {
			described.Timeout = cmp.Or(w.Timeout, callers.Timeout)
		}
	}
}

func timingOf(scenario *scenarios.Scenario, w scenarios.Workload, learnt time.Duration) workload.Timing {
	return workload.TimingOf(w, scenario.Groups(w.Minions), check.NeedsOf(scenario.Checks).Patience, learnt)
}

// minionTimers errs on the long side. It leaves mistakes in the options to the minion.
func minionTimers(group scenarios.Group, masters int, offer deploy.Offer) history.Timers {
	config := saltconf.FromMap(saltconf.Minion, "", group.Config)
	seconds := func(name string, usual int) time.Duration {
		return config.Seconds(name, time.Duration(usual)*time.Second)
	}
	tries := func(name string, usual int) int { return max(config.Int(name, usual), 1) }
	likeSalt := offer.SaltMinions || (!group.Real() && !offer.Resilient)

	signIn := seconds("auth_timeout", 5)
	if likeSalt && strings.HasPrefix(offer.MinionRelease, "2016") {
		signIn = seconds("auth_timeout", 60)
	}
	pause := max(seconds("acceptance_wait_time", 10), seconds("acceptance_wait_time_max", 0))
	redial := config.Duration("recon_default", time.Millisecond, time.Second) + config.Duration("recon_max", time.Millisecond, 10*time.Second)
	redial = max(redial, seconds("tcp_reconnect_backoff", 1))
	timers := history.Timers{
		SignIn:    signIn*time.Duration(tries("auth_tries", 7)) + max(pause, redial),
		Return:    max(max(seconds("return_retry_timer", 5), seconds("return_retry_timer_max", 10))*time.Duration(tries("return_retry_tries", 3)), redial),
		Request:   seconds("request_channel_timeout", 60),
		Reconnect: redial + pause + seconds("random_startup_delay", 0),
	}
	switch {
	case !likeSalt:
		timers.Request *= time.Duration(tries("request_channel_tries", 3))
	case offer.MinionRelease < firstToResend:
		timers.Request *= time.Duration(tries("request_channel_tries", 3) + 1)
	}
	if config.String("master_type", "") == "failover" {
		// Two alive checks may have to fail before it goes round the masters.
		timers.Reconnect = max(timers.Reconnect, 2*(seconds("master_alive_interval", 0)+signIn)+time.Duration(masters-1)*signIn+pause)
	}
	own := netconn.KeepAlive()
	if timers.KeepAlive = own.Idle + time.Duration(own.Count)*own.Interval; likeSalt {
		// What is not above 0 stands for Linux's default.
		given := func(name string, salt, linux int) int {
			return cmp.Or(max(config.Int(name, salt), 0), linux)
		}
		timers.KeepAlive = time.Duration(given("tcp_keepalive_idle", 300, 7200)+given("tcp_keepalive_intvl", 0, 75)*given("tcp_keepalive_cnt", 0, 9)) * time.Second
	}
	return timers
}

// Foresee warns of what can outlast a scenario's waits on the built-in master and minion.
func Foresee(scenario *scenarios.Scenario) []string {
	var layout history.Layout
	for _, group := range scenario.Minions {
		layout.Groups = append(layout.Groups, history.Group{Name: group.Name})
	}
	for _, w := range scenario.Workloads {
		via := timingOf(scenario, w, 0).Via
		layout.Workloads = append(layout.Workloads, history.Workload{Group: string(w.Minions), Publishes: via != "", Via: via})
	}
	addTimers(&layout, scenario, deploy.Offer{Resilient: true, Callers: deploy.CallerTimersOf(scenario.Master.Config)}, 0)
	// Of the faults that do the same, the last one matters.
	ends := map[check.Loss]time.Duration{}
	var losses []check.Loss
	for _, f := range scenario.Faults {
		if group, request, crash, destroys := fault.Destroys(f); destroys {
			loss := check.Loss{Group: string(group), Request: request, Crash: crash}
			if ends[loss] == 0 {
				losses = append(losses, loss)
			}
			ends[loss] = max(ends[loss], f.At+f.For)
		}
	}
	for i, loss := range losses {
		losses[i].Until = ends[loss]
	}
	return check.Foresee(scenario, layout, losses)
}
