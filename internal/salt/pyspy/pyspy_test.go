package pyspy

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/salt/realsalt/salttest"
)

const spinsAndNaps = `
import sys, threading, time
def nap(): time.sleep(600)
def spin():
    sys.stdout.write("spinning"); sys.stdout.flush()
    while True: pass
threading.Thread(target=nap).start()
spin()
`

func TestSaltsPythonsShowOnlyTheThreadThatRuns(t *testing.T) {
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{"script.py": spinsAndNaps})
	for _, release := range []string{salttest.LTS, "3008.3"} {
		python := salttest.Start(t, nil, filepath.Join(salttest.Install(t, release).Dir, "bin", "python"), filepath.Join(dir, "script.py"))
		python.Await(t, "its threads", func() bool { return strings.Contains(python.Log(), "spinning") })
		spy, err := Install(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var samples []Sample
		salttest.Eventually(t, "a sample", func() bool {
			recording, err := spy.Record(t.Context(), python.PID(), 100, false)
			if err != nil {
				t.Fatal(err)
			}
			salttest.Eventually(t, "py-spy to begin", recording.Begun)
			time.Sleep(300 * time.Millisecond)
			samples, _ = recording.Stop()
			return len(samples) > 0
		})
		stacks, err := spy.Dump(t.Context(), python.PID())
		if python.Kill(); err != nil || !strings.HasPrefix(stacks[0][0], "spin ") || slices.ContainsFunc(samples, func(s Sample) bool { return strings.Contains(s.Frames, "nap ") }) {
			t.Errorf("on %s it sampled %v, and dumped %q, with %v", release, samples, stacks, err)
		}
	}
}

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
