package salttest_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"brine/internal/salt/realsalt/salttest"
)

// failure returns the message with which a helper ends its test, or "" if it does not.
func failure(t *testing.T, helper func(testing.TB)) string {
	spy, ended := &fatalSpy{TB: t}, make(chan struct{})
	go func() {
		defer close(ended)
		helper(spy)
	}()
	<-ended
	return spy.message
}

type fatalSpy struct {
	testing.TB
	message string
}

func (s *fatalSpy) Fatal(args ...any) { s.Fatalf("%s", fmt.Sprint(args...)) }

func (s *fatalSpy) Fatalf(format string, args ...any) {
	s.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestAnyExitIsAResult(t *testing.T) {
	for script, want := range map[string]salttest.Result{
		"echo $WORD; echo err >&2; exit 3": {Stdout: "out\n", Stderr: "err\n", Code: 3},
		"kill -KILL $$":                    {Code: -1},
	} {
		if got := salttest.Run(t, []string{"WORD=out"}, "sh", "-c", script); got != want {
			t.Errorf("%s: got %v", script, got)
		}
	}
}

// A helper that carried on in these cases would let a test pass that had examined nothing.
func TestHelpersFailTheirTest(t *testing.T) {
	for want, helper := range map[string]func(testing.TB){
		"no-such-program": func(t testing.TB) { salttest.Run(t, nil, "/no-such-program") },
		"a JSON object":   func(t testing.TB) { salttest.Result{Stdout: "[]"}.JSON(t) },
		"no-such-corpus":  func(t testing.TB) { salttest.Corpus(t, "no-such-corpus") },
		"ended (exit status 7) during the wait for it": func(t testing.TB) {
			salttest.Start(t, nil, "sh", "-c", "exit 7").Await(t, "it", func() bool { return false })
		},
	} {
		if got := failure(t, helper); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestADaemonKeepsItsLogOverARestartAndEndsWithItsTest(t *testing.T) {
	var starts []<-chan struct{}
	t.Run("owner", func(t *testing.T) {
		daemon := salttest.Start(t, nil, "sh", "-c", "echo up; exec sleep 600")
		daemon.Await(t, "the first start", func() bool { return daemon.Log() == "up\n" })
		starts = append(starts, daemon.Done())
		daemon.Restart(t)
		daemon.Await(t, "the second start", func() bool { return daemon.Log() == "up\nup\n" })
		starts = append(starts, daemon.Done())
	})
	for i, done := range starts {
		select {
		case <-done:
		default:
			t.Errorf("start %d outlived the test", i+1)
		}
	}
}

func TestACorpusHasOneCaseToALine(t *testing.T) {
	dir := salttest.TempDir(t)
	salttest.WriteTree(t, dir, map[string]string{"a/cases": "## heading\n\n# kept \na␍␤␉b\n"})
	if got := salttest.Corpus(t, filepath.Join(dir, "a/cases")); !slices.Equal(got, []string{"# kept ", "a\r\n\tb"}) {
		t.Errorf("got %q", got)
	}
}

func TestMutantsAreRepeatableAndCloseToTheirCase(t *testing.T) {
	mutate := func() []string {
		return salttest.Mutants([]string{"abcdef"}, regexp.MustCompile("."), []string{"X"}, 50)
	}
	if !slices.Equal(mutate(), mutate()) {
		t.Error("two calls differ")
	}
	for _, mutant := range mutate() {
		if mutant == "abcdef" || len(strings.ReplaceAll(mutant, "X", "")) < 4 || strings.Count(mutant, "X") > 2 {
			t.Errorf("%q is not one or two edits away", mutant)
		}
	}
}
