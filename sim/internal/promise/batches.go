package promise

import (
	"context"
	"maps"
	"slices"

	"brine/internal/py/value"
	"brine/internal/salt/client"
)

// batches runs the salt command in batch mode, by number and by share, and counts on the bus how many minions have the job at once.
func batches(e *exercise) {
	targets := e.members(e.few(5))
	jid := e.batch(targets, "2", 2)
	var returned []string
	for _, heard := range e.bus.On("ret " + jid) {
		returned = append(returned, heard.Data.Text("id"))
	}
	e.eventually(about("wrong-job", "the list of minions in jobs.list_job for a batch").under(jobCache).on("", jid), e.members(returned), e.poll(func(ctx context.Context) (any, error) {
		found, err := e.runner(ctx, client.Call{Function: "jobs.list_job", Args: []any{jid}})
		return e.members(found.Strings("Minions")), err
	}))
	e.batch(targets, "50%", max(len(targets)/2+len(targets)%2, 1))
}

// batch returns the jid of its last round.
func (e *exercise) batch(targets []string, size string, most int) (jid string) {
	// A batch passes no metadata on, so the fraction tells its jobs from any others.
	length := 1 + float64(1+e.marks.Add(1)%1000)/(1<<20)
	job := on(targets, "test.sleep", length).Job
	job.Timeout = e.patience
	e.ask(about("omitted", "the list of minions that a batch of %s shows a result for", size), targets, func(ctx context.Context) (any, error) {
		given, err := e.command(ctx, job, "--batch-size="+size)
		return slices.DeleteFunc(e.members(given.results.Names()), func(id string) bool { return given.results.Get(id) != true }), err
	})
	tally := func() (ran []string, busiest int) {
		change := map[int]int{}
		// From 3008, the rounds of a batch share one jid.
		for _, published := range e.bus.On("new") {
			if value.Equal(published.Data.Get("arg"), job.Args) {
				jid = published.Data.Text("jid")
				change[published.Number] = len(published.Data.Strings("minions"))
				for _, heard := range e.bus.On("ret " + published.Data.Text("jid")) {
					if change[heard.Number] == 0 {
						change[heard.Number], ran = -1, append(ran, heard.Data.Text("id"))
					}
				}
			}
		}
		running := 0
		for _, number := range slices.Sorted(maps.Keys(change)) {
			running += change[number]
			busiest = max(busiest, running)
		}
		return e.members(ran), busiest
	}
	each := about("not-once-each", "the list of returns on the bus for a batch of %s", size)
	e.eventually(each, targets, func() any { ran, _ := tally(); return ran })
	// The batch learns of a return from this same bus, so the next job cannot be on it first.
	_, busiest := tally()
	e.expect(about("too-many", "the most minions that had the job at once in a batch of %s", size), most, max(busiest, most))
	e.afterwards = append(e.afterwards, func() { ran, _ := tally(); e.expect(each, targets, ran) })
	return jid
}
