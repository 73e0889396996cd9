// Package modules is the real minion's executor: Salt's execution modules, run on this host.
package modules

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/render"
	"brine/minion/internal/filecache"
	"brine/minion/internal/hostfs"
	"brine/minion/internal/job"
)

// function is one entry of a module's table.
type function struct {
	signature pycall.Signature
	summary   string
	run       handler
}

type handler func(*session, pycall.Args) (any, error)

type module map[string]function

// Executor runs jobs on this host. One serves all the jobs of a minion.
type Executor struct {
	functions module
	renderer  *render.Renderer
}

// New returns an executor with every module.
func New() *Executor {
	e := &Executor{functions: module{}, renderer: render.New()}
	for _, m := range []module{
		// A later module replaces functions of an earlier one.
		sharedModule(),
		cmdModule(),
		cpModule(),
		eventModule(),
		fileModule(),
		grainsEditModule(),
		grainsModule(),
		mineModule(),
		pillarModule(),
		publishModule(),
		saltutilModule(),
		stateModule(),
		sysModule(),
		testModule(),
	} {
		maps.Copy(e.functions, m)
	}
	return e
}

// Execute runs one job, and words any failure as a Salt minion does.
func (e *Executor) Execute(ctx context.Context, host job.Host, j *job.Job) job.Result {
	result, err := e.Try(ctx, host, j)
	if err != nil {
		return job.Result{Return: e.explain(j.Fun, err), Retcode: 1, Out: "nested"}
	}
	return result
}

// Try is Execute for a caller that words failures itself.
func (e *Executor) Try(ctx context.Context, host job.Host, j *job.Job) (result job.Result, err error) {
	defer func() {
		// Jobs share the minion's process, so one job's bug must not end it.
		if cause := recover(); cause != nil {
			host.Logger().Error("a function crashed", "fun", j.Fun, "jid", j.JID, "stack", string(debug.Stack()))
			err = fmt.Errorf("%v", cause)
		}
	}()
	s := &session{ctx: ctx, host: host, job: j, Executor: e}
	args, kwargs := saltyaml.JobArguments(value.Clone(j.Arg))
	if result.Return, err = s.invoke(j.Fun, args, kwargs); err != nil {
		return result, err
	}
	if result.Retcode = s.retcode; s.retcode == 0 && deniesSuccess(result.Return) {
		result.Retcode = 1
	}
	result.Success, result.Out = result.Retcode == 0, outputter(j.Fun)
	return result, nil
}

func deniesSuccess(returned any) bool {
	m, _ := returned.(*value.Map)
	return m.Has("result") && !m.Bool("result") || m.Has("success") && !m.Bool("success")
}

func outputter(name string) string {
	switch name {
	case "state.apply", "state.highstate", "state.single", "state.sls", "state.sls_id", "state.test", "state.top":
		return "highstate"
	case "grains.item", "grains.items", "grains.setval":
		return "nested"
	}
	return ""
}

func (e *Executor) explain(name string, err error) any {
	switch pycall.KindOf(err) {
	case pycall.Missing:
		if near := e.functions.docs(name + "*"); near.Len() > 0 && !near.Has(name) {
			return near.Set(name, err.Error())
		}
		return err.Error()
	case pycall.Failed:
		return "ERROR: " + err.Error()
	case pycall.Invalid:
		return fmt.Sprintf("ERROR executing '%s': %v", name, err)
	case pycall.Mismatched:
		return fmt.Sprintf("Passed invalid arguments to %s: %v\n%s", name, err, e.functions.doc(name))
	}
	return "The minion function caused an exception: " + hostfs.Describe(err)
}

// maxDepth bounds functions that call functions, as templates and states do.
const maxDepth = 32

// session is one call of one function within a job.
type session struct {
	*Executor
	ctx  context.Context
	host job.Host
	job  *job.Job
	// depth is 0 for the job's own function.
	depth   int
	retcode int
	// stateRun is nil outside a state run.
	stateRun *stateRun
	// inTemplate lifts the masking of pillar values.
	inTemplate bool
}

func (s *session) invoke(name string, args []any, kwargs *value.Map) (any, error) {
	f, ok := s.functions[name]
	if !ok {
		return nil, pycall.Errorf(pycall.Missing, "'%s' is not available.", name)
	}
	_, short, _ := strings.Cut(name, ".")
	bound, err := f.signature.Bind(short, args, kwargs)
	if err != nil {
		return nil, err
	}
	result, err := f.run(s, bound)
	return value.From(result), err
}

// Call runs another function, whose retcode is not the job's. The result is the caller's to change.
func (s *session) Call(name string, args []any, kwargs *value.Map) (result any, retcode int, err error) {
	if s.depth >= maxDepth {
		return nil, 0, pycall.Failf("Functions call each other more than %d deep, at %s", maxDepth, name)
	}
	inner := *s
	inner.depth, inner.retcode = s.depth+1, 0
	result, err = inner.invoke(name, args, kwargs)
	return value.Clone(result), inner.retcode, err
}

func (s *session) pillar() *value.Map {
	if s.stateRun != nil {
		return s.stateRun.pillar
	}
	return s.host.Pillar()
}

// options returns the configuration, with what a state run changes in it.
func (s *session) options() *value.Map {
	if s.stateRun != nil {
		return s.stateRun.options
	}
	return s.host.Options()
}

func (s *session) files() filecache.Cache {
	return filecache.Cache{Files: s.host.Files(), Dir: s.host.Options().Text("cachedir")}
}

// withPublish adds the fields of the publish, which Salt passes to a job's own function as __pub_*.
func (s *session) withPublish(kwargs *value.Map) *value.Map {
	if s.depth == 0 {
		for key, v := range s.job.Load.Named() {
			kwargs.Set("__pub_"+key, v)
		}
		// Salt's minion takes the serial out of a publish, and notes that none of its resources is a target.
		kwargs.Delete("__pub_serial")
		if s.job.Load.Has("tgt_type") {
			kwargs.Set("__pub_resource_targets", []any{}).Set("__pub_pure_resource_target", false).Set("__pub_minion_is_target", true)
		}
	}
	return kwargs
}
