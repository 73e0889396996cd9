package promise

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/scenarios"
	"brine/sim/internal/check"
)

func TestEachExerciseCanBeChosenAndHasACheck(t *testing.T) {
	field, _ := reflect.TypeFor[promises]().FieldByName("Of")
	choices := strings.Split(field.Tag.Get("enum"), ",")
	for _, s := range scripts {
		if !slices.Contains(choices, s.name) || !slices.ContainsFunc(check.Kinds(), func(k scenarios.Kind) bool { return k.Name == s.check }) {
			t.Errorf("%s is no choice, or %s no check", s.name, s.check)
		}
	}
	for _, choice := range choices {
		if !slices.ContainsFunc(scripts, func(s script) bool { return s.name == choice }) {
			t.Errorf("the choice %s does nothing", choice)
		}
	}
}

func TestOnlyEqualValuesAreShownAlike(t *testing.T) {
	if a, b := show([]any{value.NewMap("a", 1, "b", 2)}), show([]any{value.NewMap("b", 2, "a", 1)}); a != b {
		t.Errorf("the order of keys tells %s from %s", a, b)
	}
	long, seen := strings.Repeat("é", maxShown), map[string]bool{}
	for _, v := range []any{nil, false, 0, 0.0, "0", "", []any{}, value.NewMap(), []any{1, 2}, []any{2, 1}, long + "a", long + "b"} {
		if text := show(v); seen[text] || len(text) > 2*maxShown {
			t.Errorf("%s is ambiguous or too long", text)
		}
		seen[show(v)] = true
	}
}

func TestEventsAreFiledByJobMarkAndID(t *testing.T) {
	data := value.NewMap("id", "web-0", "metadata", value.NewMap(markKey, "m"))
	for tag, want := range map[string][]string{
		"salt/job/1/ret/web-0": {"ret 1", "mark m"}, "salt/job/1/new": {"new 1", "new"}, "salt/key": {"salt/key web-0"}, "salt/run/1/new": {"salt/run/1/new"},
	} {
		if got := topicsOf(bus.Event{Tag: tag, Data: data}); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", tag, got)
		}
	}
}

func TestFleetsThatWouldAnswerOtherwiseAreRefused(t *testing.T) {
	kinds := scenarios.Kinds{Workloads: []scenarios.Kind{Kind()}, Checks: check.Kinds()}
	for change, says := range map[string]string{
		"minions.0.skip_first_pillar=true":                                   "web can have no",
		"workloads.0.of=[pillars]":                                           `did you mean "pillar"`,
		"workloads=[{kind: promises, burst: 1}, {kind: promises, burst: 1}]": "one workload of kind promises",
	} {
		_, err := scenarios.Parse("test", []byte("{duration: 1s, minions: [{name: web}], workloads: [{kind: promises, burst: 1}], checks: all}"), kinds, change)
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v", change, err)
		}
	}
}
