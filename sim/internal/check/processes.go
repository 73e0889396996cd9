package check

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"brine/internal/event"
	"brine/sim/history"
)

// A listing of processes can skip one while another ends, so it takes several to show that one has gone.
const samplingsToMiss = 2

var (
	// taskTitle marks the process of one job, runner or scheduled function.
	taskTitle = regexp.MustCompile(`jid=|_thread_|_proc_function|Schedule\b`)
	// saltTitle is that of one of Salt's own processes, as opposed to a program that one started.
	saltTitle = regexp.MustCompile(`^(salt-(master|api|minion|syndic)\b|[A-Z][a-z]+[A-Z])`)
	arguments = regexp.MustCompile(`\(.*?\)`)
	// ordinal numbers the processes of one kind.
	ordinal = regexp.MustCompile(`(-\w+)?-\d+$`)
)

// unnamed is the name of a process whose title says nothing.
const unnamed = "a child"

// process is one of a daemon's, as far as the samples show it.
type process struct {
	daemon *sampledDaemon
	pid    int
	title  string
	// born is a time before it began, and seen that of its latest sample.
	born, seen time.Duration
	// samplings counts those that had it, and latest numbers the last of them.
	samplings, latest int
	// lasting is set if it is meant to run for as long as its daemon does.
	lasting bool
	// early is set if it was there before the load.
	early bool
	// remains counts the samplings in which it had ended, and its parent had not waited for it.
	remains int
}

// name is what Salt calls it, such as "MWorker-2".
func (p *process) name() string {
	switch words := strings.Fields(arguments.ReplaceAllString(p.title, "")); {
	case p == p.daemon.first:
		return "the main process"
	case len(words) == 0 || p.title == p.daemon.first.title:
		return unnamed
	default:
		return words[len(words)-1]
	}
}

// kind is its name without its number.
func (p *process) kind() string { return ordinal.ReplaceAllString(p.name(), "") }

// supervises reports whether it is there to keep its children running. Those of a minion's manager are jobs.
func (p *process) supervises() bool {
	return p == p.daemon.first || (p.lasting && p.daemon.role != history.RoleMinion && strings.HasSuffix(p.title, "ProcessManager"))
}

// sampledDaemon is one life of a daemon.
type sampledDaemon struct {
	event.Subject
	name      string
	role      history.Role
	first     *process
	processes map[int]*process
	// at is the time of the latest sampling, and before that of the one before it.
	at, before time.Duration
	samplings  int
}

// census follows the daemons' processes, and tells the lasting ones from those of jobs and commands.
type census struct {
	facts   *facts
	daemons map[string]*sampledDaemon
	// lost is told of each lasting process that ended while its daemon went on.
	lost func(*process)
}

func newCensus(facts *facts, lost func(*process)) *census {
	return &census{facts, map[string]*sampledDaemon{}, lost}
}

// observe returns the sample's process, or nil for one of brine's own.
func (c *census) observe(sample *event.Sampled) *process {
	usage, d := sample.Usage, c.daemons[sample.Daemon]
	if usage.Role == history.RoleGenerator {
		return nil
	}
	// Each sampling starts with the daemon's first process.
	if d == nil || (sample.At > d.at && usage.PID != d.first.pid) {
		next := &sampledDaemon{Subject: sample.Subject, name: sample.Daemon, role: usage.Role}
		if d != nil {
			c.sweep(d)
			next.at = d.at
		}
		next.first = &process{daemon: next, pid: usage.PID, lasting: true}
		next.processes = map[int]*process{usage.PID: next.first}
		d, c.daemons[sample.Daemon] = next, next
	}
	if sample.At > d.at {
		c.sweep(d)
		d.before, d.at, d.samplings = d.at, sample.At, d.samplings+1
	}
	p := d.processes[usage.PID]
	if p == nil {
		p = &process{daemon: d, pid: usage.PID, born: d.before, early: c.facts.phases[history.PhaseLoad] == 0}
		d.processes[p.pid] = p
	}
	p.seen, p.latest, p.samplings = sample.At, d.samplings, p.samplings+1
	if usage.Title != "" { // One that is ending has none.
		p.title = usage.Title
		p.lasting = p == d.first || (!taskTitle.MatchString(p.title) && (p.lasting || d.isLasting(p, usage.Parent)))
	}
	if usage.DeadChild != 0 && p.supervises() && d.role != history.RoleMinion && saltTitle.MatchString(p.title) {
		c.observeRemains(p, usage.DeadChild)
	}
	return p
}

// observeRemains notices a child that ended too soon to be sampled under its own title. It stays listed until its parent next looks.
func (c *census) observeRemains(parent *process, pid int) {
	d := parent.daemon
	if d.processes[pid] == nil {
		d.processes[pid] = &process{daemon: d, pid: pid, title: parent.title, born: d.before, seen: d.before}
	}
	if child := d.processes[pid]; !child.lasting {
		child.latest, child.remains = max(child.latest, d.samplings), child.remains+1
		if child.title == parent.title && child.remains > samplingsToMiss {
			c.lose(child)
		}
	}
}

// lose keeps the process for a while, so that its remains do not count again.
func (c *census) lose(p *process) {
	const samplingsToKeep = 600
	c.lost(p)
	p.lasting, p.title, p.latest = false, "", p.daemon.samplings+samplingsToKeep
}

func (d *sampledDaemon) isLasting(p *process, parentID int) bool {
	parent := d.processes[parentID]
	switch {
	case !saltTitle.MatchString(p.title):
		return false
	case parentID == 0 || p.title == d.first.title:
		// An old history has no parents, and a Salt without setproctitle no titles. But jobs come only with the load.
		return p.early && p.samplings > samplingsToMiss && (d.role != history.RoleMinion || parent == d.first || (parentID == 0 && p.title != d.first.title))
	}
	// A process that has just been forked still has its parent's title.
	return parent != nil && parent.supervises() && p.title != parent.title
}

// sweep forgets the processes that have gone.
func (c *census) sweep(d *sampledDaemon) {
	for _, pid := range slices.Sorted(maps.Keys(d.processes)) {
		p := d.processes[pid]
		if p == d.first || d.samplings-p.latest < samplingsToMiss {
			continue
		}
		if p.lasting {
			c.lose(p)
		} else {
			delete(d.processes, pid)
		}
	}
}

func (c *census) finish() {
	for _, name := range slices.Sorted(maps.Keys(c.daemons)) {
		c.sweep(c.daemons[name])
	}
}
