package master_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/crypt"
)

const badLoad = "bad load"

func guardedSite(t *testing.T, options string) *site {
	s := newSite(t, options)
	salttest.WriteTree(t, s.Dir, map[string]string{
		"files/motd": "hello", "outside": "secret",
		"pillar/top.sls": "base:\n  db: [db]\n", "pillar/db.sls": "password: secret\n",
	})
	return s.start(t)
}

// getsNothing checks every request for data.
func getsNothing(t *testing.T, p *puppet, why string) {
	t.Helper()
	for _, cmd := range []string{"_pillar", "_serve_file", "_file_list", "_mine_get", "_return"} {
		reply := p.ask(t, cmd, append(answer("1", true), "grains", M(), "path", "motd", "saltenv", "base", "loc", 0, "tgt", "*")...)
		same(t, fmt.Sprintf("%s by %s in version %d", cmd, why, p.version), reply, badLoad)
	}
}

func TestOnlyAnAcceptedKeyGetsData(t *testing.T) {
	for _, version := range []int{0, 2, 3} {
		s := guardedSite(t, "auto_accept: false\nminimum_auth_version: 0\nrotate_aes_key: false")
		db := s.puppet(t, "db", version)
		same(t, "a first sign-in", asMap(db.signIn(t)).Get("ret"), true)
		db.shared, db.session = crypt.NewKey(), crypt.NewKey()
		getsNothing(t, db, "a pending minion")

		s.wheel(t, "key.accept", "match", "db")
		db.signIn(t)
		same(t, "the pillar once accepted", db.pillar(t, M()), M("password", "secret"))

		impostor := s.puppet(t, "db", version).withKeyOf("impostor")
		same(t, "a sign-in under another key", asMap(impostor.signIn(t)).Get("ret"), false)
		impostor.shared, impostor.session = db.shared, db.session
		getsNothing(t, impostor, "an impostor with stolen keys")

		// As salt-key does it: the master is not told.
		check(t, os.Rename(filepath.Join(s.PKIDir(), "minions", "db"), filepath.Join(s.PKIDir(), "minions_rejected", "db")))
		getsNothing(t, db, "a rejected minion")
		same(t, "a sign-in once rejected", asMap(db.signIn(t)).Get("ret"), false)
	}
}

func TestAMinionCannotSpeakForAnother(t *testing.T) {
	s := guardedSite(t, "")
	web, db := s.join(t, "web"), s.join(t, "db")
	jid, events := s.publish(t).Text("jid"), s.listen(t)
	same(t, "a return for another", web.ask(t, "_return", append(answer(jid, true), "id", "db")...), badLoad)
	same(t, "another's pillar", web.pillar(t, M(), "id", "db"), badLoad)
	same(t, "the pillar by a false grain", web.pillar(t, M("id", "db")), M())

	forger := s.puppet(t, "db", 3)
	forger.session, forger.tok = web.session, web.tok
	getsNothing(t, forger, "a minion under another's id")
	forger.version, forger.shared = 2, web.shared
	getsNothing(t, forger, "a minion that claims to be old")

	forgery := M("id", "db", "jid", jid, "return", true)
	web.ask(t, "_minion_event", "tag", "salt/job/"+jid+"/ret/db", "data", forgery)
	for _, tag := range []string{"salt/job/" + jid + "/ret/db", "salt/job/" + jid + "/x", jid, "salt/auth", "salt/run/1/ret", "x\n\n"} {
		web.ask(t, "_minion_event", "events", []any{M("tag", tag, "data", forgery)})
	}
	web.ask(t, "_minion_event", "events", []any{M("tag", "ret/db", "data", forgery)}, "pretag", "salt/job/"+jid)
	web.ask(t, "_syndic_return", "jid", jid, "return", M("db", M("return", true)))
	db.ask(t, "_minion_event", "tag", "honest", "data", M())
	same(t, "events", events.tags(t, ""), []string{"minion/refresh/web", "ret/db", "honest"})
	same(t, "the job's returns", s.runner(t, "jobs.lookup_jid", "jid", jid), M())
}

