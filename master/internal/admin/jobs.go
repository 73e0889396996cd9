package admin

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/master/internal/jobs"
)

const startTimeLayout = "2006, Jan 02 15:04:05.000000"

// describeJob gives a job's load the names that Salt's runners show.
func describeJob(jid string, load *value.Map) *value.Map {
	or := func(field string, fallback any) any {
		if v, ok := load.Lookup(field); ok {
			return v
		}
		return fallback
	}
	job := value.NewMap("Error", "Cannot contact returner or no job with this jid")
	if load != nil {
		job = value.NewMap("Function", or("fun", "unknown-function"), "Arguments", or("arg", []any{}),
			"Target", or("tgt", "unknown-target"), "Target-type", or("tgt_type", "list"), "User", or("user", "root"))
	}
	_, keywords := saltyaml.SplitArgs(load.List("arg"))
	for _, holder := range []*value.Map{keywords, load.Map("kwargs"), load} {
		if metadata, ok := holder.Lookup("metadata"); ok {
			job.Set("Metadata", metadata)
		}
	}
	if started, ok := jobs.StartTime(jid); ok {
		return job.Set("StartTime", started.Format(startTimeLayout))
	}
	return job.Set("StartTime", "")
}

// job describes a cached job, with its targets and returns.
func (r *Runners) job(jid string) (*value.Map, error) {
	load, err := r.Jobs.Load(jid)
	if err != nil {
		return nil, err
	}
	job := describeJob(jid, load)
	if minions := r.Jobs.Minions(jid); len(minions) > 0 {
		job.Set("Minions", minions)
	}
	returns, err := r.Jobs.Returns(jid)
	return job.Set("Result", returns), err
}

func jidOf(args *value.Map) string { return value.Str(args.Get("jid")) }

func (r *Runners) listJob(args *value.Map) (any, error) {
	job, err := r.job(jidOf(args))
	return value.NewMap("jid", jidOf(args)).Update(job), err
}

func (r *Runners) printJob(args *value.Map) (any, error) {
	job, err := r.job(jidOf(args))
	return value.NewMap(jidOf(args), job), err
}

func (r *Runners) lookupJID(args *value.Map) (any, error) {
	job, err := r.job(jidOf(args))
	returns, found := job.Map("Result"), value.NewMap()
	ids := returns.Names()
	if flag(args, "returned", true) {
		for _, id := range ids {
			found.Set(id, returns.Map(id).Get("return"))
		}
	}
	if flag(args, "missing", false) {
		for _, id := range job.Strings("Minions") {
			if !returns.Has(id) {
				found.Set(id, "Minion did not return")
			}
		}
	}
	if len(ids) == 0 {
		return found, err
	}
	return withOutputter(returns.Map(ids[0]).Text("out"), found), err
}

func withOutputter(name string, data any) any {
	if name == "" {
		return data
	}
	return value.NewMap("outputter", name, "data", data)
}

// exitSuccess goes by the truth of each return, not by its retcode, as Salt's does.
func (r *Runners) exitSuccess(args *value.Map) (any, error) {
	job, err := r.job(jidOf(args))
	returns, success := job.Map("Result"), value.NewMap()
	for _, id := range slices.Concat(job.Strings("Minions"), returns.Names()) {
		success.Set(id, returns.Map(id).Bool("return"))
	}
	return success, err
}

// search describes the cached jobs that pass the filters of jobs.list_jobs, oldest first.
func (r *Runners) search(filters *value.Map) (*value.Map, error) {
	from, err := timeArgument(filters, "start_time", time.Time{})
	if err != nil {
		return nil, err
	}
	until, err := timeArgument(filters, "end_time", time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))
	if err != nil {
		return nil, err
	}
	jids, err := r.Jobs.List()
	found := value.NewMap()
	for _, jid := range jids {
		load, _ := r.Jobs.Load(jid) // One unreadable job must not hide the rest.
		started, _ := jobs.StartTime(jid)
		if job := describeJob(jid, load); load != nil && !started.Before(from) && !started.After(until) && passes(job, filters) {
			found.Set(jid, job)
		}
	}
	return found, err
}

func passes(job, filters *value.Map) bool {
	for filter, field := range map[string]string{"search_function": "Function", "search_target": "Target"} {
		names := []string{value.Str(job.Get(field))}
		if job.List(field) != nil {
			names = job.Strings(field)
		}
		if filters.Bool(filter) && len(globbed(names, words(filters.Get(filter)))) == 0 {
			return false
		}
	}
	for key, wanted := range filters.Map("search_metadata").All() {
		if held, ok := job.Map("Metadata").Lookup(key); ok && value.Equal(held, wanted) {
			return true
		}
	}
	return !filters.Bool("search_metadata")
}

func timeArgument(args *value.Map, name string, fallback time.Time) (time.Time, error) {
	if !args.Bool(name) {
		return fallback, nil
	}
	text := value.Str(args.Get(name))
	for _, layout := range []string{"2006, Jan 02 15:04:05", "2006, Jan 02 15:04", time.DateTime, "2006-01-02T15:04:05", time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return fallback, fmt.Errorf("%s: write %q as 2026-01-31 12:00:00, in UTC", name, text)
}

func (r *Runners) listJobs(args *value.Map) (any, error) {
	found, err := r.search(args)
	return withOutputter(args.Text("outputter"), found), err
}

func (r *Runners) listLatest(args *value.Map) (any, error) {
	count, err := strconv.Atoi(value.Str(args.Get("count")))
	if err != nil || count < 0 {
		return nil, fmt.Errorf("count: %s is not a number of jobs", value.Repr(args.Get("count")))
	}
	found, err := r.search(nil)
	latest := []any{}
	for _, jid := range found.Names() {
		if job := found.Map(jid); job.Text("Function") != "saltutil.find_job" || !flag(args, "filter_find_job", true) {
			latest = append(latest, job.Set("JID", jid))
		}
	}
	return withOutputter(args.Text("outputter"), latest[max(0, len(latest)-count):]), err
}

func (r *Runners) lastRun(args *value.Map) (any, error) {
	found, err := r.search(value.NewMap(
		"search_metadata", args.Get("metadata"), "search_function", args.Get("function"), "search_target", args.Get("target")))
	if err != nil || found.Len() == 0 {
		return false, err
	}
	return r.printJob(value.NewMap("jid", found.Names()[found.Len()-1]))
}
