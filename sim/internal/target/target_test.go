package target

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/scenarios"
)

func checkBadInput(t *testing.T, err error, want string) {
	t.Helper()
	if exit.CodeOf(err) != exit.BadInput || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v; want bad input with %q", err, want)
	}
}

func TestBadFlags(t *testing.T) {
	t.Setenv(passwordVariable, "")
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{"list": "- a", "broken": "a: [", "etc/master": "ret_port: many"})
	for args, want := range map[string]string{
		"--salt 3008.3 --salt-minion 3006.9":                    "both sides",
		"--salt 3008.3 --master-config DIR":                     "cannot go with a running master",
		"--master-config DIR --file-root DIR":                   "not for a running one",
		"--master-config DIR --master 127.0.0.1":                "give one",
		"--master 127.0.0.1":                                    "needs --api",
		"--api http://127.0.0.1:1":                              "needs --master",
		"--python python3":                                      "needs --salt",
		"--transport tcp":                                       "master.config.transport",
		"--master 127.0.0.1:1 --api http://127.0.0.1:1":         "--ret-port",
		"--master 127.0.0.1 --api 127.0.0.1:1":                  "takes a URL",
		"--master 127.0.0.1 --api http://a:b@127.0.0.1:1":       "no credentials",
		"--master 127.0.0.1 --api http://127.0.0.1:1":           "SALTAPI_PASS",
		"--master 127.0.0.1 --api http://[::1]:1 --transport x": "--transport",
		"--salt 3008":                 "3008.0",
		"--pillar-root DIR/list":      "needs a folder",
		"--master-config DIR":         "no file named master",
		"--master-config DIR/etc":     "ret_port",
		"--master-overlay DIR/absent": "absent",
		"--master-overlay DIR/list":   "name: value",
		"--master-overlay DIR/broken": "broken",
	} {
		var flags, again Flags
		words := strings.Fields(strings.ReplaceAll(args, "DIR", dir))
		for _, into := range []*Flags{&flags, &again} {
			set := pflag.NewFlagSet("", pflag.ContinueOnError)
			into.AddTo(set)
			check(t, set.Parse(words))
			words = flags.Args()
		}
		_, err := Resolve(t.Context(), again, nil)
		checkBadInput(t, err, want)
	}
	checkBadInput(t, Flags{Salt: "3008.3", MasterQuirks: []string{"q"}}.Validate(), "for the built-in master")
}

func TestScenarioCannotMoveADaemon(t *testing.T) {
	for name, v := range map[string]any{
		"interface": "0.0.0.0", "master": 2130706433, "ret_port": 4506, "root_dir": "/", "log_file": "x", "include": "x", "discovery": true,
		"ipc_mode": "tcp", "rest_tornado": value.NewMap(), "file_roots": value.NewMap(), "ext_pillar": []any{}, "engines": []any{},
		"gitfs_remotes": []any{"x"}, "event_return": "x", "an_option_of_next_year": "x", "master_type": "func", "log_level": "quiet",
	} {
		checkBadInput(t, CheckOptions(simulated(value.NewMap(name, v))), "master.config."+name)
		scenario := simulated(nil)
		scenario.Minions[0].Config = value.NewMap(name, v)
		checkBadInput(t, CheckOptions(scenario), "minions.web.config."+name)
	}
	check(t, CheckOptions(simulated(value.NewMap("worker_threads", 8, "transport", "tcp", "timeout", 0.5, "job_cache", false, "log_level", "info", "master_type", "failover"))))
}

func TestRunningMasterRefusesWhatItCannotProvide(t *testing.T) {
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{"master": "root_dir: " + dir})
	target := must(Resolve(t.Context(), Flags{MasterConfig: dir}, nil))
	check(t, target.Check(simulated(nil)))
	for want, change := range map[string]func(*scenarios.Scenario){
		"kind real":    func(s *scenarios.Scenario) { s.Minions[0].Kind = "real" },
		"master.count": func(s *scenarios.Scenario) { s.Master.Count = 2 },
		"--api":        func(s *scenarios.Scenario) { s.Master.API = "tornado" },
		"of its own":   func(s *scenarios.Scenario) { s.Files = map[string]string{"a": ""} },
	} {
		scenario := simulated(nil)
		change(scenario)
		checkBadInput(t, target.Check(scenario), want)
	}
}

func TestMasterThatHangsGivesTheEndOfItsLog(t *testing.T) {
	program := filepath.Join(t.TempDir(), "hang")
	check(t, os.WriteFile(program, []byte("#!/bin/sh\nexec sleep 600"), 0o755))
	b := newBench(t, Flags{Executable: program}, simulated(nil))
	b.setup.Patience = 200 * time.Millisecond
	_, err := b.target.Start(t.Context(), b.setup)
	if exit.CodeOf(err) != exit.CouldNotRun || !strings.Contains(err.Error(), "master-0 did not come up within 200ms") || !strings.Contains(err.Error(), "the log is empty") {
		t.Errorf("err = %v", err)
	}
}

func TestLogEntries(t *testing.T) {
	var got []string
	reader := &logReader{path: filepath.Join(t.TempDir(), "log"), emit: func(text string) { got = append(got, text) }}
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
		reader := &logReader{path: filepath.Join(t.TempDir(), "log"), emit: func(text string) { last = text }}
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