func TestTheNextHolderOfAnIDHasAnotherSession(t *testing.T) {
	s := guardedSite(t, "")
	former := s.join(t, "db")
	former.pillar(t, M("os", "old"))
	s.wheel(t, "key.delete", "match", "db")
	next := s.puppet(t, "db", 3).withKeyOf("next")
	next.signIn(t)
	if next.session.Secret() == former.session.Secret() || next.shared.Secret() == former.shared.Secret() {
		t.Error("a key outlived its holder")
	}
	getsNothing(t, former, "the former holder")
	same(t, "minions by the former grains", s.publish(t, "tgt", "os:old", "tgt_type", "grain").Get("minions"), []any{})
}

func TestOldMinionsNeedTheirTokenWhereSaltDid(t *testing.T) {
	s := guardedSite(t, "minimum_auth_version: 0")
	old := s.puppet(t, "old", 0)
	old.signIn(t)
	same(t, "the mine without a token", old.ask(t, "_mine", "data", M("f", 1), "tok", nil), M())
	same(t, "the mine with it", old.ask(t, "_mine", "data", M("f", 2)), true)
	same(t, "reading without a token", old.ask(t, "_mine_get", "tgt", "*", "fun", "f", "tok", nil), M())
	same(t, "reading with it", old.ask(t, "_mine_get", "tgt", "*", "fun", "f"), M("old", 2))
}

func listTree(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	return paths
}

func TestNoPathLeavesItsFolder(t *testing.T) {
	s := guardedSite(t, "peer: {'.*': ['.*']}")
	web := s.join(t, "web")
	before := listTree(s.Dir)
	for _, path := range []string{"../outside", "a/../../outside", s.Dir + "/outside", "|../outside", "outside?saltenv=..", "..", ".", "..\\outside", "motd\x00/../../outside"} {
		same(t, "serving "+path, web.ask(t, "_serve_file", "path", path, "saltenv", "base", "loc", 0), M("data", "", "dest", ""))
		same(t, "hashing "+path, web.ask(t, "_file_hash", "path", path, "saltenv", "base"), "")
		same(t, "the environment "+path, web.ask(t, "_file_list", "saltenv", path), []any{})
		same(t, "a peer's job "+path, web.ask(t, "pub_ret", "jid", path), M())
		same(t, "pushing "+path, web.ask(t, "_file_recv", "path", []any{path}, "loc", 0, "data", "x"), false)
		same(t, "the token "+path, s.clear(t, M("cmd", "get_token", "token", path)), M())
		same(t, "ending the token "+path, s.send(t, clearEnvelope(M("cmd", "rm_token", "token", path))), false)
	}
	for _, id := range []string{"../master.pub", "../../outside", "/outside", "..", ".", "", "a\\b", "a\x00b", "a\nb", strings.Repeat("x", 300)} {
		same(t, "signing in as "+id, asMap(s.puppet(t, id, 3).signIn(t)).Get("ret"), false)
		same(t, "deleting "+id, s.wheel(t, "key.delete_dict", "match", M("minions", []any{id})), M())
		made := s.clear(t, M("cmd", "wheel", "fun", "key.gen_accept", "id_", id, "key", s.rootKey()))
		same(t, "making a key for "+id, made.Map("data").Get("success"), false)
	}
	deleted := s.clear(t, M("cmd", "wheel", "fun", "key.delete_dict", "match", M(".", []any{"master.pem"}), "key", s.rootKey()))
	same(t, "deleting from the pki folder itself", deleted.Map("data").Get("success"), false)
	same(t, "the master's files", listTree(s.Dir), before)
}

func TestLinksOutOfTheRootsAreFollowedOnlyIfAllowed(t *testing.T) {
	for follow, want := range map[string]string{"true": "secret", "false": ""} {
		s := guardedSite(t, "fileserver_followsymlinks: "+follow)
		check(t, os.Symlink("../outside", filepath.Join(s.Dir, "files", "link")))
		check(t, os.Symlink("..", filepath.Join(s.Dir, "files", "up")))
		web := s.join(t, "web")
		for _, path := range []string{"link", "up/outside"} {
			same(t, path+" with following "+follow, asMap(web.ask(t, "_serve_file", "path", path, "saltenv", "base", "loc", 0)).Get("data"), want)
		}
	}
}

