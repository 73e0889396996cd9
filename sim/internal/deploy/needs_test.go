package deploy

import (
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/py/value"
)

func TestWhatNeedsHoldImpliesAbilities(t *testing.T) {
	offer := Offer{Abilities: map[Ability]string{LocalClient: "", Sample: "needs Linux"}, Workers: 2}
	for want, needs := range map[string]Needs{
		"it needs a master that brine starts": {Files: map[string]string{"a": ""}},
		"it needs a master":                   {MasterConfig: value.NewMap("a", 1)},
		"it so needs a master":                {Links: []LinkScope{{}}, When: " so"},
		"it needs Linux":                      Need(LocalClient, Sample),
		"only 2 workers":                      {Workers: 3},
	} {
		if err := offer.Grant("it", needs); exit.CodeOf(err) != exit.BadInput || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := offer.Grant("it", Needs{Abilities: []Ability{LocalClient}, Workers: 2}); err != nil {
		t.Error(err)
	}
}

func TestNeedsMergeWithoutChangingTheirParts(t *testing.T) {
	first := Needs{Files: map[string]string{"a": "1"}, MasterConfig: value.NewMap("list", []any{"a"}), Workers: 3}
	both := first.With(Needs{Files: map[string]string{"b": "2"}, MasterConfig: value.NewMap("list", []any{"b"}), Workers: 1})
	if len(both.Files) != 2 || !value.Equal(both.MasterConfig.Get("list"), []any{"a", "b"}) || both.Workers != 3 {
		t.Errorf("together they are %+v", both)
	}
	if len(first.Files) != 1 || len(first.MasterConfig.List("list")) != 1 {
		t.Errorf("the first became %+v", first)
	}
}
