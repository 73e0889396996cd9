// Package simulated is the executor of simulated minions. It asks of the master
// what a real minion would, and invents the results. It never runs a command
// and never touches the host: nothing here imports a package that could.
package simulated

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"brine/internal/py/pycall"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/wait"
	"brine/minion/internal/job"
	"brine/minion/internal/release"
)

// maxReturnSize keeps the far tail of a distribution within what a master reads.
const maxReturnSize = 64 << 20

// Behaviour shapes the answers to some functions.
type Behaviour struct {
	// Time draws how much longer the function takes.
	Time func(*rand.Rand) time.Duration
	// Size draws the size of its return in bytes. A draw of 0 leaves the return as it is.
	Size func(*rand.Rand) int
	// Failure is the share of calls that fail, from 0 to 1.
	Failure float64
}

// Model is what a group of simulated minions has in common.
type Model struct {
	// Behaviours are by function name or glob.
	Behaviours map[string]Behaviour
	// Owns picks the jobs to play along with. Any other gets an error that says
	// the minion is simulated, except for a ping or a find_job.
	Owns func(load *value.Map) bool
	// SendsMine lets the minions put their invented data in the master's mine.
	SendsMine bool

	documents documents
}

// Sabotage is what a bad minion does to one job.
type Sabotage int

// The kinds of sabotage.
const (
	Behave Sabotage = iota
	// Nonsense answers with a well-formed return that holds garbage.
	Nonsense
	// Die ends the job after it has started, with no return.
	Die
)

// Executor is one minion's executor. It outlives restarts, as a file cache does.
type Executor struct {
	model  *Model
	random *rand.Rand
	files  fileCache
	// repertoire is nil unless real minions were learnt from.
	repertoire *repertoire
	saboteur   atomic.Pointer[func(load *value.Map) Sabotage]
	// stateRun is held by the state run in progress, and holds no more than one.
	stateRun   chan struct{}
	stateOwner atomic.Pointer[job.Job]
}

// New returns an executor. Random must be safe for concurrent use.
func New(model *Model, random *rand.Rand) *Executor {
	return &Executor{model: model, random: random, stateRun: make(chan struct{}, 1)}
}

// Sabotage has decide consulted for each job from now on. Nil ends that.
func (e *Executor) Sabotage(decide func(load *value.Map) Sabotage) { e.saboteur.Store(&decide) }

// Host is what the core gives a simulated job.
type Host interface {
	job.Host
	Release() *release.Release
	SeparateFiles() (files job.Files, done func())
	Connect() Connection
}

// Connection is one more of a job's connections to the master.
type Connection = job.Connection

// call is one function call in progress.
type call struct {
	executor *Executor
	host     Host
	job      *job.Job
	args     pycall.Args
	draw     draw
	retcode  int
	out      string
}

// draw is what the behaviour has decided for one call.
type draw struct {
	time  time.Duration
	size  int
	fails bool
}

// Execute implements job.Executor, for a host that is a Host.
func (e *Executor) Execute(ctx context.Context, host job.Host, j *job.Job) job.Result {
	if j.Fun != "test.ping" && j.Fun != "saltutil.find_job" && !e.model.Owns(j.Load) {
		return failed(fmt.Sprintf("ERROR: %s is a simulated minion, run by brine for a load test. It did not run %s.", host.ID(), j.Fun))
	}
	if decide := e.saboteur.Load(); decide != nil && *decide != nil {
		switch (*decide)(j.Load) {
		case Nonsense:
			return job.Result{Return: []any{"\xff\xfe\x00" + filler(40), nil, value.NewMap(-1, 0.5)}, Success: true}
		case Die:
			host.Kill(j.JID)
			return failed("killed")
		}
	}
	return e.perform(ctx, host.(Host), j)
}

func (e *Executor) perform(ctx context.Context, host Host, j *job.Job) job.Result {
	c := &call{executor: e, host: host, job: j}
	behaviour, shaped := e.model.behaviourOf(j.Fun)
	if shaped {
		c.draw = draw{behaviour.Time(e.random), min(behaviour.Size(e.random), maxReturnSize), e.random.Float64() < behaviour.Failure}
	}
	f, known := e.repertoire.function(j)
	if !known {
		f, known = lookup(j.Fun)
	}
	if !known && !shaped {
		return failed("'" + j.Fun + "' is not available.")
	}
	if !known {
		f = constant(true)
	}
	answer, err := c.invoke(ctx, f)
	if err == nil {
		err = wait.For(ctx, c.draw.time)
	}
	switch {
	case err != nil:
		return failed(describe(j.Fun, err))
	case c.draw.fails:
		return failed("ERROR: a simulated failure of " + j.Fun)
	case c.draw.size > 0:
		answer = filler(c.draw.size)
	}
	return job.Result{Return: answer, Retcode: c.retcode, Success: c.retcode == 0, Out: c.out}
}

func (c *call) invoke(ctx context.Context, f function) (any, error) {
	var positional []any
	var keywords *value.Map
	if len(c.job.Arg) > 0 {
		positional, keywords = saltyaml.JobArguments(c.job.Arg)
	}
	if f.signature != "" || len(c.job.Arg) > 0 {
		var err error
		if c.args, err = f.signature.Bind(c.job.Fun, positional, keywords); err != nil {
			return nil, err
		}
	}
	return f.run(ctx, c)
}

// behaviourOf prefers the function's own name, then the longest glob. No glob
// takes in saltutil.find_job, by which callers tell a slow job from a lost one.
func (m *Model) behaviourOf(fun string) (Behaviour, bool) {
	if behaviour, ok := m.Behaviours[fun]; ok || fun == "saltutil.find_job" {
		return behaviour, ok
	}
	best := ""
	for pattern := range m.Behaviours {
		if (len(pattern) > len(best) || (len(pattern) == len(best) && pattern < best)) && match.Glob(pattern, fun) {
			best = pattern
		}
	}
	behaviour, ok := m.Behaviours[best]
	return behaviour, ok
}

func failed(text string) job.Result { return job.Result{Return: text, Retcode: 1, Out: "nested"} }

func describe(fun string, err error) string {
	switch pycall.KindOf(err) {
	case pycall.Invalid:
		return "ERROR executing '" + fun + "': " + err.Error()
	case pycall.Mismatched:
		return "Passed invalid arguments to " + fun + ": " + err.Error()
	default:
		return "ERROR: " + err.Error()
	}
}

func filler(size int) string {
	const line = "This line stands in for the output of a job on a simulated minion.\n"
	return strings.Repeat(line, size/len(line)+1)[:size]
}
