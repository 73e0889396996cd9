package master_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

func TestMistakesInOptionsStopTheStart(t *testing.T) {
	for options, want := range map[string]string{
		"ssl: {certfile: x}":                                         "needs the transport tcp or ws",
		"require_minion_sign_messages: true":                         "would weaken security",
		"max_minions: 10":                                            "would weaken security",
		"user: somebody-else":                                        "changing user is not supported",
		"worker_threads: 0":                                          "worker_threads",
		"auto_accept: 'False'":                                       "auto_accept",
		"transport: raet":                                            "transport",
		"hash_type: sha3":                                            "hash_type",
		"fileserver_backend: [gitfs]":                                `only roots is supported, not "gitfs"`,
		"publisher_acl_blacklist: {module: [cmd]}":                   `"module" is not such a list`,
		"external_auth: {sharedsecret: {admin: ['.*']}}":             "needs the option sharedsecret",
		"external_auth: {file: {admin: ['.*']}}":                     "^filename is missing",
		"external_auth: {file: {^filename: x, ^filetype: htpasswd}}": "only text is supported",
	} {
		s := newSite(t, options)
		if err := s.try(); exit.CodeOf(err) != exit.BadInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want bad input with %q", options, err, want)
		}
		if _, err := os.Stat(s.CacheDir()); err == nil {
			t.Errorf("%s: the failed start wrote files", options)
		}
	}
	if err := newSite(t, "").try("round-robin"); exit.CodeOf(err) != exit.BadInput || !strings.Contains(err.Error(), `"round-robin-dispatch"`) {
		t.Errorf("a misspelt quirk gave %v", err)
	}
}

func TestAnUnknownOptionGetsOneWarning(t *testing.T) {
	log := start(t, "auto_acept: true\nmax_minions: 0").log.String()
	if strings.Count(log, "\n") != 1 || !strings.Contains(log, "[WARNING ]") || !strings.Contains(log, "auto_acept") {
		t.Errorf("the log holds:\n%s", log)
	}
}

func TestASecondMasterLeavesTheFirstAlone(t *testing.T) {
	first := start(t, "")
	first.join(t, "web")
	second := *first
	if err := second.try(); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Fatalf("a master in the same folder started with %v", err)
	}
	third := newSite(t, "")
	third.config.Set("ret_port", first.master.RequestAddr().(*net.TCPAddr).Port)
	if err := third.try(); err == nil || !strings.Contains(err.Error(), "ret_port") {
		t.Fatalf("a master on the same port started with %v", err)
	}
	events := first.listen(t)
	events.await(t, "salt/job/"+first.publish(t).Text("jid")+"/new")
}

func TestNewKeysFollowTheAutomaticRules(t *testing.T) {
	s := newSite(t, "auto_accept: false\nautosign_file: $ROOT/sign\nautoreject_file: $ROOT/reject")
	salttest.WriteTree(t, s.Dir, map[string]string{
		"sign": "# db*\nweb*\r\napp[0-9]+\n", "reject": "\ufeffweb-bad\r\n",
		"pki/minions_autosign/once": "", "pki/minions_autosign/late": "",
	})
	check(t, os.Chtimes(filepath.Join(s.PKIDir(), "minions_autosign", "late"), time.Time{}, time.Now().Add(-3*time.Hour)))
	s.start(t)
	for _, id := range []string{"web1", "app12", "app12x", "db", "web-bad", "once", "late"} {
		s.puppet(t, id, 3).signIn(t)
	}
	check(t, os.Chmod(filepath.Join(s.Dir, "sign"), 0o666))
	s.puppet(t, "web2", 3).signIn(t)
	same(t, "keys", s.wheel(t, "key.glob_match", "match", "*"),
		yaml("{minions: [app12, once, web1], minions_pre: [app12x, db, late, web2], minions_rejected: [web-bad]}"))
}

func TestAnUnreadableRejectListLeavesKeysPending(t *testing.T) {
	s := newSite(t, "auto_accept: true\nautoreject_file: $ROOT/reject")
	salttest.WriteTree(t, s.Dir, map[string]string{"reject": "# caf\xe9\nweb\n"})
	s.start(t).puppet(t, "web", 3).signIn(t)
	same(t, "keys", s.wheel(t, "key.glob_match", "match", "*"), yaml("minions_pre: [web]"))
	same(t, "the log names the cause", strings.Contains(s.log.String(), "save the file as UTF-8"), true)
}

func TestOpenModeTakesAnyKey(t *testing.T) {
	s := start(t, "auto_accept: false\nopen_mode: true")
	s.join(t, "web")
	other := s.puppet(t, "web", 3).withKeyOf("other")
	other.signIn(t)
	same(t, "a request under the new key", other.ask(t, "_file_envs"), []string{"base"})
}

