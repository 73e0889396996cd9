package acceptance

import (
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/history"
)

func (r ran) option(t *testing.T, name string) history.Option {
	t.Helper()
	for _, option := range r.Options {
		if option.Name == name {
			return option
		}
	}
	t.Fatalf("no option %s in %s", name, r.printed)
	return history.Option{}
}

func (r ran) notes(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.printed.Stderr, text) {
			t.Errorf("%q is missing from %s", text, r.printed)
		}
	}
}

func TestAnOverlayIsReadAsSaltReadsItAndShownWithoutSecrets(t *testing.T) {
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{
		"etc/master":           "worker_threads: 7\ninclude: [site, gone]\nmysql.pass: 271828\n",
		"etc/master.d/a.conf":  "worker_threads: 2\nfile_roots: {base: [states]}\n",
		"etc/site":             "vault: {token: hunter2}\next_pillar: [{cmd_json: 'echo {} # hunter2'}]\n",
		"states/from-user.sls": "marked: {test.nop: []}\n",
	})
	t.Chdir(dir)
	for _, overlay := range []string{"etc/master", "etc"} {
		r := run(t, exit.Pass, scenarioFile(t, small), "--master-overlay", overlay, "--set", "master.config.worker_threads=3",
			"--set", "workloads.pings={kind: state, sls: from-user, burst: 1}", "--set", "checks=[error-rate: {max: 0%}]")
		if workers := r.option(t, "worker_threads"); string(workers.Value) != "2" || workers.From != "etc/master.d/a.conf" {
			t.Errorf("got %+v", workers)
		}
		r.notes(t, "etc/master.d/a.conf, etc/site", "without gone", "worker_threads takes the place of the scenario's 3")
		for _, format := range []string{"text", "json", "markdown", "junit", "html"} {
			report := brine(t, "report", r.dir, "--format", format).Stdout
			if !strings.Contains(report, "master.d/a.conf") || !strings.Contains(report, "cmd_json") || strings.Contains(report, "hunter2") || strings.Contains(report, "271828") {
				t.Errorf("the %s report lacks an option, or has a secret", format)
			}
		}
	}
	refused(t, "neither a file named master", "run", "fleet", "--master-overlay", "states")
}

func TestOptionsThatNoDaemonCouldWorkWithAreRefusedAtTheirLine(t *testing.T) {
	for option, says := range map[string]string{
		"worker_threads: 0": "1 or more", "worker_threads: 2.5": "whole number", "worker_threads: many": "whole number",
		"worker_pools: {fast: {worker_count: 0}}": "the pool fast", "gather_job_timeout: -1": "negative",
		"auto_accept: false": "cannot be set", "engines: [{a: b}]": "--master-overlay", "cluster_id: c": "cannot be set",
	} {
		name, _, _ := strings.Cut(option, ":")
		file := scenarioFile(t, small+"master:\n  config:\n    "+option+"\n")
		refused(t, "line 10: master.config."+name, "validate", file)
		refused(t, says, "validate", file)
	}
	file, out := scenarioFile(t, strings.Replace(small, "count: 3", "config: {auth_timeout: -5}", 1)), filepath.Join(t.TempDir(), "run")
	refused(t, "line 3: minions.web.config.auth_timeout", "validate", file)
	refused(t, "as changed by a flag: minions.web.config.id", "validate", file, "--set", "minions.web.config={id: 1}")
	refused(t, "1 or more", "run", "fleet", "--master-overlay", scenarioFile(t, "worker_threads: 0"), "--out", out)
	refused(t, "option job_cache: expected True or False", "run", "fleet", "--set", "master.config.job_cache=7", "--out", out)
	refused(t, "no_such_source", "run", "fleet", "--master-overlay", scenarioFile(t, "ext_pillar: [{no_such_source: {}}]"), "--out", out)
	refused(t, "option keysize", "run", "fleet", "--set", "minions.db={name: db, kind: real, config: {keysize: 8}}", "--out", out)
	refused(t, "line 8: not valid UTF-8; save the file as UTF-8", "validate", scenarioFile(t, small+"# caf\xe9\n"))
}

const misspelt = `duration: 1s
master: {config: {worker_threads: "2", worker_thread: 8, job_cache: "false"}}
minions:
  - {name: web, config: {auth_timeot: 5, random_reauth_delay: 1}}
  - {name: host, kind: real, config: {process_cont_max: 5, auth_tries: "3"}}
workloads: [{kind: job, minions: web, burst: 1}]
checks: [no-lost-return]
`

func TestAnUnknownOptionGetsANoteWithTheNearestName(t *testing.T) {
	r := run(t, exit.Pass, scenarioFile(t, misspelt))
	r.notes(t, `line 2: worker_thread is unknown to the built-in master; did you mean "worker_threads"?`,
		`line 4: auth_timeot is unknown to a simulated minion; did you mean "auth_timeout"?`, `did you mean "process_count_max"?`,
		"random_reauth_delay is unknown to a simulated minion\n")
	if string(r.option(t, "worker_threads").Value) != "2" || string(r.option(t, "job_cache").Value) != "false" || strings.Count(r.printed.Stderr, "note:") != 4 {
		t.Errorf("got %s", r.printed)
	}
}

func TestSaltNamesItsOptionsAndServesItsOtherBackends(t *testing.T) {
	salttest.Install(t, salttest.Latest)
	repository := t.TempDir()
	salttest.WriteTree(t, repository, map[string]string{"top.sls": "base: {'*': [mine]}", "mine.sls": "marked: {file.managed: [{name: /x}, {source: 'salt://from-git'}]}", "from-git": "x"})
	commit := `cd "$0" && git init -qb master && git add . && git -c user.name=t -c user.email=t@example.com commit -qm files`
	if made := salttest.Run(t, nil, "sh", "-c", commit, repository); made.Code != 0 {
		t.Fatal(made)
	}
	const scenario = `duration: 1s
master: {config: {worker_threads: 1, worker_thread: 8, process_count_max: 1}}
minions: [{name: web}]
files: {top.sls: "base: {'*': [broken]}", broken.sls: "a: {file.managed: [{name: /x}, {source: 'salt://absent'}]}"}
workloads: [{kind: state, sls: highstate, burst: 1}, {kind: file, burst: 1}]
checks: [intact, error-rate: {max: 0%}]
`
	overlay := scenarioFile(t, "timeout: '7'\nfileserver_backend: [gitfs]\ngitfs_remotes: ['file://"+repository+"']\n")
	r := run(t, exit.Pass, scenarioFile(t, scenario), "--salt", salttest.Latest, "--master-overlay", overlay)
	r.notes(t, "worker_thread is unknown to Salt "+salttest.Latest+`; did you mean "worker_threads"?`, "process_count_max is a minion's option", "top.sls is left out")
	// The user's state has one file, and so two payloads with its job; the third is the workload's file.
	if string(r.option(t, "timeout").Value) != "7" || r.check(t, "intact").Examined != 3 {
		t.Errorf("got %s", r.printed)
	}
}
