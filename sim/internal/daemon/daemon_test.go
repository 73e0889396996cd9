package daemon

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"brine/internal/event"
	"brine/internal/salt/realsalt"
	"brine/sim/history"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLogEntries(t *testing.T) {
	var got []string
	reader := &logReader{path: filepath.Join(t.TempDir(), "log"), emit: func(text string, _ history.Outcome) { got = append(got, text) }}
	reader.poll()
	file := must(os.Create(reader.path))
	defer file.Close()
	for _, piece := range []string{
		"stray\n2026-01-01 00:00:00,000 [salt.x][INFO    ][1] quiet\nand long\n",
		"2026-01-01 00:00:00,000 [salt.x][ERROR   ][1] bad\nTraceback (most recent call last):\n  File",
		" x\nValueError: Unpack failed\n",
		"",
		"[DEBUG   ] quiet\nTraceback (most recent call last):\n",
		"[WARNING ] cut sho",
	} {
		must(file.WriteString(piece))
		reader.poll()
	}
	reader.finish()
	want := []string{"stray", "bad\nTraceback (most recent call last):\n  File x\nValueError: Unpack failed", "Traceback (most recent call last):", "cut sho"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzLogReaderLosesNoError(f *testing.F) {
	f.Add("[INFO    ] a\n\xff")
	f.Add(strings.Repeat("x", 3*maxEntry))
	f.Fuzz(func(t *testing.T, before string) {
		var last string
		reader := &logReader{path: filepath.Join(t.TempDir(), "log"), emit: func(text string, _ history.Outcome) { last = text }}
		check(t, os.WriteFile(reader.path, []byte(before+"\n[ERROR   ] the end\n"), 0o600))
		if reader.finish(); last != "the end" {
			t.Errorf("the last entry is %q", last)
		}
	})
}

func TestShortTitle(t *testing.T) {
	for title, want := range map[string]string{
		"/v/bin/python /v/bin/salt-master -c /r/etc ReqServer MWorker-0": "salt-master ReqServer MWorker-0",
		"/v/bin/python /v/bin/salt-minion -c /r/etc":                     "salt-minion",
		"/bin/sh -c echo secret":                                         "sh",
		"":                                                               "",
	} {
		if got := shortTitle(title); got != want {
			t.Errorf("%q became %q", title, got)
		}
	}
}

func TestOnlyAnEndThatNobodyAskedForIsADeath(t *testing.T) {
	events, deaths := make(chan event.Event, 100), make(chan string, 2)
	dir := t.TempDir()
	d := &Daemon{
		Name: "master-0", Argv: []string{"sh", "-c", "echo the-secret; exec sleep 600"}, Log: filepath.Join(dir, "log"), Secret: "the-secret", Root: realsalt.Root{Dir: dir},
		Recorder: event.NewRecorder(must(history.NewRecorder(io.Discard, history.Header{}))).Divert(func(e event.Event) { events <- e }),
		OnDeath:  func(death Death) { deaths <- death.Daemon },
	}
	check(t, d.Start())
	if logged, ok := (<-events).(*event.Logged); !ok || logged.Text != "(password)" {
		t.Errorf("the first event is %+v", logged)
	}
	check(t, d.Restart(t.Context()))
	check(t, d.Signal(must(d.Processes())[0].PID, syscall.SIGKILL))
	<-deaths
	if d.Retire(); len(deaths) > 0 || d.Start() == nil {
		t.Error("the restart counted as a death, or a retired daemon started")
	}
}

func TestWhichEntriesTellOfADeadChild(t *testing.T) {
	for entry, want := range map[string]string{
		"Process Process-3:\nTraceback (most recent call last):\nImportError: x":                 "Process",
		"Process RunNetapi(salt.loaded.int.netapi.rest_cherrypy):\nTraceback":                    "RunNetapi",
		"An un-handled exception from the multiprocessing process 'MWorker-0' was caught:":       "MWorker",
		"An un-handled exception from the multiprocessing process 'Maintenance' was caught:":     "",
		"Process FileServerUpdate:\nTraceback":                                                   "",
		"Error in function _return:\nTraceback (most recent call last):\nKeyError: 'Process x:'": "",
	} {
		got := ""
		(&Daemon{OnDeath: func(death Death) { got = death.Child }}).reportChildren(entry)
		if got != want {
			t.Errorf("%q: got %q", entry, got)
		}
	}
}