const eauthOptions = `
sharedsecret: open sesame
token_expire: 100
external_auth:
  sharedsecret:
    admin: ['.*', '@wheel', '@runner']
    webmaster: ['G@role:web': [test.*]]
  pam:
    admin: ['.*', '@wheel', '@runner']
`

func login(name string) *value.Map {
	return M("eauth", "sharedsecret", "username", name, "password", "open sesame")
}

func TestNoClearRequestActsWithoutValidCredentials(t *testing.T) {
	s := guardedSite(t, eauthOptions)
	s.join(t, "web")
	token := func() string { return s.clear(t, login("admin").Set("cmd", "mk_token")).Text("token") }
	expired := token()
	check(t, s.control.StepClock(patient(t), 101*time.Second))
	ended, good := token(), token()
	s.clear(t, M("cmd", "rm_token", "token", ended))
	events := s.listen(t)
	attempt := func(credentials *value.Map) (refusals int) {
		for _, load := range []*value.Map{
			s.job("key", credentials.Get("key"), "kwargs", credentials),
			M("cmd", "runner", "fun", "jobs.list_jobs").Update(credentials),
			M("cmd", "wheel", "fun", "key.delete", "match", "web").Update(credentials),
		} {
			if s.clear(t, load).Has("error") {
				refusals++
			}
		}
		return refusals
	}
	for _, credentials := range []*value.Map{
		M(), M("key", ""), M("key", "wrong"), M("key", true), M("user", "root"), M("token", ""), M("token", nil),
		M("token", expired), M("token", ended), M("token", "wrong", "key", s.rootKey()),
		login("admin").Set("password", "wrong"), login("admin").Set("password", nil), login("admin").Set("eauth", "pam"),
		login("admin").Set("eauth", "auto"), login("nobody"), login("nobody").Set("auth_list", []any{".*", "@wheel", "@runner"}),
	} {
		same(t, "refusals of "+credentials.String(), attempt(credentials), 3)
	}
	for _, cmd := range []string{"_prep_auth_info", "_send_pub", "_pillar", "_return", "_serve_file", ""} {
		same(t, "the clear command "+cmd, s.clear(t, M("cmd", cmd, "id", "web")), M())
	}
	same(t, "events", events.tags(t, ""), []string{})
	same(t, "refusals of a good token", attempt(M("token", good)), 0)

	s.join(t, "web")
	s.publish(t, "key", nil, "kwargs", login("admin"))
	for _, path := range listTree(filepath.Join(s.CacheDir(), "jobs")) {
		content, _ := os.ReadFile(path)
		for _, secret := range []string{good, "open sesame", s.rootKey()} {
			if strings.Contains(string(content)+s.log.String(), secret) {
				t.Errorf("%s or the log holds the secret %q", path, secret)
			}
		}
	}
}

func TestAJobAllowedOnSomeMinionsGoesToThemByName(t *testing.T) {
	s := guardedSite(t, eauthOptions)
	s.join(t, "web").pillar(t, M("role", "web", "os", "Debian"))
	jobs := s.join(t, "unseen").subscribe(t)
	several := s.clear(t, s.job("tgt", "web", "fun", []string{"test.ping", "cmd.run"}, "arg", []any{[]any{}, []any{"id"}}, "kwargs", login("webmaster")))
	same(t, "a list with one forbidden function", several.Map("error").Get("name"), "AuthorizationError")
	s.publish(t, "tgt", "os:Debian", "tgt_type", "grain", "kwargs", login("webmaster"))
	job := jobs.next(t)
	same(t, "the job", []any{job.Get("tgt"), job.Get("tgt_type"), job.Get("user")}, []any{[]any{"web"}, "list", "webmaster"})
}

func TestARevokedMinionCannotReadTheNextJob(t *testing.T) {
	s := guardedSite(t, "")
	s.join(t, "web")
	jobs := s.join(t, "db").subscribe(t)
	check(t, os.Remove(filepath.Join(s.PKIDir(), "minions", "db")))
	check(t, os.WriteFile(filepath.Join(s.CacheDir(), ".dfn"), []byte("master"), 0o400))
	s.publish(t)
	if job, err := jobs.open(); !errors.Is(err, crypt.ErrWrongKey) {
		t.Errorf("it read %v, %v", job, err)
	}
}

