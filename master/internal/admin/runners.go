package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/master/internal/jobs"
)

// Question is a job whose returns a runner waits for.
type Question struct {
	Function   string
	Args       []any
	Target     any
	TargetType string
	Returner   string
	// Options are those of a publish, such as metadata.
	Options *value.Map
	// Timeout and GatherTimeout, unless 0, replace the options timeout and gather_job_timeout.
	Timeout, GatherTimeout time.Duration
}

// Runners is what the runner functions work with.
type Runners struct {
	Jobs *jobs.Cache
	Keys *Keys
	// Ask publishes a question, and returns whom it targeted and the answers that came in time.
	Ask func(ctx context.Context, question Question) (targeted []string, answers *value.Map, err error)
	// Present lists the minions that are connected.
	Present func() ([]string, error)
}

// Functions returns the jobs.* and manage.* functions, and salt.execute.
func (r *Runners) Functions() Functions {
	const ping = "tgt? tgt_type? timeout? gather_job_timeout?"
	const search = "ext_source? outputter? search_metadata? search_function? search_target? start_time? end_time? display_progress?"
	return Functions{
		"jobs.active":           {"display_progress?", r.active},
		"jobs.exit_success":     onCache("jid ext_source?", r.exitSuccess),
		"jobs.last_run":         onCache("ext_source? outputter? metadata? function? target? display_progress?", r.lastRun),
		"jobs.list_job":         onCache("jid ext_source? display_progress?", r.listJob),
		"jobs.list_jobs":        onCache(search, r.listJobs),
		"jobs.list_jobs_filter": onCache("count filter_find_job? ext_source? outputter? display_progress?", r.listLatest),
		"jobs.lookup_jid":       onCache("jid ext_source? returned? missing? display_progress?", r.lookupJID),
		"jobs.print_job":        onCache("jid ext_source?", r.printJob),
		"manage.present": {"", func(context.Context, *value.Map) (any, error) {
			present, err := r.Present()
			return value.From(present), err
		}},
		"manage.status": {"output? " + ping, r.status},
		"manage.up":     {ping, r.up},
		"manage.down":   {"removekeys? " + ping, r.down},
		"salt.execute":  {"tgt fun arg? timeout? tgt_type? ret? kwarg? gather_job_timeout? " + publishOptions, r.execute},
	}
}

func onCache(params string, run func(args *value.Map) (any, error)) function {
	return function{params, func(_ context.Context, args *value.Map) (any, error) {
		if source := args.Text("ext_source"); source != "" && source != "local_cache" {
			return nil, fmt.Errorf("ext_source: only local_cache is supported, not %q", source)
		}
		return run(args)
	}}
}

func (r *Runners) status(ctx context.Context, args *value.Map) (any, error) {
	up, down, err := r.ping(ctx, args)
	return value.NewMap("up", up, "down", down), err
}

func (r *Runners) up(ctx context.Context, args *value.Map) (any, error) {
	up, _, err := r.ping(ctx, args)
	return value.From(up), err
}

func (r *Runners) down(ctx context.Context, args *value.Map) (any, error) {
	_, down, err := r.ping(ctx, args)
	if err == nil && flag(args, "removekeys", false) {
		err = r.Keys.Delete(down...)
	}
	return value.From(down), err
}

// askWith completes question from the arguments that runners share, and asks it.
func (r *Runners) askWith(ctx context.Context, question Question, args *value.Map) (targeted []string, answers *value.Map, err error) {
	question.Target, question.TargetType = "*", args.Text("tgt_type")
	if args.Has("tgt") {
		question.Target = args.Get("tgt")
	}
	for name, wait := range map[string]*time.Duration{"timeout": &question.Timeout, "gather_job_timeout": &question.GatherTimeout} {
		if args.Bool(name) {
			seconds, err := strconv.ParseFloat(value.Str(args.Get(name)), 64)
			if valid := err == nil && seconds > 0 && seconds <= 24*time.Hour.Seconds(); !valid {
				return nil, nil, fmt.Errorf("%s: %s is not a number of seconds up to a day", name, value.Repr(args.Get(name)))
			}
			*wait = time.Duration(seconds * float64(time.Second))
		}
	}
	return r.Ask(ctx, question)
}

func (r *Runners) ping(ctx context.Context, args *value.Map) (up, down []string, err error) {
	targeted, answers, err := r.askWith(ctx, Question{Function: "test.ping"}, args)
	up, down = answers.Names(), slices.DeleteFunc(slices.Clone(targeted), func(id string) bool { return answers.Has(id) })
	slices.Sort(up)
	slices.Sort(down)
	return up, down, err
}

const publishOptions = "metadata? delimiter? ret_config? ret_kwargs? module_executors? executor_opts?"

// execute gives false for a minion that did not answer, as Salt's client does.
func (r *Runners) execute(ctx context.Context, args *value.Map) (any, error) {
	if args.Bool("arg") && args.List("arg") == nil || args.Bool("kwarg") && args.Map("kwarg") == nil {
		return nil, errors.New("arg must be a list, and kwarg a map")
	}
	question := Question{
		Function: args.Text("fun"), Args: saltyaml.JoinArgs(args.List("arg"), args.Map("kwarg")),
		Returner: args.Text("ret"), Options: value.NewMap(),
	}
	for name := range strings.FieldsSeq(strings.ReplaceAll(publishOptions, "?", "")) {
		if option, ok := args.Lookup(name); ok {
			question.Options.Set(name, option)
		}
	}
	targeted, answers, err := r.askWith(ctx, question, args)
	answers = answers.Copy()
	for _, id := range targeted {
		if !answers.Has(id) {
			answers.Set(id, false)
		}
	}
	return answers, err
}

func (r *Runners) active(ctx context.Context, _ *value.Map) (any, error) {
	_, answers, err := r.Ask(ctx, Question{Function: "saltutil.running", Target: "*"})
	active := value.NewMap()
	for _, id := range answers.Names() {
		for _, item := range answers.List(id) {
			job, _ := item.(*value.Map)
			jid := job.Text("jid")
			if jid == "" {
				continue
			}
			if !active.Has(jid) {
				returns, err := r.Jobs.Returns(jid)
				if err != nil {
					return nil, err
				}
				active.Set(jid, describeJob(jid, job).Set("Running", []any{}).Set("Returned", returns.Names()))
			}
			entry := active.Map(jid)
			entry.Set("Running", append(entry.List("Running"), value.NewMap(id, job.Get("pid"))))
		}
	}
	return active, err
}
