package modules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/highstate"
	"brine/minion/internal/state"
)

// The retcodes of a state run.
const (
	retcodeCompile = 1
	retcodeFailure = 2
	retcodePillar  = 5
)

func stateModule() module {
	const (
		common = "*, saltenv=None, pillarenv=None, pillar=None, concurrent=False"
		byName = common + ", force=False"
		runs   = byName + ", exclude=None, state_events=None"
		named  = "mods, test=None, queue=None, " + byName
	)
	return module{
		"state.apply":          {"mods=None, " + runs + ", test=None, queue=None", "Apply the named SLS files, or without any the highstate.", inStateRun(stateApply)},
		"state.highstate":      {"test=None, queue=None, " + runs, "Apply what the top file gives this minion.", inStateRun(stateApply)},
		"state.running":        {"", "Describe the state runs that are under way.", stateRunning},
		"state.show_highstate": {"queue=None, " + byName, "Return the high data of the highstate.", inStateRun(stateShowHighstate)},
		"state.show_low_sls":   {named, "Return the states of SLS files as written, in their order.", inStateRun(stateShowLowSLS)},
		"state.show_lowstate":  {"queue=None, " + byName, "Return the states of the highstate, in their order.", inStateRun(stateShowLow)},
		"state.show_sls":       {named, "Return the high data of SLS files.", inStateRun(stateShowHigh)},
		"state.show_states":    {"queue=None, " + byName, "List the SLS files of the highstate, in the order of their first states.", inStateRun(stateShowStates)},
		"state.show_top":       {"queue=None, " + byName, "Return what the top file gives this minion.", inStateRun(stateShowTop)},
		"state.single":         {"fun, name, test=None, queue=None, " + common + ", **kwargs", "Apply one state function.", inStateRun(stateSingle)},
		"state.sls":            {"mods, test=None, exclude=None, queue=None, " + byName + ", state_events=None", "Apply the named SLS files.", inStateRun(stateApply)},
		"state.sls_exists":     {named, "Say whether SLS files exist and render.", stateSLSExists},
		"state.sls_id":         {"id_, " + named, "Apply one ID of the named SLS files, and what it needs.", inStateRun(stateSLSID)},
		"state.test":           {"mods=None, " + runs + ", !test=True, queue=None", "Run state.apply with test=True.", inStateRun(stateApply)},
		"state.top":            {"topfn, test=None, queue=None, " + runs, "Apply what another top file gives this minion.", inStateRun(stateApply)},
	}
}

// inStateRun gives do its turn and a fresh pillar, and makes an answer of a refused state tree.
func inStateRun(do func(*stateRun) (any, error)) handler {
	return func(s *session, a pycall.Args) (answer any, err error) {
		err = s.inTurn(a, func() error {
			run, err := s.startStateRun(a)
			if err != nil {
				return err
			}
			if faults := run.pillar.List("_errors"); len(faults) > 0 && !a.Bool("force") {
				answer, s.retcode = append([]any{"Pillar failed to render with the following messages:"}, faults...), retcodePillar
				return nil
			}
			answer, err = do(run)
			return err
		})
		if problems, refused := errors.AsType[highstate.Problems](err); refused {
			s.retcode = retcodeCompile
			return []string(problems), nil
		}
		return answer, err
	}
}

func stateApply(r *stateRun) (any, error) {
	wanted, err := r.wanted()
	if err != nil {
		return nil, err
	}
	if wanted.Len() == 0 {
		return r.noStates("No Top file or master_tops data matches found. Please see master log for details."), nil
	}
	high, err := r.gather(wanted)
	if err != nil {
		return nil, err
	}
	if high.Empty() && !r.args.Bool("mods") {
		return r.noStates("No states found for this minion"), nil
	}
	chunks, err := high.Compile(state.Reacts)
	if err != nil {
		return nil, err
	}
	return r.apply(chunks)
}

func (r *stateRun) noStates(comment string) *value.Map {
	r.retcode = retcodeFailure
	return value.NewMap("no_|-states_|-states_|-None",
		value.NewMap("result", false, "comment", comment, "name", "No States", "changes", value.NewMap(), "__run_num__", 0))
}

func stateSLSID(r *stateRun) (any, error) {
	chunks, err := r.compile()
	if err != nil {
		return nil, err
	}
	if chunks = state.WithNeeds(chunks, r.args.Text("id_")); len(chunks) == 0 {
		return nil, pycall.Invalidf("No matches for ID '%s' found in SLS '%s' within saltenv '%s'", r.args.Text("id_"), r.args.Text("mods"), r.saltenv(r.args))
	}
	return r.apply(chunks)
}

func stateSingle(r *stateRun) (any, error) {
	fun, name := r.args.Text("fun"), r.args.Text("name")
	if _, exists := state.Signatures()[fun]; !exists {
		return nil, highstate.Problems{fmt.Sprintf("Specified state '%s' was not found", fun)}
	}
	chunk := &highstate.Chunk{ID: name, Name: name, Saltenv: r.saltenv(r.args), Args: r.args.Extra}
	chunk.Module, chunk.Function, _ = strings.Cut(fun, ".")
	for _, requisite := range highstate.Requisites() {
		if chunk.Args.Has(requisite) {
			return nil, pycall.Invalidf("A single state has no other that '%s' could name", requisite)
		}
	}
	return r.apply([]*highstate.Chunk{chunk})
}

func stateShowTop(r *stateRun) (any, error) { return r.wanted() }

func stateShowHigh(r *stateRun) (any, error) {
	high, err := r.high()
	if err != nil {
		return nil, err
	}
	return high.Data(), high.Verify()
}

// stateShowHighstate fails as Salt's does, which judges the high data as if it were results.
func stateShowHighstate(r *stateRun) (any, error) {
	r.retcode = retcodeFailure
	return stateShowHigh(r)
}

func stateShowLow(r *stateRun) (any, error) { return lowData(r.compile()) }

func stateShowLowSLS(r *stateRun) (any, error) {
	high, err := r.high()
	if err != nil {
		return nil, err
	}
	return lowData(high.CompileAsWritten(state.Reacts))
}

func lowData(chunks []*highstate.Chunk, err error) (any, error) {
	data := make([]any, len(chunks))
	for i, chunk := range chunks {
		data[i] = chunk.Data()
	}
	return data, err
}

func stateShowStates(r *stateRun) (any, error) {
	chunks, err := r.compile()
	names := []string{}
	for _, chunk := range chunks {
		if !slices.Contains(names, chunk.SLS) {
			names = append(names, chunk.SLS)
		}
	}
	return names, err
}

func stateSLSExists(s *session, a pycall.Args) (any, error) {
	high, err := inStateRun(stateShowHigh)(s, a)
	_, rendered := high.(*value.Map)
	return rendered, err
}
