package core

import (
	"strings"
	"sync"
	"time"

	"brine/internal/py/value"
	"brine/internal/wait"
	"brine/minion/internal/schedule"
)

// scheduler holds the timers of a link's schedule. As in Salt, each hot master has
// its own pillar, and so its own schedule.
type scheduler struct {
	mu      sync.Mutex
	timers  map[string]*scheduleTimer
	stopped bool
}

type scheduleTimer struct {
	entry *schedule.Entry
	timer *time.Timer
}

func (r *scheduler) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	for _, t := range r.timers {
		t.timer.Stop()
	}
}

// startUp does what follows a link's first greeting.
func (l *link) startUp() {
	m := l.minion
	l.deliverUnsent()
	if load := m.settings.startupJob; load != nil && !m.config.OnlyWhenAsked && l == m.links[0] {
		m.admit(l.ownTask(load.Copy(), "req"))
	}
	if interval := m.settings.pingInterval; interval > 0 {
		m.spawn(func() {
			for wait.For(l.life, max(interval, shortestWait)) == nil {
				p := l.current.Load()
				// It is there to keep the connection in use; the subscription tells if the master has gone.
				_ = p.tell(l.life, "_minion_event", eventFields("minion_ping", "ping"), p.requestPatience())
			}
		})
	}
}

// ownTask makes a job that no master sent.
func (l *link) ownTask(load *value.Map, returnJID string) *task {
	jid := l.minion.jobs.newJID()
	return &task{link: l, load: load.Set("jid", jid), jid: jid, returnJID: returnJID}
}

// newJID is the time to the microsecond, and never the same twice.
func (j *jobTable) newJID() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lastOwnJID = max(j.lastOwnJID+1, time.Now().UnixMicro())
	return strings.Replace(time.UnixMicro(j.lastOwnJID).UTC().Format("20060102150405.000000"), ".", "", 1)
}

// wantedSchedule joins the schedules of the options and the pillar, and the mine's updates.
func (l *link) wantedSchedule() *value.Map {
	settings, pillar := l.minion.settings, l.pillar.Load()
	wanted := settings.schedule.Copy().Update(pillar.Map("schedule"))
	if settings.mineInterval > 0 && (settings.hasMineFunctions || pillar.Bool("mine_functions")) {
		wanted.Set("__mine_interval", value.NewMap("function", "mine.update", "seconds", settings.mineInterval.Seconds(), "return_job", false))
	}
	return wanted
}

// reschedule brings the timers in line with the pillar. An entry that has not changed keeps its time.
func (l *link) reschedule() {
	m, r := l.minion, &l.scheduler
	r.mu.Lock()
	defer r.mu.Unlock()
	entries, err := schedule.Parse(l.wantedSchedule())
	if err != nil {
		m.config.Logger.Error("Part of the schedule will not run", "error", err)
	}
	for _, entry := range entries {
		if frequency := entry.Frequency(); frequency > 0 && !l.greeted.Load() {
			m.observe(Event{Stage: Scheduled, Master: l.current.Load().index, Took: time.Duration(float64(time.Second) / frequency)})
		}
	}
	if r.stopped || m.config.OnlyWhenAsked || len(entries)+len(r.timers) == 0 {
		return
	}
	old := r.timers
	r.timers = make(map[string]*scheduleTimer, len(entries))
	for _, entry := range entries {
		if kept := old[entry.Name]; kept != nil && value.Equal(kept.entry.Source, entry.Source) {
			r.timers[entry.Name] = kept
			delete(old, entry.Name)
		} else {
			l.arm(entry, true)
		}
	}
	for _, t := range old {
		t.timer.Stop()
	}
}

// arm needs the scheduler's lock.
func (l *link) arm(entry *schedule.Entry, first bool) {
	m, r := l.minion, &l.scheduler
	delay, due := entry.Next(time.Now(), first, m.config.Random)
	if !due {
		return
	}
	armed := &scheduleTimer{entry: entry}
	r.timers[entry.Name] = armed
	armed.timer = time.AfterFunc(delay, func() {
		m.spawn(func() {
			if m.pause.wait(l.life) == nil && entry.Allows(time.Now()) {
				l.runScheduled(entry)
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			if !r.stopped && r.timers[entry.Name] == armed {
				l.arm(entry, false)
			}
		})
	})
}

func (l *link) runScheduled(entry *schedule.Entry) {
	m := l.minion
	if m.config.Quirks.EscapingJobError != nil && !l.checkProcFilesCarelessly() {
		return
	}
	if m.jobs.countScheduled(l, entry.Name) >= entry.MaxRunning {
		m.config.Logger.Info("Skipped a scheduled job, as maxrunning are running", "schedule", entry.Name)
		return
	}
	m.admit(l.taskFor(entry))
}

func (j *jobTable) countScheduled(l *link, name string) (count int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, tasks := range [][]*task{j.running, j.queue} {
		for _, t := range tasks {
			if t.link == l && t.load.Text("schedule") == name {
				count++
			}
		}
	}
	return count
}
