package master_test

import (
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/pack"
)

// The secrets are short, so that even an excerpt of a message would hold one whole.
const (
	filePassword  = "f1lepass"
	wrongPassword = "wr0ngpass"
	pillarSecret  = "p1llarpass"
	jobSecret     = "j0bpass"
)

func post(t *testing.T, url, mediaType, body string) {
	t.Helper()
	response, err := http.Post(url, mediaType, strings.NewReader(body))
	check(t, err)
	must(io.Copy(io.Discard, response.Body))
	check(t, response.Body.Close())
}

// present sends credentials by every way that takes them, and in messages of the wrong shape.
func (s *site) present(t *testing.T, api string, credentials *value.Map) {
	t.Helper()
	for _, load := range []*value.Map{
		s.job("key", credentials.Get("key"), "kwargs", credentials),
		s.job("key", credentials.Get("key"), "kwargs", credentials, "tgt", "(", "tgt_type", "pcre"),
		M("cmd", "runner", "fun", "no.such").Update(credentials),
		M("cmd", "wheel", "fun", "key.list_all").Update(credentials),
		M("cmd", "mk_token").Update(credentials), M("cmd", "get_token").Update(credentials), M("cmd", "unknown").Update(credentials),
	} {
		s.clear(t, load)
	}
	fields := string(must(value.ToJSON(M("client", "wheel", "fun", "key.list_all").Update(credentials))))
	for _, path := range []string{"/login", "/run", "/events?token=" + credentials.Text("token")} {
		post(t, "http://"+api+path, "application/json", fields)
		post(t, "http://"+api+path, "application/x-yaml", fields[:len(fields)-1])
	}
	firing := door{name: "firing", network: "unix", address: bus.InDir(s.SockDir()).Pull}
	for _, secret := range credentials.Named() {
		s.send(t, []any{secret})
		s.send(t, string(must(pack.Encode(secret))))
		s.send(t, M("enc", "clear", "load", credentials, "version", 2))
		must(io.ReadAll(firing.say(t, tcpFrame(secret))))
		must(io.ReadAll(firing.say(t, tcpFrame("tag\n\n"+string(must(pack.Encode([]any{secret})))))))
	}
}

func TestNoSecretReachesTheLog(t *testing.T) {
	s := newSite(t, `
sharedsecret: open sesame
external_auth:
  sharedsecret: {admin: ['.*', '@wheel', '@runner']}
  file: {^filename: $ROOT/users, ann: [test.echo]}
ext_pillar: [cmd_json: echo `+pillarSecret+`, cmd_yaml: 'echo "[`+pillarSecret+`"']`)
	salttest.WriteTree(t, s.Dir, map[string]string{
		"users":            "ann:" + filePassword + "\n",
		"pillar/top.sls":   "base: {'*': [good, yaml, jinja]}",
		"pillar/good.sls":  "password: " + pillarSecret,
		"pillar/yaml.sls":  "password: " + pillarSecret + ": x",
		"pillar/jinja.sls": "password: " + pillarSecret + " {{ undefined_name }}",
	})
	api := s.withAPI(t)
	s.level = slog.LevelDebug - 100
	s.start(t)
	web := s.join(t, "web")
	token := s.clear(t, login("admin").Set("cmd", "mk_token")).Text("token")
	for _, credentials := range []*value.Map{
		M("key", s.rootKey()), M("token", token), login("admin"), login("admin").Set("password", wrongPassword),
		M("eauth", "file", "username", "ann", "password", filePassword),
	} {
		s.present(t, api, credentials)
	}
	made := asMap(s.wheel(t, "key.gen_accept", "id_", "made")).Text("priv")
	s.clear(t, M("cmd", "_auth", "id", "careless", "pub", made))
	web.pillar(t, M())
	web.ask(t, "_return", answer(s.publish(t, "arg", []any{jobSecret}).Text("jid"), jobSecret)...)
	check(t, s.control.RotateKey(patient(t)))
	s.master.Close()

	log := s.log.String()
	for _, sign := range []string{"Published a job", "Refused a login", "Refused a request", "cut off a sender of events", "Rendering SLS"} {
		same(t, "the log tells of: "+sign, strings.Contains(log, sign), true)
	}
	line := func(pem string) string { return strings.Split(pem, "\n")[1] }
	for _, secret := range []string{
		"open sesame", filePassword, wrongPassword, pillarSecret, jobSecret, token, s.rootKey(), web.shared.Secret(), web.session.Secret(),
		line(made), line(string(masterKey().PEM())),
	} {
		if start := secret[:min(len(secret), 16)]; strings.Contains(log, start) {
			at := strings.Index(log, start)
			t.Errorf("the log holds a secret: %s", log[strings.LastIndex(log[:at], "\n")+1:at+len(start)])
		}
	}
}

func TestAStrangerCannotWriteAtLengthInTheLog(t *testing.T) {
	s := start(t, eauthOptions)
	s.clear(t, login(strings.Repeat("x", 1<<20)).Set("cmd", "wheel"))
	if size := len(s.log.String()); size > 32<<10 || !strings.Contains(s.log.String(), "Refused a wheel call") {
		t.Errorf("the log has %d bytes", size)
	}
}