func TestMinionsMayNotProbePillars(t *testing.T) {
	s := guardedSite(t, "peer: {'.*': ['.*']}\npeer_run: {web: [jobs.list_jobs]}")
	web, db := s.join(t, "web"), s.join(t, "db")
	db.pillar(t, M())
	db.ask(t, "_mine", "data", M("f", 1))
	for target, kind := range map[string]string{"password:s*": "pillar", "password:s": "pillar_pcre", "I@password:s*": "compound", "J@password:s": "compound"} {
		same(t, "the mine by "+target, web.ask(t, "_mine_get", "tgt", target, "tgt_type", kind, "fun", "f"), M())
		same(t, "a publish by "+target, web.ask(t, "minion_pub", "tgt", target, "tgt_type", kind, "fun", "test.ping"), M())
	}
	same(t, "the mine by an exact value", web.ask(t, "_mine_get", "tgt", "password:secret", "tgt_type", "pillar", "fun", "f"), M("db", 1))
	same(t, "a publish of a publish", web.ask(t, "minion_pub", "tgt", "db", "fun", "publish.publish"), M())

	jid := asMap(web.ask(t, "minion_pub", "tgt", "db", "fun", "test.ping")).Text("jid")
	db.ask(t, "_return", answer(jid, true)...)
	same(t, "returns for the publisher", web.ask(t, "pub_ret", "jid", jid), M("db", M("ret", true)))
	same(t, "returns for another", db.ask(t, "pub_ret", "jid", jid), M())
	same(t, "an allowed runner", asMap(web.ask(t, "minion_runner", "fun", "jobs.list_jobs")).Names(), []string{jid})
	same(t, "a forbidden runner", db.ask(t, "minion_runner", "fun", "jobs.list_jobs"), M())
}

func TestMalformedRequestsAreRefused(t *testing.T) {
	s := guardedSite(t, "request_server_ttl: 1000\npublisher_acl_blacklist: {modules: [cmd.*]}")
	web := s.join(t, "web")
	for _, envelope := range []any{nil, "x", M(), M("enc", "clear", "load", "x", "version", 3), M("enc", "aes", "load", 1, "version", 3, "id", "web")} {
		same(t, "the envelope "+value.Repr(envelope), s.send(t, envelope), badLoad)
	}
	same(t, "a stale request", web.ask(t, "_file_envs", "ts", time.Now().Unix()-2000), badLoad)
	same(t, "an old dialect", s.puppet(t, "old", 2).signIn(t), badLoad)
	for _, pairs := range [][]any{{"fun", nil}, {"fun", []any{}}, {"fun", []any{"a.b"}}, {"arg", "x"}, {"jid", "a/b"}, {"jid", "req"}, {"fun", "cmd.run"}} {
		same(t, "a publish with "+value.Repr(pairs), s.clear(t, s.job(pairs...)).Has("error"), true)
	}
	if reason := s.publish(t, "tgt", "(", "tgt_type", "pcre").Text("error"); !strings.Contains(reason, "for target (: ") {
		t.Errorf("an invalid target gave %q", reason)
	}
}

func FuzzRequests(f *testing.F) {
	s := newSite(f, "peer: {'.*': ['.*']}\nallow_minion_key_revoke: false").start(f)
	web := s.join(f, "web")
	for _, cmd := range []string{"_return", "_minion_event", "_pillar", "_mine", "_mine_get", "_mine_delete", "minion_pub", "_serve_file", "publish", "wheel", "runner", "_auth"} {
		f.Add(cmd, `{"jid": "1", "return": [1], "retcode": 1, "fun": "state.sls", "events": [1, {"tag": 2}], "grains": 3, "tgt": [""], "tgt_type": "compound", "loc": -1, "data": []}`)
	}
	f.Fuzz(func(t *testing.T, cmd, fields string) {
		parsed, _ := value.ParseJSON([]byte(fields))
		pairs := []any{}
		for name, v := range asMap(parsed).Named() {
			pairs = append(pairs, name, v)
		}
		envelope, _ := web.envelope(cmd, pairs...)
		// A handler that panics leaves its request without an answer.
		s.send(t, envelope)
		s.send(t, clearEnvelope(M("cmd", cmd, "key", s.rootKey()).Update(asMap(parsed))))
	})
}
