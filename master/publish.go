package master

import (
	"errors"
	"fmt"

	"brine/internal/py/value"
	"brine/internal/wire/pack"
	"brine/master/internal/targets"
)

// job is a publish that has been allowed.
type job struct {
	function any // a name, or a list of names
	args     []any
	target   targets.Target
	returner any
	user     string
	// options is the request's kwargs, which may hold credentials.
	options *value.Map
	// jid is the caller's choice, or empty.
	jid string
	// resolved, if nil, is worked out from target.
	resolved *targets.Result
	// gone, unless nil, reports that the caller no longer waits.
	gone func() bool
}

// published is what became of a job. With no minions, nothing was sent and there is no jid.
type published struct {
	jid string
	targets.Result
}

var errCallerGone = errors.New("the caller has gone")

// ownJob is a job that the master itself starts.
func (m *Master) ownJob(function string, target targets.Target) job {
	return job{function: function, args: []any{}, target: target, returner: "", user: m.settings.user}
}

func (m *Master) newJID() (string, error) {
	if m.quirks[timestampJIDs] {
		return m.nextJID(), nil
	}
	return m.jobs.Claim(m.nextJID)
}

func (m *Master) resolve(j *job) (err error) {
	if j.target, err = m.targets.Expand(j.target); err != nil {
		return err
	}
	result, err := m.targets.Resolve(j.target)
	j.resolved = &result
	return err
}

func (m *Master) publish(j job) (published, error) {
	if j.resolved == nil {
		if err := m.resolve(&j); err != nil {
			return published{}, err
		}
	}
	m.publishing.Lock()
	defer m.publishing.Unlock()
	result := published{j.jid, *j.resolved}
	if j.jid != "" {
		if minions, sent := m.jobs.Sent(j.jid, j.fingerprint()); sent {
			result.Minions = minions
			return result, nil
		}
	}
	if len(result.Minions) == 0 {
		return published{}, nil
	}
	if j.gone != nil && j.gone() {
		return published{}, errCallerGone
	}
	// A minion whose key was deleted a moment ago must not read this job.
	m.rotateIfAskedLocked()
	var err error
	if result.jid, err = m.record(j); err != nil {
		return published{}, err
	}
	return result, m.send(j, result)
}

// fingerprint is the same for a publish and its resends.
func (j job) fingerprint() string {
	packed, _ := pack.Encode([]any{j.function, j.args, j.target.Expression, j.target.Kind, j.options.Get("metadata")})
	return string(packed) // All of it came from msgpack, and so goes back.
}

// record puts a job in the cache, which Salt's client reads as soon as it has our reply.
func (m *Master) record(j job) (jid string, err error) {
	jid = j.jid
	if jid == "" {
		jid, err = m.newJID()
	} else {
		err = m.checkReuse(j)
	}
	if err != nil {
		return "", err
	}
	options := j.options.Copy()
	options.Delete("password")
	options.Delete("token")
	load := value.NewMap("cmd", "publish", "tgt", j.target.Expression, "fun", j.function, "arg", j.args,
		"tgt_type", j.target.Kind, "ret", j.returner, "jid", jid, "kwargs", options, "user", j.user)
	if err := m.jobs.Save(jid, load, j.resolved.Minions, j.options.Bool("nocache")); err != nil || j.jid == "" {
		return jid, err
	}
	return jid, m.jobs.MarkSent(jid, j.fingerprint(), j.resolved.Minions)
}

// checkReuse lets one jid take the same job to further minions, as Salt's batches do, and nothing else.
func (m *Master) checkReuse(j job) error {
	earlier, err := m.jobs.Load(j.jid)
	if earlier == nil {
		return err
	}
	before := []any{earlier.Get("fun"), earlier.Get("arg"), earlier.Map("kwargs").Get("metadata")}
	if !value.Equal(before, []any{j.function, j.args, j.options.Get("metadata")}) {
		return fmt.Errorf("the jid %s belongs to another job", j.jid)
	}
	return nil
}

func (m *Master) send(j job, to published) error {
	load := value.NewMap("fun", j.function, "arg", j.args, "tgt", j.target.Expression, "jid", to.jid, "ret", j.returner)
	if m.settings.masterID != nil {
		load.Set("master_id", m.settings.masterID)
	}
	if j.target.Delimiter != "" && j.target.Delimiter != ":" {
		load.Set("delimiter", j.target.Delimiter)
	}
	load.Set("tgt_type", j.target.Kind)
	for _, name := range []string{"master_id", "id", "ret_config", "metadata", "module_executors", "executor_opts", "ret_kwargs", "start_event"} {
		if option, ok := j.options.Lookup(name); ok {
			load.Set(name, option)
		}
	}
	load.Set("user", j.user)
	envelope, err := m.authority.SealPublish(load)
	if err != nil {
		return err
	}
	m.fire("salt/job/"+to.jid+"/new", value.NewMap("jid", to.jid, "tgt_type", j.target.Kind, "tgt", j.target.Expression,
		"user", j.user, "fun", j.function, "arg", j.args, "minions", to.Minions, "missing", to.Missing))
	m.fire("salt/job/"+to.jid+"/publish", load)
	if j.target.ByID() {
		m.publisher.PublishTo(to.Minions, envelope)
	} else {
		m.publisher.Broadcast(envelope)
	}
	m.log.Info("Published a job", "jid", to.jid, "user", j.user, "fun", value.Str(j.function), "minions", len(to.Minions))
	return nil
}
