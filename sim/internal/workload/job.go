package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"brine/internal/event"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/marker"
	"brine/sim/internal/observe"
)

// jobTimeout is how long brine itself waits for a job's returns, beyond the time that it is known to run. Salt's own tools keep their default.
const jobTimeout = 30 * time.Second

// maxAbsentInCommand keeps a list of targets within the 128 KiB that Linux allows one argument.
const maxAbsentInCommand = 3000

// delivery is how a job gets to its minions.
type delivery struct {
	Spread bool          `yaml:"spread" doc:"Each job goes to one member, in turn, and not to the whole group."`
	Target string        `yaml:"target" enum:"glob,list,compound" doc:"How the job names its minions. A master sends a compound target to every subscriber. On a master that was running already, always by list."`
	Absent int           `yaml:"absent" min:"0" max:"100000" doc:"Lists this many UUIDs that no minion has among the targets, to give a few minions the publish of a large fleet."`
	Via    string        `yaml:"via" enum:"client,cli,runner,api,api-async,schedule,salt-call" doc:"What sends it: brine's own client, the salt command, the salt.execute runner, or salt-api, waiting or polling. With schedule, a simulated member starts it by itself, and with salt-call a real one."`
	Poll   time.Duration `yaml:"poll" min:"10ms" doc:"With api-async, the pause between polls of the job."`
	Master int           `yaml:"master" min:"0" doc:"Which master gets it, from 0."`
	// judge is that of observe.Wanted, with a recorder.
	judge func(event.Recorder, event.Subject, any, bool) bool
}

func newDelivery() delivery { return delivery{Target: "glob", Via: "client", Poll: time.Second} }

type job struct {
	Function string         `yaml:"function" doc:"The function to run."`
	Args     []any          `yaml:"args" doc:"Its arguments."`
	Kwargs   *value.Map     `yaml:"kwargs" doc:"Its keyword arguments."`
	Size     scenarios.Size `yaml:"size" max:"32MiB" doc:"A payload that goes there and back: as the argument of a test.echo that has none, and otherwise as metadata."`
	Expect   expectation    `yaml:"expect" doc:"What each minion is to return, for the check right-result."`
	delivery
	// ledger is set for a state run whose SLS writes to it.
	ledger *ledger
	needs  deploy.Needs
}

func newJob() any { return &job{Function: "test.ping", delivery: newDelivery()} }

// FansOut reports whether each job goes to the whole group, unless the workload's pace is every_minion.
func (d delivery) FansOut() bool { return !d.Spread && d.Via != viaSchedule && d.Via != viaSaltCall }

func (d delivery) Validate(s *scenarios.Scenario) error {
	if d.Master >= s.Master.Count {
		return &scenarios.KeyError{Key: "master", Problem: fmt.Sprintf("masters count from 0, and there are %d", s.Master.Count)}
	}
	if d.Via == "cli" && d.Absent > maxAbsentInCommand {
		return &scenarios.KeyError{Key: "absent", Problem: fmt.Sprintf("a command line has room for %d; choose fewer, or another via", maxAbsentInCommand)}
	}
	return nil
}

// Calls names the function that the workload has minions run.
func (j *job) Calls() string { return j.Function }

// Call is that function with its arguments, as a publish carries them.
func (j *job) Call() (function string, arg []any) {
	return j.Function, saltyaml.JoinArgs(j.Args, j.Kwargs)
}

// call is one submission on its way.
type call struct {
	*Submission
	env     *Env
	master  *deploy.Master
	job     client.Job
	targets []string
	// absent are the ids that the job lists after its targets, and that no minion has.
	absent  map[string]bool
	returns *observe.Expectation
	// timeout is how long brine's own client waits, or polls.
	timeout, poll time.Duration
}

// sender carries a call through one tool.
type sender func(context.Context, *call) Ending

func (j *job) Prepare(setup *Setup) (*Driver, error) {
	switch {
	case j.Via == viaSchedule:
		return j.unasked(setup)
	case j.Via == viaSaltCall:
		return j.called(setup)
	case j.Expect.stated():
		judged := *j
		judged.judge = func(recorder event.Recorder, about event.Subject, result any, succeeded bool) bool {
			return j.Expect.judge(recorder, j.Function, about, result, succeeded)
		}
		return judged.published(setup)
	}
	return j.published(setup)
}

func (j *job) published(setup *Setup) (*Driver, error) {
	via, send, err := j.route(setup, j.Size)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(setup.Groups, func(g scenarios.Group) bool { return g.Syndic }) {
		return j.throughSyndic(setup, via, send)
	}
	ledger, err := ledgerFor(setup, j)
	if err != nil {
		return nil, err
	}
	echoes := j.Function == "test.echo" && len(j.Args) == 0 && j.Kwargs.Len() == 0
	compose := func(s *Submission) client.Job {
		switch {
		case j.ledger != nil:
			kwargs := j.Kwargs.Copy().Set("pillar", value.NewMap(submissionPillar, s.Submission))
			return client.Job{Function: j.Function, Args: j.Args, Kwargs: kwargs, Metadata: setup.Run.Metadata(s.Submission, s.payload)}
		case ledger != nil:
			return client.Job{Function: "cmd.run", Args: []any{ledger.command(s.Submission)}, Metadata: setup.Run.Metadata(s.Submission, s.payload)}
		case echoes:
			return client.Job{Function: j.Function, Args: []any{s.payload}, Metadata: setup.Run.Metadata(s.Submission, "")}
		}
		return client.Job{Function: j.Function, Args: j.Args, Kwargs: j.Kwargs, Metadata: setup.Run.MetadataFor(j.Function, s.Submission, s.payload)}
	}
	driver := j.driver(setup, via, send, compose)
	driver.Plan = func(s *Submission, member string) {
		j.aim(setup, s, member)
		s.payload = setup.payload(s.Submission, j.Size)
		if echoes {
			s.payload = setup.payload(s.Submission, max(j.Size, 1))
			s.Return = marker.Digest(s.payload)
		} else if j.Function == "test.ping" {
			s.Return = marker.Digest(true)
		}
		composed := compose(s)
		s.Payload = marker.PayloadDigest(value.NewMap("metadata", composed.Metadata))
		// Salt's own tools read arguments as YAML and reorder keywords, which is no damage.
		if via == "client" {
			s.Args = marker.ArgsDigest(composed.Function, saltyaml.JoinArgs(composed.Args, composed.Kwargs))
		}
	}
	if driver.Needs, driver.Compares = j.needs, j.Expect.compares(); ledger != nil {
		driver.Collect = ledger.collect
	}
	return driver, nil
}

