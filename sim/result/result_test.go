package result

import (
	"reflect"
	"strings"
	"testing"
)

func TestASavedResultLoadsUnlessItsFormatIsLater(t *testing.T) {
	dir, want := t.TempDir(), &Result{Format: Format, Verdict: Fail, Checks: []Check{{Name: "intact", Causes: map[string]int64{"logged": 2}}}}
	if err := want.Save(dir); err != nil {
		t.Fatal(err)
	}
	if got, err := Load(dir); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	want.Format++
	_ = want.Save(dir)
	if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), "reads formats 1 to") {
		t.Errorf("a later format gave %v", err)
	}
}

func TestTheCeilingIsTheLastRunOfTheLeastLoadThatDidNotHold(t *testing.T) {
	answer := Answer{Holds: 200, Trials: []Trial{{Load: 200}, {Load: 800}, {Load: 400, Dir: "first"}, {Load: 400, Dir: "again"}}}
	if got := answer.Ceiling(); got == nil || got.Dir != "again" {
		t.Errorf("got %+v", got)
	}
	if answer.Holds = 800; answer.Ceiling() != nil {
		t.Error("a search in which all held has a ceiling")
	}
}
