package promise

import (
	"context"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/sim/internal/deploy"
)

// stateTree runs its second state first, fails its third, and so must not run its fourth.
const stateTree = `
second:
  test.configurable_test_state:
    - {changes: false}
    - {comment: "{{ grains.id }} {{ pillar.word }}"}
    - require: [{test: first}]
first: test.succeed_with_changes
third: test.fail_without_changes
fourth:
  test.succeed_with_changes:
    - require: [{test: third}]
`

func stateNeeds(*roster) deploy.Needs {
	return deploy.Needs{Files: map[string]string{"brine/promises/states.sls": stateTree}}
}

// states has a real minion render and run a tree in which a state fails.
func states(e *exercise) {
	const someStateFailed = 2
	minion, word := e.real[len(e.real)-1], e.mark()
	r := e.job(failing(on([]string{minion}, "state.apply", "brine.promises.states").with("pillar", value.NewMap("word", word)), someStateFailed))
	if e.stopped() {
		return
	}
	var outcomes []any
	all := r.results.Map(minion)
	for name := range all.Named() {
		state := all.Map(name)
		number, _ := state.Int("__run_num__")
		outcomes = append(outcomes, []any{number, state.Get("result"), state.Map("changes").Len() > 0, state.Text("comment") == minion+" "+word})
	}
	slices.SortFunc(outcomes, func(a, b any) int { return strings.Compare(show(a), show(b)) })
	e.expect(about("wrong-return", "the order, result, changes and rendering of the states in %s", r).on(minion, r.jid),
		[]any{[]any{0, true, true, false}, []any{1, true, false, true}, []any{2, false, false, false}, []any{3, false, false, false}}, outcomes)
	e.expect(about("wrong-return-event", "the outputter that is named for %s", r).under(rightEvents).on(minion, r.jid), "highstate", e.bus.On("mark " + r.mark)[0].Data.Get("out"))
	want := value.NewMap("out", "highstate", "retcode", someStateFailed, "return", all)
	e.eventually(about("differs-from-bus", "what jobs.list_job has of %s", r).under(jobCache).on(minion, r.jid), want, e.poll(func(ctx context.Context) (any, error) {
		found, err := e.runner(ctx, client.Call{Function: "jobs.list_job", Args: []any{r.jid}})
		return pick(found.Map("Result").Map(minion), want.Names()...), err
	}))
}