// throughSyndic refuses all that a syndic would hide from the checks.
func (j *job) throughSyndic(setup *Setup, via string, send sender) (*Driver, error) {
	if j.Function != "test.echo" || len(j.Args)+j.Kwargs.Len() > 0 || j.Size > 0 || j.Master > 0 || j.Expect.stated() {
		return nil, setup.refusef("goes through a syndic, which drops the metadata that marks a job, so it must be function: test.echo through the first master, with no args, kwargs, size or expect")
	}
	return j.echoingToken(setup, via, send), nil
}

// echoingToken is for jobs that cannot carry metadata: the token is the argument of a test.echo.
func (d delivery) echoingToken(setup *Setup, via string, send sender) *Driver {
	driver := d.driver(setup, via, send, func(s *Submission) client.Job {
		return client.Job{Function: "test.echo", Args: []any{setup.Run.Token(s.Submission)}}
	})
	driver.Plan = func(s *Submission, member string) {
		d.aim(setup, s, member)
		s.Payload, s.Return = marker.Digest(""), marker.Digest(setup.Run.Token(s.Submission))
	}
	return driver
}

func (d delivery) aim(setup *Setup, s *Submission, member string) {
	if d.Spread || setup.EveryMinion > 0 {
		s.Minion = member
	}
}

// route picks the tool, or says why the target lacks it.
func (d delivery) route(setup *Setup, size scenarios.Size) (via string, send sender, err error) {
	local, cli, hasAPI := setup.Offer.Has(deploy.LocalClient), setup.Offer.Has(deploy.SaltCommand), setup.Offer.Has(deploy.API)
	switch {
	case d.Via == "client" && local:
		return d.Via, viaClient, nil
	case d.Via == "client":
		return "api-async", viaClient, nil
	case d.Via == "cli" && cli && size > maxArgument:
		return "", nil, setup.refusef("has a payload above %v, which does not fit on a command line", scenarios.Size(maxArgument))
	case d.Via == "cli" && cli:
		return d.Via, viaCLI, nil
	case d.Via == "runner" && local:
		return d.Via, viaRunner, nil
	case d.Via == "api" && hasAPI:
		return d.Via, viaAPI, nil
	case d.Via == "api-async" && hasAPI:
		return d.Via, viaAPIPolling, nil
	case d.Via == "cli" || d.Via == "runner":
		return "", nil, setup.refusef("goes via %s, which needs a master on this host, with its salt command at hand", d.Via)
	}
	return "", nil, setup.refusef("goes via %s, which needs salt-api: set master.api to cherrypy or tornado, or give --api", d.Via)
}

func (d delivery) driver(setup *Setup, via string, send sender, compose func(*Submission) client.Job) *Driver {
	everyone, glob := setup.Scenario.IDs(setup.Minions), setup.glob()
	// On a running master a glob could reach minions that are not brine's.
	byList := d.Target == "list" || !setup.Offer.Has(deploy.Exclusive)
	absent := scenarios.Group{Name: "not a group", Count: d.Absent, IDStyle: "uuid"}.IDs()
	isAbsent := make(map[string]bool, len(absent))
	for _, id := range absent {
		isAbsent[id] = true
	}
	return &Driver{Via: via, Send: func(ctx context.Context, env *Env, s *Submission) Ending {
		c := &call{Submission: s, env: env, master: env.Deployment.Masters()[d.Master], job: compose(s), targets: everyone, timeout: cmp.Or(setup.Timing.Timeout, jobTimeout), poll: d.Poll}
		if s.Minion != "" {
			c.targets = []string{s.Minion}
		}
		c.job.Target, c.job.TargetType, c.job.Timeout = cmp.Or(s.Minion, glob), d.Target, setup.Timeout
		if byList || c.job.Target == "" {
			c.job.Target, c.job.TargetType = c.targets, "list"
		}
		if len(absent) > 0 {
			c.job.Target, c.job.TargetType, c.absent = slices.Concat(c.targets, absent), "list", isAbsent
		}
		wanted := observe.Wanted{Master: d.Master}
		if d.judge != nil {
			wanted.Judge = func(about event.Subject, result any, succeeded bool) bool {
				return d.judge(env.Recorder, about, result, succeeded)
			}
		}
		c.returns = env.Listener.Expect(s.Submission, c.targets, wanted)
		env.sent(s, d.Master)
		ending := send(ctx, c)
		if reason := c.returns.Reason(); reason != "" && ending.Outcome != history.OK {
			ending.Problem += "; " + reason
		}
		if ending.Outcome == history.Refused || ending.Outcome == history.Shed {
			env.Listener.Forget(s.Submission)
		}
		return ending
	}}
}

func (c *call) about() event.Subject {
	return event.Subject{Submission: c.Submission.Submission, Master: c.master.Index}
}

func (c *call) published(jid string) {
	told := &event.Published{Subject: c.about()}
	told.JID = jid
	c.env.Recorder.Record(told)
}
