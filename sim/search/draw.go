package search

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// A theme is one provocation, with the load and the daemons without which it would hit nothing.
// All its text is YAML, in which <a|b> stands for either a or b.
type theme struct {
	name              string
	faults, workloads []string
	// checks come on top of those that always apply.
	checks []string
	// master has keys of the master, and daemon the options of a real minion, the group "real".
	master, daemon string
}

const (
	window      = "at: <1s|2s>, for: <3s|8s>"
	heavyJobs   = "kind: job, minions: web, spread: true, rate: 10/s, for: 5s, size: 256KiB, target: compound"
	fetches     = "kind: file, minions: web, rate: <5|20>/s, size: <1KiB|64KiB>"
	daemonJobs  = "kind: job, minions: real, rate: 1/s, size: <6KiB|12KiB>"
	apiCalls    = "kind: job, minions: web, spread: true, rate: 1/s, for: 5s, timeout: 20s, via: "
	withAPI     = "api: <cherrypy|tornado>"
	prompt      = "no-starvation: {limit: 4s}"
	levelsOff   = "bounded: {growth: 30%}"
	anyRequest  = "request: <return|file|publish>"
	partOfFleet = "minions: web, count: 2"
)

func themes() []theme {
	type list = []string
	callers := list{"honest-answer", "terminates"}
	return []theme{
		{name: "small-requests", workloads: list{fetches}, checks: list{levelsOff, prompt}},
		{name: "large-requests", workloads: list{"kind: <mine|events>, minions: web, rate: 4/s, size: 768KiB"}, checks: list{levelsOff}},
		{name: "slow-pillar", faults: list{"kind: slow-pillar, minions: db, delay: 10s"}, workloads: list{fetches, "kind: pillar, minions: db, burst: 1, at: 1s"}, checks: list{prompt}},
		{name: "slow-worker", faults: list{"kind: slow-worker, count: 1, at: 1s"}, workloads: list{fetches}, checks: list{prompt}},
		{name: "paused-master", faults: list{"kind: slow-worker, at: 1s, for: 8s"}, master: withAPI, workloads: list{apiCalls + "<api|api-async>"}, checks: callers},
		{name: "kill-worker", faults: list{"kind: kill-worker, count: <1|2>, " + window}, workloads: list{fetches}},
		{name: "master-down", faults: list{"kind: master-down, how: <kill|stop|freeze>, " + window}},
		{name: "minion-down", faults: list{"kind: minion-down, how: <kill|stop|freeze>, " + partOfFleet + ", " + window}},
		{name: "rotate-key", faults: list{"kind: rotate-key, " + window}, workloads: list{fetches}, checks: list{"auth-budget"}},
		{name: "long-route", faults: list{"kind: latency, minions: web, delay: <100ms|2s>, jitter: 200ms, " + window}, workloads: list{fetches}},
		{name: "narrow-route", faults: list{"kind: bandwidth, minions: web, per_second: <64KiB|1MiB>, " + window}, workloads: list{fetches}},
		{name: "blackhole", faults: list{"kind: blackhole, minions: web, " + window}},
		{name: "reset", faults: list{"kind: reset, minions: web, " + anyRequest + ", hits: <1|5>"}, workloads: list{fetches}},
		{name: "damage", faults: list{"kind: <drop|truncate>, minions: web, " + anyRequest + ", hits: <1|5>"}, workloads: list{fetches}},
		{name: "duplicate", faults: list{"kind: duplicate, minions: web, probability: <50|100>%"}},
		{name: "late-replies", master: withAPI, workloads: list{apiCalls + "api"}, checks: callers,
			faults: list{"kind: latency, link: api, request: publish, direction: reply, delay: <1s|2s>, hits: 3"}},
		{name: "overdue-replies", master: withAPI, workloads: list{apiCalls + "api-async"}, checks: callers,
			faults: list{"kind: latency, link: api, request: publish, direction: reply, delay: 7s, hits: 2"}},
		{name: "slow-subscriber", faults: list{"kind: slow-reader, of: publishes"}, workloads: list{heavyJobs}, checks: list{prompt}},
		{name: "slow-listener", faults: list{"kind: slow-reader, of: events"}, workloads: list{"kind: events, minions: web, rate: 50/s, size: 16KiB"}},
		{name: "clock", faults: list{"kind: clock, how: <freeze|freeze|back, by: 5s|forward, by: 1h>, " + window}},
		{name: "preempt-job", faults: list{"kind: preempt-job, minions: real"}, daemon: "process_count_max: <10|20>", workloads: list{daemonJobs}},
		{name: "broken-host", faults: list{"kind: broken-stderr, of: minions, minions: real", "kind: torn-proc-file, minions: real, at: 1s"},
			daemon: "schedule: {beat: {function: test.ping, seconds: 1}}"},
		{name: "failover", master: "count: 3",
			daemon: "master_type: failover, master_alive_interval: 2, master_failback: <true|true|false>, master_failback_interval: 2, auth_timeout: 3, retry_dns: 0",
			faults: list{"kind: master-down, masters: [0], permanent: true, at: 1s", "kind: master-down, masters: [1], permanent: true, at: 13s"}},
	}
}