func TestOldJobsTokensAndSessionsExpire(t *testing.T) {
	s := start(t, eauthOptions+"loop_interval: 1\nkeep_jobs_seconds: 1000\npublish_session: 1000\nrunner_returns: false")
	web := s.join(t, "web")
	jid := s.publish(t).Text("jid")
	s.clear(t, login("admin").Set("cmd", "mk_token"))
	same(t, "jobs", asMap(s.runner(t, "jobs.list_jobs")).Names(), []string{jid})
	check(t, s.control.StepClock(patient(t), 2000*time.Second))
	salttest.Eventually(t, "the session to end", func() bool { return web.ask(t, "_file_envs") == badLoad })
	same(t, "jobs once old", s.runner(t, "jobs.list_jobs"), M())
	same(t, "tokens once old", len(must(os.ReadDir(filepath.Join(s.CacheDir(), "tokens")))), 0)
}

func TestRotationRestartsTheSerialAndKeepsSessions(t *testing.T) {
	s := start(t, "")
	web := s.join(t, "web")
	s.publish(t)
	jobs, before := web.subscribe(t), web.shared.Secret()
	check(t, s.control.RotateKey(patient(t)))
	same(t, "a request in the old session", web.ask(t, "_file_envs"), []string{"base"})
	web.signIn(t)
	s.publish(t)
	same(t, "the serial", jobs.next(t).Get("serial"), 1)
	same(t, "the key changed", web.shared.Secret() != before, true)
}

func TestRunnersWaitForMinionsAtWorkAndNameTheSilent(t *testing.T) {
	s := start(t, "timeout: 0.01\ngather_job_timeout: 120")
	web := s.join(t, "web")
	jobs, events := web.subscribe(t), s.listen(t)
	run := func(function string, pairs ...any) (tag string) {
		return s.clear(t, M("cmd", "runner", "fun", function, "key", s.rootKey(), "kwarg", M(pairs...))).Text("tag") + "/ret"
	}
	done := run("salt.execute", "kwarg", M("tgt", "*", "fun", "test.arg", "arg", []any{1}, "kwarg", M("a", 2), "metadata", M("b", 3)))
	job := jobs.next(t)
	same(t, "the job", []any{job.Get("arg"), job.Get("metadata")}, []any{[]any{1, M("__kwarg__", true, "a", 2)}, M("b", 3)})
	for range 2 {
		probe := jobs.next(t)
		same(t, "the probe", []any{probe.Get("fun"), probe.Get("arg")}, []any{"saltutil.find_job", []any{job.Get("jid")}})
		web.ask(t, "_return", answer(probe.Text("jid"), job)...)
	}
	web.ask(t, "_return", answer(job.Text("jid"), "done")...)
	same(t, "salt.execute", events.await(t, done).Get("return"), M("web", "done"))

	jobs = web.subscribe(t)
	done = run("jobs.active")
	asked := jobs.next(t)
	for asked.Get("fun") != "saltutil.running" {
		asked = jobs.next(t)
	}
	web.ask(t, "_return", answer(asked.Text("jid"), []any{job.Set("pid", 7)})...)
	active := events.await(t, done).Map("return").Map(job.Text("jid"))
	same(t, "jobs.active", []any{active.Get("Function"), active.Get("Running")}, []any{"test.arg", []any{M("web", 7)}})

	same(t, "a silent minion", s.runner(t, "salt.execute", "tgt", "*", "fun", "test.ping", "gather_job_timeout", 0.01), M("web", false))
	same(t, "manage.down", s.runner(t, "manage.down", "removekeys", true, "gather_job_timeout", 0.01), []string{"web"})
	same(t, "keys afterwards", s.wheel(t, "key.list", "match", "accepted"), M("minions", []any{}))
	for function, want := range map[string]string{"manage.upp": `did you mean "manage.up"`, "jobs.list_job": `"jid" is missing`} {
		if said, _ := s.runner(t, function).(string); !strings.Contains(said, want) {
			t.Errorf("%s said %q", function, said)
		}
	}
}

func TestPasswordFile(t *testing.T) {
	s := newSite(t, "external_auth: {file: {^filename: $ROOT/users, ^hashtype: md5, ann: ['.*'], '*': [test.ping]}}")
	salttest.WriteTree(t, s.Dir, map[string]string{"users": "\ufeffann:0cc175b9c0f1b6a831c399e269772661\r\n\nbroken\nbob:c4ca4238a0b923820dcc509a6f75849b"})
	s.start(t)
	for _, c := range [][]any{{"ann", "a", []any{".*"}}, {"bob", 1, []any{"test.ping"}}, {"bob", "a", nil}, {"broken", "", nil}, {"ann", "0cc175b9c0f1b6a831c399e269772661", nil}} {
		token := s.clear(t, M("cmd", "mk_token", "eauth", "file", "username", c[0], "password", c[1]))
		same(t, "the permissions of "+c[0].(string), token.Get("auth_list"), c[2])
	}
}
