package trust_test

import (
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
	"brine/master/internal/keys"
	"brine/master/internal/trust"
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

var weakKeys = sync.OnceValue(crypt.NewWeakKeys)

func keyOf(id string) *crypt.PrivateKey { return weakKeys().For(id) }
func tokOf(id string) string            { return must(keyOf(id).Tok()) }

// site is a master that has accepted web and db, with a clock that only the test moves.
type site struct {
	*trust.Authority
	config trust.Config
	now    time.Time
}

func newSite(t *testing.T) *site {
	s, dir, log := &site{now: time.Unix(1e9, 0)}, t.TempDir(), slog.New(slog.DiscardHandler)
	s.config = trust.Config{
		Key: keyOf("master"), Keys: must(keys.Open(dir)), Policy: keys.Auto{PKIDir: dir, Log: log}, SignPublishes: crypt.PKCS1SHA224,
		SessionDir: t.TempDir(), SessionLife: time.Hour, RequestLife: time.Minute, Now: func() time.Time { return s.now }, Log: log,
	}
	for _, id := range []string{"web", "db"} {
		check(t, s.config.Keys.Replace(id, keyOf(id).Public().PEM()))
	}
	s.restart()
	return s
}

func (s *site) restart() { s.Authority = must(trust.New(s.config)) }

// signIn returns the result of a sign-in of version 3, once its signature has been verified.
func (s *site) signIn(t *testing.T, id, pem string) (result, event *value.Map) {
	t.Helper()
	reply, event, err := s.SignIn(value.NewMap("id", id, "pub", pem, "nonce", "n"), 3)
	check(t, err)
	check(t, keyOf("master").Public().Verify("", []byte(reply.Text("load")), []byte(reply.Text("sig"))))
	return must(pack.DecodeMap([]byte(reply.Text("load")))), event
}

func (s *site) secrets(t *testing.T, id string) (shared, session *crypt.Key) {
	t.Helper()
	result, _ := s.signIn(t, id, keyOf(id).Public().PEM())
	return reveal(id, result.Text("aes")), reveal(id, result.Text("session"))
}

func reveal(id, hidden string) *crypt.Key {
	return must(crypt.ParseKey(string(must(keyOf(id).Decrypt("", []byte(hidden))))))
}

func envelope(key *crypt.Key, id string, load any) *value.Map {
	return value.NewMap("enc", "aes", "id", id, "load", string(must(key.Seal(load, ""))))
}

func (s *site) load(id string) *value.Map {
	return value.NewMap("id", id, "tok", tokOf(id), "ts", s.now.Unix(), "nonce", strings.Repeat("n", 32))
}

func TestOnlyAnAcceptedKeyIsToldTheSecrets(t *testing.T) {
	s := newSite(t)
	web, other := keyOf("web").Public().PEM(), keyOf("other").Public().PEM()
	for _, c := range []struct {
		id, pem, act string
		ret          any
	}{
		{"web", web, "accept", nil},
		{"web", other, "denied", false},
		{"new", other, "pend", true},
		{"../new", other, "", false},
		{"garbled", "no key", "", false},
	} {
		result, event := s.signIn(t, c.id, c.pem)
		if result.Get("ret") != c.ret || event.Text("act") != c.act || result.Has("aes") != (c.act == "accept") || result.Text("nonce") != "n" {
			t.Errorf("%s, for %q: got %q and %q", c.id, c.act, result.Names(), event.Text("act"))
		}
	}
	if s.config.Keys.Known("garbled") {
		t.Error("what is no key was stored")
	}
	for field, want := range map[string]string{"enc_algo": "bad enc algo", "sig_algo": "bad sig algo"} {
		if reply, _, err := s.SignIn(value.NewMap("id", "web", "pub", web, field, "rot13"), 3); err != nil || reply.Map("load").Text("ret") != want {
			t.Errorf("%s: got %v, %v", field, reply, err)
		}
	}
}

func TestARequestProvesWhatItsVersionCan(t *testing.T) {
	s := newSite(t)
	shared, session := s.secrets(t, "web")
	for name, c := range map[string]struct {
		version  int
		envelope *value.Map
		proven   bool
		refusal  string
	}{
		"a session's":         {3, envelope(session, "web", s.load("web")), true, ""},
		"in another's name":   {3, envelope(session, "web", s.load("db")), false, "in the name of"},
		"with another's tok":  {3, envelope(session, "web", s.load("web").Set("tok", tokOf("db"))), false, "the token is not"},
		"with no tok":         {3, envelope(session, "web", s.load("web").Set("tok", nil)), false, "the token is not"},
		"too old":             {3, envelope(session, "web", s.load("web").Set("ts", s.now.Unix()-61)), false, "request_server_ttl"},
		"not a map":           {3, envelope(session, "web", "text"), false, "not a map"},
		"an old one's":        {2, envelope(shared, "", s.load("web")), true, ""},
		"an old one's claim":  {1, envelope(shared, "", value.NewMap("id", "web")), false, ""},
		"an old one's theft":  {2, envelope(shared, "", s.load("web").Set("id", "db")), false, "the token is not"},
		"an old one, unknown": {2, envelope(shared, "", s.load("new")), false, "no key is accepted"},
	} {
		request, err := s.Open(c.envelope, c.version)
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, c.refusal)
		} else if err == nil && (request.Proven != c.proven || request.ID != "web" || request.Load.Has("tok")) {
			t.Errorf("%s: got %q, proven %v, with %q", name, request.ID, request.Proven, request.Load.Names())
		}
	}
	for name, key := range map[string]*crypt.Key{"the shared key": shared, "another's session": session} {
		if _, err := s.Open(envelope(key, "db", s.load("db")), 3); err == nil {
			t.Errorf("%s passed for a session", name)
		}
	}
}

