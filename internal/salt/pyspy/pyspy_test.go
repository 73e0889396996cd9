package pyspy

import (
	"slices"
	"testing"
)

func TestASampleBelongsToTheInnermostProcess(t *testing.T) {
	got := parse(`process 1:"salt-master";process 2:"salt-master; \"a b\" MWorker-0";run (salt/master.py);<lambda> (a b.py) 12` + "\n" +
		`process 1:"salt-master" 3` + "\n")
	if want := []Sample{{`salt-master; \"a b\" MWorker-0`, "run (salt/master.py);<lambda> (a b.py)", 12}}; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestYamaKeepsOutWhomItShould(t *testing.T) {
	for scope, want := range map[string][2]bool{"": {}, "0": {}, "1": {true, false}, "2": {true, false}, "3": {true, true}} {
		if got := [2]bool{obstacleAt(scope, false) != nil, obstacleAt(scope, true) != nil}; got != want {
			t.Errorf("at %q, a user and root are kept out: %v", scope, got)
		}
	}
}
