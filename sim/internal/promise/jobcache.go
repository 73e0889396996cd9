package promise

import (
	"context"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/client"
)

// cachedJobs looks up, with Salt's runners, jobs whose returns the bus has shown.
func cachedJobs(e *exercise) {
	own := on(e.few(len(e.simulated)), "grains.get", "id").with("default", "none")
	own.result = func(minion string) any { return minion }
	text := e.long(20 << 10)
	jobs := []*ran{e.job(own), e.job(on(e.few(20), "test.echo", text).giving(text)), e.job(failing(on(e.few(20), "test.retcode", 3), 3).giving(true))}
	for _, r := range jobs {
		e.examineCached(r)
	}
	// Salt fires a return's event before it stores it, but by now it has been seen to.
	e.ask(about("differs-from-bus", "what jobs.lookup_jid gives for %s", jobs[0]).on("", jobs[0].jid), jobs[0].results, func(ctx context.Context) (any, error) {
		found, err := e.runner(ctx, client.Call{Function: "jobs.lookup_jid", Args: []any{jobs[0].jid}})
		if found.Has("outputter") {
			found = found.Map("data")
		}
		return found, err
	})
	var all []string
	for _, heard := range e.bus.On("new") {
		// Only a job that has returned is sure to be stored.
		if jid := heard.Data.Text("jid"); len(e.bus.On("ret "+jid)) > 0 {
			all = append(all, jid)
		}
	}
	e.eventually(about("not-listed", "the list of this run's jobs that jobs.list_jobs leaves out"), []string{}, e.poll(func(ctx context.Context) (any, error) {
		listed, err := e.runner(ctx, client.Call{Function: "jobs.list_jobs"})
		return slices.DeleteFunc(append([]string{}, all...), func(jid string) bool { return listed.Has(jid) }), err
	}))
}

func (e *exercise) examineCached(r *ran) {
	var found *value.Map
	q := func(cause, what string) question {
		return about(cause, what+" in jobs.list_job for %s", r).on("", r.jid)
	}
	e.eventually(q("not-stored", "the list of minions with a return"), r.targets, e.poll(func(ctx context.Context) (_ any, err error) {
		found, err = e.runner(ctx, client.Call{Function: "jobs.list_job", Args: []any{r.jid}})
		return e.members(found.Map("Result").Names()), err
	}))
	want := value.NewMap("jid", r.jid, "Function", r.Function, "Arguments", r.arguments(), "Target", r.Target, "Target-type", r.TargetType)
	e.expect(q("wrong-job", "the job"), want, pick(found, want.Names()...))
	e.expect(q("wrong-job", "whether the user and the start time are"), true, isLocalUser(strings.TrimPrefix(found.Text("User"), "sudo_")) && strings.HasPrefix(found.Text("StartTime"), r.jid[:min(4, len(r.jid))]))
	e.expect(q("wrong-job", "the list of minions"), r.targets, e.members(found.Strings("Minions")))
	for id, result := range r.results.Named() {
		want := value.NewMap("return", result, "retcode", r.retcode, "success", r.retcode == 0)
		e.expect(q("differs-from-bus", "the return of "+id).on(id, r.jid), want, pick(found.Map("Result").Map(id), want.Names()...))
	}
}
