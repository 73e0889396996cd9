package workload

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"brine/internal/event"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/observe"
)

const stepOrder = "step-order"

type orchestration struct {
	Steps int `yaml:"steps" min:"2" max:"50" doc:"How many steps. Each is a job for the whole group, and requires the one before."`
}

func newOrchestration() any { return &orchestration{Steps: 3} }

// sls lists the steps last to first, so that only their requisites can put them in order.
func (o *orchestration) sls(ids []string, timeout time.Duration) string {
	states := value.NewMap()
	for step := o.Steps; step > 0; step-- {
		options := []any{
			value.NewMap("name", "test.echo"), value.NewMap("tgt", ids), value.NewMap("tgt_type", "list"), value.NewMap("expect_minions", true),
			value.NewMap("timeout", wholeSeconds(timeout)), value.NewMap("arg", []any{fmt.Sprint("WORD-", step)}),
		}
		if step > 1 {
			options = append(options, value.NewMap("require", []any{value.NewMap("salt", fmt.Sprint("step", step-1))}))
		}
		states.Set(fmt.Sprint("step", step), value.NewMap("salt.function", options))
	}
	// The ids are the user's text, and no part of the template.
	return "{% raw %}" + strings.ReplaceAll(saltyaml.Dump(states), "- WORD-", "- {% endraw %}{{ pillar['word'] }}{% raw %}-") + "{% endraw %}\n"
}

func (o *orchestration) Prepare(setup *Setup) (*Driver, error) {
	ids := setup.Scenario.IDs(setup.Minions)
	if slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(id, "{%") }) {
		return nil, setup.refusef("writes its minions' ids into a template, so none can have {%% in it")
	}
	needs := deploy.Need(deploy.Orchestrate)
	needs.Files = map[string]string{"brine/" + setup.Name + ".sls": o.sls(ids, setup.Timing.Timeout)}
	return &Driver{
		Needs: needs, Compares: []string{stepOrder}, Plan: func(*Submission, string) {},
		Send: func(ctx context.Context, env *Env, s *Submission) Ending {
			ctx, cancel := context.WithTimeout(ctx, setup.Timing.Timeout)
			defer cancel()
			word := fmt.Sprint("orchestration", s.Submission)
			heard := env.Listener.Follow(word)
			env.sent(s, 0)
			began := env.Recorder.Now()
			result, err := env.Deployment.Masters()[0].Client.Runner(ctx, client.Call{
				Function: "state.orchestrate", Args: []any{"brine." + setup.Name}, Kwargs: value.NewMap("pillar", value.NewMap("word", word)),
			})
			steps, caughtUp := heard(ctx, err == nil)
			if err != nil {
				return callEnding(err)
			} else if !caughtUp {
				return Ending{Outcome: history.Unknown, Problem: "the orchestration's last event did not reach brine's listener"}
			}
			c := o.compare(steps, len(ids), succeeded(result))
			if env.Listener.Missed(began) {
				c.Outcome = history.OK
			}
			c.Submission, c.Took = s.Submission, env.Recorder.Now()-began
			if env.Recorder.Record(c); !succeeded(result) {
				return Ending{Outcome: history.Failed, Problem: "the orchestration failed: " + observe.Reason(env.Recorder, result.Value, nil)}
			}
			return Ending{Outcome: history.OK}
		},
	}, nil
}

// compare wants each step once, after every return of the one before. An orchestration that failed may have stopped early.
func (o *orchestration) compare(steps []observe.Step, minions int, whole bool) *event.Compared {
	// A fault may stop an orchestration, and is no reason for another order.
	c := &event.Compared{Check: stepOrder, Outcome: history.Failed}
	differs := func(cause, what string, observed, expected int) *event.Compared {
		c.Cause, c.What, c.Observed, c.Expected = cause, what, strconv.Itoa(observed), strconv.Itoa(expected)
		return c
	}
	current, returned := 0, map[string]bool{}
	for _, step := range steps {
		switch number, _ := strconv.Atoi(step.Name); {
		case step.Minion != "" && number == current:
			returned[step.Minion] = true
		case step.Minion != "":
		case number != current+1:
			return differs("out-of-order", fmt.Sprintf("the step that was published after %d others", current), number, current+1)
		case current > 0 && len(returned) < minions:
			return differs("too-early", fmt.Sprintf("the number of returns of step %d when the next was published", current), len(returned), minions)
		default:
			current, returned = number, map[string]bool{}
		}
	}
	if whole && current < o.Steps {
		return differs("skipped", "the number of steps in an orchestration that succeeded", current, o.Steps)
	} else if whole && len(returned) < minions {
		return differs("too-early", "the number of returns of the last step when the orchestration succeeded", len(returned), minions)
	}
	return c
}