// bystanders are loads that may go on beside any theme's.
func bystanders() []string {
	return []string{
		"kind: job, minions: web, spread: true, rate: <2|10>/s, arrivals: poisson, size: <100B|8KiB>",
		"kind: job, minions: web, burst: <2|5>, every: 4s, target: <glob|list>",
		"kind: job, minions: web, spread: true, rate: 2/s, function: test.sleep, args: [<1|3>]",
		"kind: state, minions: web, spread: true, rate: 1/s, queue: true",
		"kind: pillar, minions: web, rate: 1/s",
		"kind: events, minions: web, rate: <2|20>/s",
		"kind: mine, minions: web, rate: 2/s",
		fetches,
	}
}

// nuisances are faults that may come on top of any theme's.
func nuisances() []string {
	return []string{
		"kind: latency, minions: web, delay: <20ms|200ms>",
		"kind: duplicate, minions: web, request: return, probability: 20%",
		"kind: reset, minions: web, at: <0s|11s>, for: 3s",
		"kind: minion-down, minions: web, count: 1, at: <3s|9s>, for: 2s",
		"kind: <drop|truncate>, minions: web, <request: return|at: 3s|at: 9s>, hits: <1|3>",
		"kind: blackhole, minions: web, at: <3s|9s>, for: 2s",
		"kind: rotate-key, at: <0s|11s>, for: 3s",
		"kind: master-down, how: <kill|stop>, at: <5s|10s>, for: 1s",
	}
}

// mostFaults is how many a scenario may mix.
const mostFaults = 3

// withNuisances adds faults of kinds that are not there yet.
func withNuisances(faults []string, random *rand.Rand) []string {
	all := nuisances()
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	count := len(faults) + random.IntN(mostFaults-len(faults)+1)
	for _, nuisance := range all {
		kind, _, _ := strings.Cut(nuisance, ",")
		if len(faults) < count && !slices.ContainsFunc(faults, func(fault string) bool { return strings.HasPrefix(fault, kind) }) {
			faults = append(faults, nuisance)
		}
	}
	return faults
}

var choice = regexp.MustCompile(`<([^<>]*)>`)

// draw makes scenario number n of a seed. Each theme comes once before any comes again.
func draw(seed int64, n int) (name string, scenario []byte) {
	all := themes()
	order := rand.New(rand.NewPCG(uint64(seed), ^uint64(n/len(all)))).Perm(len(all))
	t := all[order[n%len(all)]]
	random := rand.New(rand.NewPCG(uint64(seed), uint64(n)))
	pick := func(choices []string) string { return choices[random.IntN(len(choices))] }

	count := "<3|10|30>"
	if slices.Contains(t.checks, levelsOff) {
		// A correct master keeps files for each minion that it hears from, so all must be heard early in the load.
		count = "<2|3>"
	}
	groups := []string{"name: web, count: " + count + ", skip_first_pillar: true", "name: db, skip_first_pillar: true"}
	workloads, faults := append(slices.Clone(t.workloads), "kind: job, minions: web, rate: 2/s"), t.faults
	for range random.IntN(3) {
		workloads = append(workloads, pick(bystanders()))
	}
	if len(faults) > 0 {
		faults = withNuisances(faults, random)
	}
	if t.daemon != "" {
		groups = append(groups, "name: real, kind: real, config: {"+t.daemon+"}")
	}
	checks := append([]string{"unique-jid", "run-once", "intact", "no-lost-return", "return-once", "no-stuck-minion"}, t.checks...)
	if slices.ContainsFunc(workloads, func(w string) bool { return strings.HasPrefix(w, "kind: events") }) {
		checks = append(checks, "no-lost-event")
	}

	var text strings.Builder
	fmt.Fprintf(&text, "name: %s\nsummary: Number %d that brine explore drew from seed %d.\nduration: 14s\nmaster:\n", t.name, n+1, seed)
	text.WriteString("  config: {transport: <zeromq|tcp>, worker_threads: <3|5>, timeout: 5, publish_timeout: 5, gather_job_timeout: 5}\n")
	if t.master != "" {
		fmt.Fprintf(&text, "  %s\n", t.master)
	}
	writeList(&text, "minions", "  - {%s}\n", groups)
	writeList(&text, "workloads", "  - {%s}\n", workloads)
	writeList(&text, "faults", "  - {%s}\n", faults)
	writeList(&text, "checks", "  - %s\n", checks)
	return t.name, []byte(choice.ReplaceAllStringFunc(text.String(), func(choices string) string {
		return pick(strings.Split(strings.Trim(choices, "<>"), "|"))
	}))
}

func writeList(text *strings.Builder, key, format string, items []string) {
	if len(items) > 0 {
		text.WriteString(key + ":\n")
	}
	for _, item := range items {
		fmt.Fprintf(text, format, item)
	}
}
