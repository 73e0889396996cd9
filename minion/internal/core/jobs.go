package core

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/wire/channel"
)

// maxQueuedBytes bounds the queue's memory, whatever job_queue_max allows.
const maxQueuedBytes = 1 << 30

// task is a job from its admission to its end.
type task struct {
	link *link
	// master sent it. For a job of the minion's own, publish is nil.
	master  int
	publish *channel.Publish
	load    *value.Map
	jid     string
	// returnJID is the jid that its return carries, and empty if it sends none.
	returnJID string
	// uncapped jobs do not count toward process_count_max.
	uncapped bool
	kill     context.CancelFunc
	// reported, if set, has room for how a job of the minion's own ended.
	reported chan error
}

func (t *task) observe(event Event) {
	if t.publish != nil {
		event.Master, event.Publish = t.master, t.publish
		t.link.minion.observe(event)
	}
}

// record is the task as its proc file and saltutil.find_job show it.
func (t *task) record() *value.Map {
	return value.NewMapSized(t.load.Len()+1).Set("pid", os.Getpid()).Update(t.load)
}

func (t *task) size() int {
	if t.publish == nil {
		return 0
	}
	return t.publish.Size
}

// jobTable holds a minion's jobs, from all of its masters.
type jobTable struct {
	mu          sync.Mutex
	running     []*task
	capped      int // How many of running count toward the cap.
	queue       []*task
	queuedBytes int
	// seen is a ring of the latest jids.
	seen       []string
	oldestSeen int
	// lastOwnJID is in microseconds.
	lastOwnJID int64
}

// receive takes a publish that has been opened.
func (l *link) receive(p *peer, publish *channel.Publish) {
	m := l.minion
	load := publish.Load
	if !l.isTargetOf(publish) {
		return
	}
	jid := value.Str(load.Get("jid"))
	t := &task{link: l, master: p.index, publish: publish, load: load, jid: jid, returnJID: jid, uncapped: managesJobs(load.Text("fun"))}
	t.observe(Event{Stage: Received})
	if m.jobs.repeated(t, m.settings.jidMemory) {
		m.config.Logger.Debug("Dropped a job that came before", "jid", jid)
		return
	}
	m.admit(t)
}

func (l *link) isTargetOf(publish *channel.Publish) bool {
	m := l.minion
	target := channel.Derive(publish, m.settings, m.compileTarget)
	return target != nil && target.Match(match.Minion{ID: m.config.Identity.ID, Grains: m.grains.Load(), Pillar: l.pillar.Load()})
}

// compileTarget returns nil for a publish that is no job or means nobody.
func (m *Minion) compileTarget(load *value.Map) *match.Target {
	if !load.Has("tgt") || !load.Has("jid") || !load.Has("fun") || !load.Has("arg") {
		return nil
	}
	options := match.Options{Delimiter: load.Text("delimiter"), Nodegroups: m.settings.nodegroups}
	target, err := match.Compile(load.Text("tgt_type"), load.Get("tgt"), options)
	if err != nil {
		m.config.Logger.Warn("Ignored a job with a bad target", "jid", load.Get("jid"), "error", err)
	}
	return target
}

// managesJobs picks out the functions that must get through to a minion at its
// cap: without them a caller gives up on queued jobs, and nobody can make room.
func managesJobs(fun string) bool {
	switch fun {
	case "saltutil.find_job", "saltutil.running", "saltutil.is_running", "saltutil.kill_job", "saltutil.term_job", "saltutil.kill_all_jobs":
		return true
	}
	return false
}

// repeated reports whether the jid is recent, or its job has yet to end. It remembers a new one.
func (j *jobTable) repeated(t *task, memory int) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if slices.Contains(j.seen, t.jid) || indexOf(j.running, t.jid) >= 0 || indexOf(j.queue, t.jid) >= 0 {
		return true
	}
	if len(j.seen) < memory {
		j.seen = append(j.seen, t.jid)
	} else {
		j.seen[j.oldestSeen], j.oldestSeen = t.jid, (j.oldestSeen+1)%memory
	}
	return false
}

func indexOf(tasks []*task, jid string) int {
	return slices.IndexFunc(tasks, func(t *task) bool { return t.jid == jid })
}

// admit starts a job, queues it, or tells the master that it was not run.
func (m *Minion) admit(t *task) {
	j := &m.jobs
	j.mu.Lock()
	defer j.mu.Unlock()
	room, ok := m.hasRoomFor(t)
	switch {
	case !ok:
	case room && (t.uncapped || len(j.queue) == 0):
		m.start(t)
	case len(j.queue) < m.settings.jobQueueMax && j.queuedBytes < maxQueuedBytes:
		j.queue, j.queuedBytes = append(j.queue, t), j.queuedBytes+t.size()
	default:
		reason := fmt.Sprintf("The job was not run: %d jobs are running and %d are waiting", j.capped, len(j.queue))
		m.config.Logger.Error(reason, "jid", t.jid)
		m.spawn(func() { t.report(failure(reason)) })
	}
}

// hasRoomFor needs the table's lock. It is not ok if the job is lost, which takes a quirk.
func (m *Minion) hasRoomFor(t *task) (room, ok bool) {
	switch most := m.settings.processCountMax; {
	case most <= 0 || t.uncapped:
		return true, true
	case m.config.Quirks.ProcFileRace && m.config.Store != nil:
		return m.hasRoomByProcFiles(t)
	default:
		return m.jobs.capped < most, true
	}
}

// start needs the table's lock.
func (m *Minion) start(t *task) {
	ctx, kill := context.WithCancel(t.link.life)
	t.kill = kill
	m.jobs.running = append(m.jobs.running, t)
	if !t.uncapped {
		m.jobs.capped++
	}
	m.spawn(func() { t.run(ctx) })
}

// retire takes an ended job off the table and lets waiting ones in.
func (m *Minion) retire(t *task) {
	j := &m.jobs
	j.mu.Lock()
	defer j.mu.Unlock()
	j.running = slices.DeleteFunc(j.running, func(other *task) bool { return other == t })
	if !t.uncapped {
		j.capped--
	}
	for len(j.queue) > 0 {
		next := j.queue[0]
		room, ok := m.hasRoomFor(next)
		if ok && !room {
			return
		}
		j.queue[0], j.queue, j.queuedBytes = nil, j.queue[1:], j.queuedBytes-next.size()
		if ok {
			m.start(next)
		}
	}
}

// kill ends a running job or forgets a queued one.
func (j *jobTable) kill(jid string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if i := indexOf(j.running, jid); i >= 0 {
		j.running[i].kill()
		return true
	}
	i := indexOf(j.queue, jid)
	if i >= 0 {
		j.queuedBytes -= j.queue[i].size()
		j.queue = slices.Delete(j.queue, i, i+1)
	}
	return i >= 0
}

// records lists the running jobs but for the one that asks, and the queued job wanted, if there is one.
func (j *jobTable) records(asker *task, wanted string) []*value.Map {
	j.mu.Lock()
	defer j.mu.Unlock()
	records := make([]*value.Map, 0, len(j.running))
	for _, t := range j.running {
		if t != asker {
			records = append(records, t.record())
		}
	}
	if i := indexOf(j.queue, wanted); i >= 0 {
		records = append(records, j.queue[i].record().Set("queued", true))
	}
	return records
}
