package master_test

import (
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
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

// joinAsStored signs in with the key that testdata has for id. Its primes are all just below 2^256, so the private half can be worked out.
func (s *site) joinAsStored(t *testing.T, id string) *puppet {
	t.Helper()
	p := s.puppet(t, id, 3)
	p.pem = strings.TrimSpace(string(must(os.ReadFile("testdata/pki/minions/" + id))))
	block, _ := pem.Decode([]byte(p.pem))
	key := &rsa.PrivateKey{PublicKey: *must(x509.ParsePKIXPublicKey(block.Bytes)).(*rsa.PublicKey)}
	one, totient := big.NewInt(1), big.NewInt(1)
	for gap := int64(1); gap < 1<<16; gap += 2 {
		if prime := new(big.Int).Sub(new(big.Int).Lsh(one, 256), big.NewInt(gap)); new(big.Int).Mod(key.N, prime).Sign() == 0 {
			key.Primes = append(key.Primes, prime)
			totient.Mul(totient, new(big.Int).Sub(prime, one))
		}
	}
	key.D = new(big.Int).ModInverse(big.NewInt(int64(key.E)), totient)
	padded := "\x6b" + strings.Repeat("\xbb", key.Size()-7) + "\xbasalt\xcc"
	p.tok = string(new(big.Int).Exp(new(big.Int).SetBytes([]byte(padded)), key.D, key.N).Bytes())
	p.decrypt = func(hidden []byte) ([]byte, error) { return rsa.DecryptOAEP(sha1.New(), nil, key, hidden, nil) }
	return p.join(t)
}

func TestStoredKeysAreStillRead(t *testing.T) {
	s := storedSite(t)
	same(t, "keys", s.wheel(t, "key.glob_match", "match", "*"),
		yaml("{minions: [db, web], minions_pre: [waiting], minions_rejected: [outcast], minions_denied: [db]}"))
	same(t, "the master's key", asMap(s.joinAsStored(t, "db").signIn(t)).Text("pub_key"), strings.TrimSpace(string(must(os.ReadFile("testdata/pki/master.pub")))))
}

func TestStoredReturnsAndMinionDataAreStillRead(t *testing.T) {
	s := storedSite(t)
	job := asMap(s.runner(t, "jobs.list_job", "jid", "20260101000000000002"))
	same(t, "the job", []any{job.Get("Function"), job.Get("Arguments"), job.Get("Minions")}, []any{"test.echo", []any{"é"}, []any{"db"}})
	same(t, "its returns", job.Get("Result"), yaml("db: {return: é, retcode: 0, success: true, out: txt}"))
	same(t, "minions by grain and pillar", s.publish(t, "tgt", "G@os:New and I@tier:back", "tgt_type", "compound").Get("minions"), []string{"db"})
	same(t, "the mine", s.joinAsStored(t, "web").ask(t, "_mine_get", "tgt", "*", "fun", "g"), M("db", 2))
}

// The data of web is in the layout of Salt up to 3007.
func TestStoredSessionsTokensAndOlderDataAreStillRead(t *testing.T) {
	const jid = "20260101000000000001"
	s := storedSite(t)
	web, events := s.joinAsStored(t, "web"), s.listen(t)

	same(t, "the session key", web.session.Secret(), "21lkz7AMEs9sOpynD6GpdZRM17OWwNnzmb2vklmjbAe6oo8TKIuLZdPGeDnyNr1ZRTVS4IKHFvY=")
	token := fmt.Sprintf("%x", sha256.Sum256(nil))
	same(t, "a resent publish", s.publish(t, "jid", jid, "key", nil, "kwargs", M("token", token)).Get("minions"), []string{"earlier"})
	same(t, "its events", events.tags(t, "salt/job"), []string{})
	same(t, "minions by grain and pillar", s.publish(t, "tgt", "G@os:Old and I@tier:front", "tgt_type", "compound").Get("minions"), []string{"web"})
	same(t, "the mine", web.ask(t, "_mine_get", "tgt", "*", "fun", "f"), M("web", 1))
	former := must(crypt.ParseKey(string(must(os.ReadFile("testdata/cache/sessions/.shared"))[:76])))
	same(t, "the shared keys", string(must(os.ReadFile(s.CacheDir()+"/sessions/.shared"))), web.shared.Secret()+"\n"+former.Secret()+"\n")
}
