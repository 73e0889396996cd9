package record

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// stateOverhead is the size of a simulated state run's return, with one file, before the drawn size is added.
const stateOverhead = 330

// maxAudiences is how many workloads one function gets, before they all go to the whole fleet.
const maxAudiences = 16

// standInTree gives a highstate something to apply, until the user's own top file takes its place.
const standInTree = "files:\n  top.sls: \"base: {'*': [recorded]}\"\n  recorded.sls: \"recorded: test.nop\"\n"

// draft is the workloads so far.
type draft struct {
	strings.Builder
	duration time.Duration
	// uses counts the workloads by name.
	uses map[string]int
	// publishes is set once any is a job that the master sends.
	publishes bool
}

func (d *draft) add(name, keys string, times []time.Duration) {
	if len(times) == 0 {
		return
	}
	plain := strings.ToLower(strings.ReplaceAll(name, "_", "-"))
	if d.uses[plain]++; d.uses[plain] > 1 {
		name += fmt.Sprint("--", d.uses[plain])
	}
	slices.Sort(times)
	paced, end := pace(times)
	d.duration = max(d.duration, end)
	fmt.Fprintf(d, "  - {name: %s, %s, %s}\n", name, keys, paced)
}

func (t *traffic) scenario() []byte {
	var behaviours strings.Builder
	var patience time.Duration
	workloads, shaped := &draft{uses: map[string]int{}}, map[string]bool{}
	// The commonest of those that call the same function gives it its behaviour.
	for _, f := range slices.SortedStableFunc(slices.Values(t.functions), func(a, b *function) int { return b.returns - a.returns }) {
		if !shaped[f.standIn()] {
			behaviours.WriteString(f.behaviour())
		}
		shaped[f.standIn()] = true
	}
	for _, f := range t.functions {
		// A drawn time can be ten times the p99, and must not look like a lost return.
		timeout := min(time.Duration(30+10*f.times.most)*time.Second, 24*time.Hour)
		patience = max(patience, timeout)
		t.addJobs(workloads, f, fmt.Sprintf("%s, timeout: %v", f.call(), timeout))
	}
	workloads.add("pillar-refreshes", t.to(t.everyGroup(), "kind: pillar"), t.since(slices.Concat(slices.Collect(maps.Values(t.renders))...)))
	if mine := t.mine; len(mine.times) > 0 {
		workloads.add("mine-updates", t.to(t.everyGroup(), "kind: mine, send_only: true, size: "+inBytes(min(mine.sizes.sum/mine.sizes.count, 32<<20))), t.since(mine.times))
	}
	var text strings.Builder
	fmt.Fprintf(&text, "name: recorded\nsummary: A load like the %d jobs that brine record heard.\n", t.jobs)
	fmt.Fprintf(&text, "duration: %v\ndrain: %v\nminions:\n", min(workloads.duration, 720*time.Hour), patience)
	t.writeGroups(&text, behaviours.String())
	if shaped["state.highstate"] {
		text.WriteString(standInTree)
	}
	checks := "unique-jid, intact, no-lost-return, return-once"
	if !workloads.publishes {
		checks = "{latency: {max: " + patience.String() + "}}"
	}
	text.WriteString("workloads:\n" + workloads.String() + "checks: [" + checks + "]\n")
	return []byte(text.String())
}

// since counts from the first job. What came before that starts with it.
func (t *traffic) since(moments []time.Time) (times []time.Duration) {
	for _, at := range moments {
		times = append(times, max(at.Sub(t.began), 0))
	}
	return times
}

// to adds the groups to a workload's keys, if there is a choice.
func (t *traffic) to(groups, keys string) string {
	if len(t.groups) == 1 {
		return keys
	}
	return keys + ", minions: [" + groups + "]"
}

func (t *traffic) addJobs(workloads *draft, f *function, keys string) {
	var order []audience
	jobs := map[audience][]job{}
	for _, j := range f.jobs {
		if jobs[j.audience] == nil && len(order) >= maxAudiences {
			j.groups = t.everyGroup()
		}
		if jobs[j.audience] == nil {
			order = append(order, j.audience)
		}
		jobs[j.audience] = append(jobs[j.audience], j)
	}
	for _, a := range order {
		if a.unasked {
			all, _ := split(jobs[a], t.began, 1)
			workloads.add(f.name+"-scheduled", t.to(a.groups, keys+", via: schedule"), all)
			continue
		}
		toAll, toOne := split(jobs[a], t.began, t.sizeOfGroups(a.groups))
		workloads.add(f.name, t.to(a.groups, keys), toAll)
		workloads.add(f.name+"-single", t.to(a.groups, keys+", spread: true"), toOne)
		workloads.publishes = true
	}
}

func (f *function) appliesStates() bool { return f.name == stateRun || f.name == highstate }

// standIn is the function that the scenario calls. Most real ones would need the arguments, which are not kept.
func (f *function) standIn() string {
	switch f.name {
	case stateRun:
		return "state.apply"
	case highstate:
		return "state.highstate"
	}
	return cmp.Or(f.function, "recorded."+strings.ReplaceAll(f.name, "-", "_"))
}

func (f *function) call() string {
	switch {
	case f.name == ping:
		return "kind: job, function: test.ping"
	case f.name == highstate:
		return "kind: job, function: state.highstate, kwargs: {queue: true}"
	case f.sls != "":
		return fmt.Sprintf("kind: state, sls: %q, queue: true", f.sls)
	case f.name == stateRun:
		return "kind: state, files: 1, queue: true"
	}
	return "kind: job, function: " + f.standIn()
}

func (f *function) behaviour() string {
	if f.name == ping {
		return ""
	}
	var keys []string
	if f.times.count > 0 {
		keys = append(keys, "time: "+f.times.distribution(0, inSeconds))
	}
	if f.sizes.count > 0 {
		overhead := 0.0
		if f.appliesStates() {
			overhead = stateOverhead
		}
		keys = append(keys, "size: "+f.sizes.distribution(overhead, inBytes))
	}
	if share := float64(f.failed) / float64(max(f.returns, 1)); share >= 0.0001 {
		keys = append(keys, fmt.Sprintf("fail: %.2f%%", 100*share))
	}
	return fmt.Sprintf("      %s: {%s}\n", f.standIn(), strings.Join(keys, ", "))
}

// split makes each job one to the whole fleet or one to a single minion, which is all that a workload
// can do. Jobs to part of the fleet are dealt to both, so that the number of returns stays the same.
func split(jobs []job, began time.Time, fleet int) (toAll, toOne []time.Duration) {
	slices.SortFunc(jobs, func(a, b job) int { return a.at.Compare(b.at) })
	owed := 0
	for _, j := range jobs {
		if owed += j.targets - 1; 2*owed >= fleet-1 {
			owed -= fleet - 1
			toAll = append(toAll, j.at.Sub(began))
		} else {
			toOne = append(toOne, j.at.Sub(began))
		}
	}
	return toAll, toOne
}
