package modules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/minion/internal/highstate"
	"brine/minion/internal/job"
	"brine/minion/internal/state"
)

// stateRun is one call of a function of the state module. It is the highstate.Tree of that call.
type stateRun struct {
	*session
	args pycall.Args
	// options and pillar are what functions see during the run.
	options, pillar *value.Map
	envs            []string
}

func (s *session) startStateRun(a pycall.Args) (*stateRun, error) {
	options, err := s.stateOptions()
	if err != nil {
		return nil, err
	}
	if options.Bool("lock_saltenv") && a.Given("saltenv") && a.Text("saltenv") != options.Text("saltenv") {
		return nil, pycall.Failf("lock_saltenv is enabled, saltenv cannot be changed")
	}
	options.Update(a.Pick("saltenv", "pillarenv", "state_events"))
	if a.Given("test") {
		// Anything but a plain False errs on the side of changing nothing.
		options.Set("test", a.Get("test") != false)
	} else if s.host.Grains().Get("test") == true || s.host.Pillar().Get("test") == true {
		options.Set("test", true)
	}
	pillar, err := s.freshPillar(a)
	if err != nil {
		return nil, err
	}
	s.stateRun = &stateRun{session: s, args: a, options: options, pillar: pillar}
	return s.stateRun, nil
}

// stateOptions lays the master's settings for states over the minion's own.
func (s *session) stateOptions() (*value.Map, error) {
	options := s.options().Copy()
	reply, err := s.host.Request(s.ctx, "_master_opts", nil)
	if errors.Is(err, job.ErrNoMaster) {
		return options, nil
	}
	master, _ := reply.(*value.Map)
	if master.Bool("state_events") {
		options.Set("state_events", true)
	}
	return options.Update(subset(master, []any{
		"renderer", "failhard", "state_top", "state_top_saltenv", "state_auto_order", "nodegroups", "top_file_merging_strategy",
		"env_order", "jinja_env", "jinja_sls_env", "jinja_lstrip_blocks", "jinja_trim_blocks",
	})), err
}

func (r *stateRun) Envs() (envs []string, err error) {
	if r.envs == nil {
		r.envs, err = r.files().Envs(r.ctx)
	}
	return r.envs, err
}

func (r *stateRun) States(saltenv string) ([]string, error) { return r.files().States(r.ctx, saltenv) }

// wanted maps each environment to the SLS files to apply: those named, or else those of the top file.
func (r *stateRun) wanted() (*value.Map, error) {
	if r.args.Given("mods") && r.args.Get("mods") != "" {
		return value.NewMap(r.saltenv(r.args), r.args.Split("mods")), nil
	}
	if strategy := cmp.Or(r.options.Text("top_file_merging_strategy"), "merge"); strategy != "merge" {
		return nil, highstate.Problems{fmt.Sprintf("brine does not support top_file_merging_strategy: %s", strategy)}
	}
	top := highstate.Top{
		Path:       strings.TrimPrefix(cmp.Or(r.args.Text("topfn"), r.options.Text("state_top"), "top.sls"), "salt://"),
		Saltenv:    r.options.Text("saltenv"),
		From:       r.options.Strings("env_order"),
		Minion:     match.Minion{ID: r.host.ID(), Grains: r.host.Grains(), Pillar: r.pillar},
		Nodegroups: r.options.Map("nodegroups"),
	}
	if r.options.Bool("state_top_saltenv") {
		top.From = []string{value.Str(r.options.Get("state_top_saltenv"))}
	}
	matches, err := top.Matches(r)
	if err != nil {
		return nil, err
	}
	return matches, r.addMasterTops(matches)
}

func (r *stateRun) addMasterTops(matches *value.Map) error {
	opts := value.NewMap("id", r.host.ID(), "grains", r.host.Grains(), "saltenv", r.options.Get("saltenv"))
	reply, err := r.host.Request(r.ctx, "_master_tops", value.NewMap("opts", opts))
	if errors.Is(err, job.ErrNoMaster) {
		return nil
	}
	external, _ := reply.(*value.Map)
	for _, saltenv := range external.Names() {
		for _, sls := range external.Strings(saltenv) {
			if held := matches.Strings(saltenv); !slices.Contains(held, sls) {
				matches.Set(saltenv, append(held, sls))
			}
		}
	}
	return err
}

func (r *stateRun) gather(wanted *value.Map) (*highstate.High, error) {
	high, err := highstate.Gather(r, wanted, r.options.Get("state_auto_order") != false)
	if excluded, isList := r.args.Get("exclude").([]any); isList {
		high.Exclude(excluded)
	} else if r.args.Bool("exclude") {
		high.Exclude(pycall.Listed(value.From(r.args.Split("exclude"))))
	}
	return high, err
}

func (r *stateRun) high() (*highstate.High, error) {
	wanted, err := r.wanted()
	if err != nil {
		return nil, err
	}
	return r.gather(wanted)
}

func (r *stateRun) compile() ([]*highstate.Chunk, error) {
	high, err := r.high()
	if err != nil {
		return nil, err
	}
	return high.Compile(state.Reacts)
}

func (r *stateRun) apply(chunks []*highstate.Chunk) (any, error) {
	answer, err := state.Runner{
		Minion: r.session, Files: r.files(), Grains: r.host.Grains(), Pillar: r.pillar,
		Test: r.options.Bool("test"), FailHard: r.options.Bool("failhard"),
		Finished: func(chunk *highstate.Chunk, entry *value.Map) { r.announce(chunk, entry, len(chunks)) },
	}.Run(r.ctx, chunks)
	if !state.Succeeded(answer) {
		r.retcode = retcodeFailure
	}
	return answer, err
}

// announce fires the event that fire_event or state_events asks for.
func (r *stateRun) announce(chunk *highstate.Chunk, entry *value.Map, total int) {
	data := value.NewMap("ret", entry)
	tag := fmt.Sprintf("salt/state_result/%s/%s/", r.job.JID, r.host.ID())
	switch asked := chunk.Args.Get("fire_event"); {
	case asked == true:
		tag += value.Str(chunk.Name)
	case value.Truthy(asked):
		tag += value.Str(asked)
	case r.options.Bool("state_events"):
		tag = fmt.Sprintf("salt/job/%s/prog/%s/%v", r.job.JID, r.host.ID(), entry.Get("__run_num__"))
		data.Set("len", total)
	default:
		return
	}
	if err := r.host.FireEvent(r.ctx, tag, data); err != nil && !errors.Is(err, job.ErrNoMaster) {
		r.host.Logger().Warn("a state's event was not sent", "tag", tag, "error", err)
	}
}
