package choose

import (
	"io"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/scenarios"
	"brine/sim/internal/deploy"
)

func TestBadFlags(t *testing.T) {
	t.Setenv(deploy.PasswordVariable, "")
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
		"--master-overlay DIR/list":   "option: value",
		"--master-overlay DIR/broken": "broken",
	} {
		var flags, again deploy.Flags
		words := strings.Fields(strings.ReplaceAll(args, "DIR", dir))
		for _, into := range []*deploy.Flags{&flags, &again} {
			set := pflag.NewFlagSet("", pflag.ContinueOnError)
			into.AddTo(set)
			check(t, set.Parse(words))
			words = flags.Args()
		}
		_, err := Target(t.Context(), again, io.Discard)
		checkBadInput(t, err, want)
	}
	checkBadInput(t, deploy.Flags{Salt: "3008.3", MasterQuirks: []string{"q"}}.Validate(), "for the built-in master")
}

func checkBadInput(t *testing.T, err error, want string) {
	t.Helper()
	if exit.CodeOf(err) != exit.BadInput || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v; want bad input with %q", err, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func simulated(config *value.Map) *scenarios.Scenario {
	return &scenarios.Scenario{Master: scenarios.Master{Count: 1, Config: config}, Minions: []scenarios.Group{{Name: "web", Count: 2}}}
}
func TestScenarioCannotMoveADaemon(t *testing.T) {
	for name, v := range map[string]any{
		"interface": "0.0.0.0", "master": 2130706433, "ret_port": 4506, "root_dir": "/", "log_file": "x", "include": "x", "discovery": true,
		"ipc_mode": "tcp", "rest_tornado": value.NewMap(), "file_roots": value.NewMap(), "ext_pillar": []any{}, "engines": []any{},
		"gitfs_remotes": []any{"x"}, "event_return": "x", "an_option_of_next_year": "x", "master_type": "func", "log_level": "quiet",
	} {
		checkBadInput(t, deploy.CheckOptions(simulated(value.NewMap(name, v))), "master.config."+name)
		scenario := simulated(nil)
		scenario.Minions[0].Config = value.NewMap(name, v)
		checkBadInput(t, deploy.CheckOptions(scenario), "minions.web.config."+name)
	}
	check(t, deploy.CheckOptions(simulated(value.NewMap("worker_threads", 8, "transport", "tcp", "timeout", 0.5, "job_cache", false, "log_level", "info", "master_type", "failover"))))
}

func TestRunningMasterRefusesWhatItCannotProvide(t *testing.T) {
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{"master": "root_dir: " + dir})
	target, err := Target(t.Context(), deploy.Flags{MasterConfig: dir}, io.Discard)
	check(t, err)
	_, err = target.Offer(simulated(nil))
	check(t, err)
	for want, change := range map[string]func(*scenarios.Scenario){
		"kind real":    func(s *scenarios.Scenario) { s.Minions[0].Kind = "real" },
		"a syndic":     func(s *scenarios.Scenario) { s.Minions[0].Syndic = true },
		"master.count": func(s *scenarios.Scenario) { s.Master.Count = 2 },
		"--api":        func(s *scenarios.Scenario) { s.Master.API = "tornado" },
		"of its own":   func(s *scenarios.Scenario) { s.Files = map[string]string{"a": ""} },
	} {
		scenario := simulated(nil)
		change(scenario)
		_, err := target.Offer(scenario)
		checkBadInput(t, err, want)
	}
}
