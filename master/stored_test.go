package master_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"brine/internal/wire/crypt"
)

// storedSite starts a master on a copy of testdata, which holds a file of each
// format that a master has ever stored. Add to it, and never change it. Its keys
// guard nothing, and its token expires in the year 2200.
func storedSite(t *testing.T) *site {
	s := newSite(t, eauthOptions+"auto_accept: false\npublish_session: 0\nkeep_jobs_seconds: 0")
	check(t, os.RemoveAll(s.PKIDir()))
	check(t, os.CopyFS(s.PKIDir(), os.DirFS("testdata/pki")))
	check(t, os.CopyFS(s.CacheDir(), os.DirFS("testdata/cache")))
	return s.start(t)
}

func TestStoredKeysAreStillRead(t *testing.T) {
	s := storedSite(t)
	same(t, "keys", s.wheel(t, "key.glob_match", "match", "*"),
		yaml("{minions: [db, web], minions_pre: [waiting], minions_rejected: [outcast], minions_denied: [db]}"))
	same(t, "the master's key", asMap(s.join(t, "db").signIn(t)).Text("pub_key"), strings.TrimSpace(string(must(os.ReadFile("testdata/pki/master.pub")))))
}

func TestStoredReturnsAndMinionDataAreStillRead(t *testing.T) {
	s := storedSite(t)
	job := asMap(s.runner(t, "jobs.list_job", "jid", "20260101000000000002"))
	same(t, "the job", []any{job.Get("Function"), job.Get("Arguments"), job.Get("Minions")}, []any{"test.echo", []any{"é"}, []any{"db"}})
	same(t, "its returns", job.Get("Result"), yaml("db: {return: é, retcode: 0, success: true, out: txt}"))
	same(t, "minions by grain and pillar", s.publish(t, "tgt", "G@os:New and I@tier:back", "tgt_type", "compound").Get("minions"), []string{"db"})
	same(t, "the mine", s.join(t, "web").ask(t, "_mine_get", "tgt", "*", "fun", "g"), M("db", 2))
}

// The data of web is in the layout of Salt up to 3007.
func TestStoredSessionsTokensAndOlderDataAreStillRead(t *testing.T) {
	const jid = "20260101000000000001"
	s := storedSite(t)
	web, events := s.join(t, "web"), s.listen(t)

	same(t, "the session key", web.session.Secret(), "21lkz7AMEs9sOpynD6GpdZRM17OWwNnzmb2vklmjbAe6oo8TKIuLZdPGeDnyNr1ZRTVS4IKHFvY=")
	token := fmt.Sprintf("%x", sha256.Sum256(nil))
	same(t, "a resent publish", s.publish(t, "jid", jid, "key", nil, "kwargs", M("token", token)).Get("minions"), []string{"earlier"})
	same(t, "its events", events.tags(t, "salt/job"), []string{})
	same(t, "minions by grain and pillar", s.publish(t, "tgt", "G@os:Old and I@tier:front", "tgt_type", "compound").Get("minions"), []string{"web"})
	same(t, "the mine", web.ask(t, "_mine_get", "tgt", "*", "fun", "f"), M("web", 1))
	former := must(crypt.ParseKey(string(must(os.ReadFile("testdata/cache/sessions/.shared"))[:76])))
	same(t, "the shared keys", string(must(os.ReadFile(s.CacheDir()+"/sessions/.shared"))), web.shared.Secret()+"\n"+former.Secret()+"\n")
}
