package promise

import (
	"context"
	"fmt"
	"time"

	"brine/internal/salt/client"

	"brine/internal/py/value"
	"brine/sim/internal/deploy"
)

const (
	schedulePillar = "brine_schedule"
	interval       = 2 * time.Second
	// leastRuns is how many it takes before a late start or two cannot explain the pace.
	leastRuns = 5
)

func scheduleNeeds(r *roster) deploy.Needs {
	return deploy.Needs{Abilities: []deploy.Ability{deploy.EditTrees}, Pillars: []deploy.Pillar{{Name: schedulePillar, IDs: r.real[len(r.real)-1:], Text: "schedule: {}\n"}}}
}

// schedules gives a real minion a scheduled job through its pillar.
func schedules(e *exercise) {
	minion, name := e.real[len(e.real)-1:], e.mark()
	schedule := func(jobs *value.Map) {
		e.refreshes.RLock()
		defer e.refreshes.RUnlock()
		e.editPillar(schedulePillar, value.NewMap("schedule", jobs))
		e.job(on(minion, "saltutil.refresh_pillar"))
		isScheduled := func(pillar any) any {
			all, _ := pillar.(*value.Map)
			return all.Map("schedule").Has(name)
		}
		e.eventually(about("stale", "whether the pillar of %s has a scheduled job after a change and a refresh", minion[0]).on(minion[0], ""),
			jobs.Has(name), e.answerOf(minion[0], isScheduled, "pillar.raw"))
	}
	schedule(value.NewMap(name, scheduled(name, "args", "kwargs")))
	e.timeSchedule(minion, name, func() { schedule(value.NewMap()) })
}

// addedSchedule does the same through the schedule module, where minions have one.
func addedSchedule(e *exercise) {
	if !e.setup.Offer.Has(deploy.ScheduleModule) {
		return
	}
	minion, name := first(e.real, 1), e.mark()
	add := on(minion, "schedule.add", name)
	add.Kwargs = scheduled(name, "job_args", "job_kwargs")
	e.job(add)
	e.timeSchedule(minion, name, func() { e.job(on(minion, "schedule.delete", name)) })
}

// scheduled is a job that fires an event each time that it runs. The two ways to add one name its arguments differently.
func scheduled(name, args, kwargs string) *value.Map {
	return value.NewMap("function", "event.send", args, []any{ownTags + name}, kwargs, value.NewMap("word", name),
		"seconds", int(interval.Seconds()), "maxrunning", 10, "metadata", value.NewMap(markKey, name))
}

// timeSchedule watches a scheduled job run, and stop once it is removed.
func (e *exercise) timeSchedule(minion []string, name string, remove func()) {
	tag := ownTags + name
	const onPace = "about as often as it should"
	e.eventually(about("wrong-pace", "how often a job that is scheduled every %v runs on %s", interval, minion[0]).on(minion[0], ""), onPace, func() any {
		runs := e.bus.On(tag)
		if len(runs) < leastRuns {
			return fmt.Sprintf("%d times in all", len(runs))
		}
		// A busy host holds runs back and bunches them, but cannot add any, and leaves some gaps as they should be.
		watched, onTime := runs[len(runs)-1].At-runs[0].At, 0
		mean, most := watched/time.Duration(len(runs)-1), 2+int((runs[len(runs)-1].At-e.began)/interval)
		for i := 1; i < len(runs); i++ {
			if runs[i].At-runs[i-1].At < interval*7/4 {
				onTime++
			}
		}
		mayBeHasty := mean < interval*3/4 && (len(runs) > most || watched < 2*leastRuns*interval)
		if mayBeHasty || mean > interval*7/4 || onTime < (len(runs)+2)/3 {
			return fmt.Sprintf("every %.1f s", mean.Seconds())
		}
		return onPace
	})
	for _, heard := range e.bus.On(tag) {
		e.expect(about("wrong-arguments", "the keyword argument of a scheduled job").on(minion[0], ""), name, heard.Data.Map("data").Get("word"))
	}
	remove()
	e.eventually(about("not-stopped", "whether a job that was taken out of the schedule still runs").on(minion[0], ""), false, func() any {
		runs := e.bus.On(tag)
		return e.Recorder.Now()-runs[len(runs)-1].At < 2*interval
	})
	e.eventually(about("no-return", "the number of runs of a scheduled job less that of its returns").on(minion[0], ""), 0, func() any {
		return len(e.bus.On(tag)) - len(e.bus.On("mark "+name))
	})
	if e.stopped() {
		return
	}
	// The master gives a scheduled job its jid when the return comes.
	jid := e.bus.On("mark " + name)[0].Data.Text("jid")
	want := value.NewMap("Function", "event.send", "return", true)
	e.eventually(about("not-stored", "what jobs.list_job has of a scheduled job").under(jobCache).on(minion[0], jid), want, e.poll(func(ctx context.Context) (any, error) {
		found, err := e.runner(ctx, client.Call{Function: "jobs.list_job", Args: []any{jid}})
		return pick(found, "Function").Set("return", found.Map("Result").Map(minion[0]).Get("return")), err
	}))
}