func TestWhatEndsASession(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*site) error
		lasts  bool
	}{
		"a rotation":    {func(s *site) error { return s.Rotate() }, true},
		"a restart":     {func(s *site) error { s.restart(); return nil }, true},
		"a sweep":       {func(s *site) error { return s.ForgetDeparted() }, true},
		"half its life": {func(s *site) error { s.now = s.now.Add(time.Hour / 2); return s.RenewSessions() }, true},
		"its life":      {func(s *site) error { s.now = s.now.Add(time.Hour + 1); return s.RenewSessions() }, false},
		"a deleted key": {func(s *site) error { return s.config.Keys.Remove(keys.Accepted, "web") }, false},
		"a new key":     {func(s *site) error { return s.config.Keys.Replace("web", keyOf("other").Public().PEM()) }, false},
	} {
		s := newSite(t)
		_, session := s.secrets(t, "web")
		check(t, c.change(s))
		if _, err := s.Open(envelope(session, "web", s.load("web")), 3); (err == nil) != c.lasts {
			t.Errorf("after %s: %v", name, err)
		}
	}
}

func TestAPillarIsForTheHolderOfThePrivateKey(t *testing.T) {
	s := newSite(t)
	shared, _ := s.secrets(t, "db")
	request, pillar := must(s.Open(envelope(shared, "", value.NewMap("id", "web")), 1)), value.NewMap("password", "web's")
	reply := must(request.SealPillar(pillar)).(*value.Map)
	if got, err := reveal("web", reply.Text("key")).Open([]byte(reply.Text("pillar")), ""); !value.Equal(got, pillar) {
		t.Errorf("web read %v, %v", got, err)
	}
	if _, err := shared.Open([]byte(reply.Text("pillar")), ""); err == nil {
		t.Error("the shared key opens it")
	}
	check(t, s.config.Keys.Remove(keys.Accepted, "web"))
	if _, err := request.SealPillar(pillar); err == nil {
		t.Error("it was sealed for a key that was deleted during the render")
	}
}

func TestAFormerSharedKeyRegistersAndReadsNoJob(t *testing.T) {
	s := newSite(t)
	former, _ := s.secrets(t, "web")
	s.restart()
	shared, _ := s.secrets(t, "web")
	for serial := range int64(2) {
		publish := must(pack.DecodeMap(must(s.SealPublish(value.NewMap("fun", "test.ping")))))
		sealed := []byte(publish.Text("load"))
		check(t, keyOf("master").Public().Verify(crypt.PKCS1SHA224, sealed, []byte(publish.Text("sig"))))
		if _, err := former.Open(sealed, ""); err == nil || !value.Equal(must(shared.Open(sealed, "")), value.NewMap("fun", "test.ping", "serial", serial+1)) {
			t.Errorf("job %d should be numbered, and open with the new key alone", serial+1)
		}
	}
	for name, c := range map[string]struct {
		key       *crypt.Key
		tok, want string
	}{"former": {former, "web", "web"}, "unknown": {crypt.NewKey(), "web", ""}, "another's tok": {shared, "db", ""}} {
		registration := must(pack.Encode(envelope(c.key, "", value.NewMap("id", "web", "tok", tokOf(c.tok)))))
		if id, ok := s.Identify(registration); id != c.want || ok != (c.want != "") {
			t.Errorf("%s: got %q, %v", name, id, ok)
		}
	}
}
