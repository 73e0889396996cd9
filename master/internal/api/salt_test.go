package api

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/apiclient"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt/salttest"
)

// site is a master with an API, the minion "web", and the key of a minion "mute" that never runs.
type site struct {
	scripted // only for its way of asking
	master   *salttest.Master
	caller   *apiclient.Client
	tokens   map[string]string
}

func newSite(t *testing.T) *site {
	passwords := salttest.TempDir(t)
	salttest.WriteTree(t, passwords, map[string]string{"users": "admin:secret\nviewer:secret\n"})
	options, err := saltyaml.Parse("test", fmt.Sprintf(`
worker_threads: 2
timeout: 120
nodegroups: {front: L@web}
token_expire_user_override: true
external_auth:
  sharedsecret: {shared: ['test.*']}
  file:
    ^filename: %q
    admin: ['.*', '@wheel', '@runner', '@jobs']
    viewer: [{'w*': [test.echo]}, test.ping]`, filepath.Join(passwords, "users")))
	must(t, err)
	master := salttest.NewMaster(t, salttest.Latest, salttest.MasterOptions{API: "cherrypy", Config: options.(*value.Map)})
	master.API.Username = "shared"
	s := &site{scripted: scripted{url: master.API.URL}, master: master, tokens: map[string]string{"": "", "stranger": "abc123"}}
	s.caller, err = apiclient.New(apiclient.Options{URL: s.url, Eauth: "file", Username: "admin", Password: "secret"})
	must(t, err)
	return s
}

func (s *site) login(t *testing.T, user, more string) string {
	_, answer := s.ask(t, "POST /login", fmt.Sprintf(`{"eauth": "file", "username": %q, "password": "secret"%s}`, user, more))
	token, _ := value.Traverse(parse(answer), "return:0:token", ":")
	return value.Str(token)
}

func (s *site) awaitMinion(t *testing.T) {
	salttest.Eventually(t, "the minion's answer", func() bool {
		returns, _, _ := s.caller.Local(t.Context(), client.Job{Target: "web", Function: "test.ping", Timeout: 1, GatherTimeout: 1})
		return returns.Get("web") == true
	})
	s.tokens["admin"], s.tokens["viewer"] = s.login(t, "admin", ""), s.login(t, "viewer", "")
}

func parse(answer string) any {
	parsed, err := value.ParseJSON([]byte(answer))
	if err != nil {
		parsed, _ = saltyaml.Parse("answer", answer)
	}
	return parsed
}

// general blanks what differs between any two masters: jids, tokens, times and fingerprints.
func general(answer string) string {
	for pattern, blank := range map[string]string{
		`\b\d{20}\b`: "JID", `\b[0-9a-f]{40,}\b`: "TOKEN", `\b\d{10}\.\d+`: "0", `([0-9a-f]{2}:){31}[0-9a-f]{2}`: "FINGER",
		`\d{4}-\d\d-\d\dT[\d:.+]+`: "STAMP", `\d{4}, \w{3} \d\d [\d:.]+`: "START",
	} {
		answer = regexp.MustCompile(pattern).ReplaceAllString(answer, blank)
	}
	return answer
}

type question struct {
	user, line, body string
	headers          []string
	// at is the part of a successful answer to compare, if not all of it.
	at string
}

// firstFile stands for the name of the first file in an answer that is a tar archive.
const firstFile = "(first file)"

func questions() []question {
	post := func(user, fields string) question {
		return question{user: user, line: "POST /", body: "[{" + fields + "}]"}
	}
	const web, quick, jid = `"client": "local", "tgt": "web", `, `, "timeout": 1, "gather_job_timeout": 1`, "20200101000000000001"
	const admin = `"eauth": "file", "username": "admin", "password": "secret"`
	return []question{
		{line: "GET /", at: "return"},
		{line: "GET /login"},
		{line: "GET /nowhere"},
		{line: "POST /login", body: "{" + admin + "}"},
		{line: "POST /login", body: "eauth=file&username=viewer&password=secret", headers: []string{"Content-Type", formType}},
		{line: "POST /login", body: `{"eauth": "file", "username": "admin", "password": "wrong"}`},
		{line: "POST /keys", body: `{"mid": "mute", "eauth": "file", "username": "admin", "password": "secret"}`, at: firstFile},
		{line: "POST /run", body: "[{" + web + `"fun": "test.ping", ` + admin + "}]"},
		{line: "POST /run", body: "[{" + web + `"fun": "test.ping"}]`},
		post("", web+`"fun": "test.ping"`),
		post("stranger", web+`"fun": "test.ping"`),
		post("viewer", web+`"fun": "test.echo", "arg": "a"`),
		post("viewer", web+`"fun": "test.version"`),
		post("viewer", `"client": "local", "tgt": "*", "fun": "test.echo", "arg": "a"`),
		post("viewer", `"client": "runner", "fun": "jobs.list_jobs"`),
		post("viewer", `"client": "wheel", "fun": "key.list_all"`),
		post("admin", `"client": "nonsense", "fun": "test.ping"`),
		post("admin", web+`"fun": "test.arg_clean", "arg": [1, "b=2", {"c": null}], "kwarg": {"d": [1.5, "é"]}`),
		post("admin", web+`"fun": "test.echo", "arg": ["kept"], "full_return": true, "jid": "`+jid+`", "metadata": {"a": 1}`),
		post("admin", web+`"fun": "test.retcode", "arg": [3], "full_return": true`),
		post("admin", web+`"fun": "test.true"}, {`+web+`"fun": "test.false"`),
		post("admin", `"client": "local", "tgt": "front", "tgt_type": "nodegroup", "fun": "test.ping"`),
		post("admin", `"client": "local", "tgt": "nobody", "fun": "test.ping"`),
		post("admin", `"client": "local", "tgt": "mute", "fun": "test.ping", "full_return": true`+quick),
		post("admin", `"client": "local", "tgt": ["web", "unknown"], "tgt_type": "list", "fun": "test.ping"`),
		post("admin", `"client": "local_async", "tgt": "web", "fun": "test.ping"`),
		post("admin", `"client": "local_async", "tgt": "nobody", "fun": "test.ping"`),
		post("admin", `"client": "local_batch", "tgt": "web", "fun": "test.echo", "arg": ["a"], "batch": "1"`),
		post("admin", `"client": "local_batch", "tgt": "nobody", "fun": "test.ping"`),
		post("admin", `"client": "local_subset", "tgt": "web", "fun": "test.ping", "subset": 1`),
		post("admin", `"client": "runner", "fun": "jobs.lookup_jid", "arg": ["`+jid+`"]`),
		post("admin", `"client": "runner_async", "fun": "jobs.lookup_jid", "jid": "`+jid+`"`),
		post("admin", `"client": "wheel", "fun": "key.list", "match": "accepted"`),
		post("admin", `"client": "wheel_async", "fun": "key.list_all"`),
		{user: "admin", line: "POST /", body: "{"},
		{user: "admin", line: "POST /", body: "x", headers: []string{"Content-Type", "image/png"}},
		{user: "admin", line: "POST /", body: "client=local&tgt=web&fun=test.arg_clean&arg=1&arg=a;b", headers: []string{"Content-Type", formType}},
		{user: "admin", line: "POST /", body: "- {client: local, tgt: web, fun: test.ping}", headers: []string{"Content-Type", yamlType, "Accept", yamlType}},
		{user: "admin", line: "POST /minions", body: `{"tgt": "web", "fun": "test.ping"}`},
		{user: "admin", line: "GET /minions/web", at: "return:0:web:id"},
		{user: "admin", line: "GET /jobs/" + jid},
		{user: "admin", line: "GET /jobs/20200101000000000002"},
		{user: "admin", line: "GET /jobs", at: "return:0:JID_"},
		{user: "admin", line: "GET /keys", at: "return:minions"},
		{user: "admin", line: "GET /keys/web"},
		{user: "admin", line: "POST /hook/a/b", body: `{"c": 1}`},
		{user: "viewer", line: "POST /logout"},
		post("viewer", web+`"fun": "test.ping"`),
	}
}

// answer returns the status and, since Salt's error pages are HTML, only a successful answer's content.
func (s *site) answer(t *testing.T, q question) (int, any) {
	status, answer := s.ask(t, q.line, q.body, append([]string{tokenHeader, s.tokens[q.user]}, q.headers...)...)
	if status >= 400 {
		return status, nil
	}
	content := parse(general(strings.ReplaceAll(answer, `"20200101000000000001"`, `"JID_"`)))
	if q.at == firstFile {
		first, err := tar.NewReader(strings.NewReader(answer)).Next()
		if err != nil {
			t.Errorf("%s: %v", q.line, err)
			return status, nil
		}
		return status, first.Name
	}
	if q.at != "" {
		content, _ = value.Traverse(content, q.at, ":")
	}
	if content == nil {
		t.Errorf("%s %s: nothing to compare in %s", q.line, q.body, answer)
	}
	return status, content
}

// startMinion gives both masters the built-in minion, which costs far less. The long tests give them Salt's.
var startMinion = func(minion *salttest.Minion, t testing.TB) { minion.StartBrine(t) }

func TestSaltAPIAndOursAgree(t *testing.T) {
	theirs, ours := newSite(t), newSite(t)
	ours.master.StartBrine(t)
	startMinion(ours.master.NewMinion(t, salttest.Latest, "web", nil), t)
	theirs.master.Start(t)
	startMinion(theirs.master.NewMinion(t, salttest.Latest, "web", nil), t)
	ours.awaitMinion(t)
	theirs.awaitMinion(t)

	t.Run("replies", func(t *testing.T) {
		for _, q := range questions() {
			var wantStatus int
			var want any
			var asking sync.WaitGroup
			asking.Go(func() { wantStatus, want = theirs.answer(t, q) })
			status, got := ours.answer(t, q)
			if asking.Wait(); status != wantStatus || !value.Equal(got, want) {
				t.Errorf("%s %s as %q:\n ours %d %.900v\n Salt %d %.900v", q.line, q.body, q.user, status, got, wantStatus, want)
			}
		}
	})
	t.Run("hook events", func(t *testing.T) {
		got, want := ours.hookEvent(t), theirs.hookEvent(t)
		if !value.Equal(got.Get("post"), want.Get("post")) || got.Get("body") != want.Get("body") || got.Map("headers").Has(tokenHeader) {
			t.Errorf("ours %v\nSalt %v", got, want)
		}
	})
	t.Run("brine exec", func(t *testing.T) { compareExec(t, ours, theirs) })
	t.Run("pepper", ours.pepper)
	t.Run("tokens end", ours.tokensEnd)
}

func (s *site) hookEvent(t *testing.T) *value.Map {
	stream, err := s.caller.Events(t.Context())
	must(t, err)
	defer stream.Close()
	s.want(t, 200, "success", "POST /hook/build/done", "a=1&a=2&b=3", tokenHeader, s.tokens["admin"], "Content-Type", formType)
	for {
		event, err := stream.Next()
		must(t, err)
		if event.Tag == "salt/netapi/hook/build/done" {
			return event.Data
		}
	}
}

// execLines are the arguments to compare. The long tests add more.
var execLines = [][]string{
	{"-L", "web,unknown", "test.arg_clean", "010", "1.0", "yes", "[a]", "k={b: 1}", "raw=1", "--no-parse=raw"},
	{"-C", "N@front and w*", "test.retcode", "3", "--out=json", "--out-indent=-1", "--show-jid", "--metadata={a: 1}"},
}

// compareExec runs Salt's own command on Salt's master, and ours on both.
func compareExec(t *testing.T, ours, theirs *site) {
	for _, site := range []*site{ours, theirs} {
		site.master.Configure(t, value.NewMap("gather_job_timeout", 1))
	}
	var commands sync.WaitGroup
	defer commands.Wait()
	for _, words := range execLines {
		commands.Go(func() {
			want := theirs.master.Run(t, "salt", words...)
			for _, site := range []*site{ours, theirs} {
				got := salttest.Run(t, nil, append([]string{salttest.Brine(t), "exec", "-c", site.master.ConfigDir()}, words...)...)
				if got.Code != want.Code || general(got.Stdout) != general(want.Stdout) {
					t.Errorf("%q:\nours %v\nSalt %v", words, got, want)
				}
			}
		})
	}
	batch := salttest.Run(t, nil, salttest.Brine(t), "exec", "-c", theirs.master.ConfigDir(), "--batch-size=1", "web", "test.retcode", "3")
	if batch.Code != 3 || !strings.Contains(batch.Stdout, "Executing run on ['web']\n\nweb:\n    True") {
		t.Errorf("a batch: %v", batch)
	}
}

func (s *site) pepper(t *testing.T) {
	program := filepath.Join(salttest.Tool(t, "salt-pepper"), "pepper")
	env := []string{"HOME=" + t.TempDir(), "SALTAPI_URL=" + s.url + "/", "SALTAPI_EAUTH=file", "SALTAPI_USER=admin", "SALTAPI_PASS=secret"}
	for words, want := range map[string]string{
		"web test.echo hello":                          `"ret": "hello"`,
		"--run-uri web test.arg_clean a=1":             `"a": `,
		"--run-uri -T web test.ping":                   `"ret": true`,
		"--fail-if-incomplete web test.echo polled":    `polled`,
		"--client=local_batch --batch=1 web test.ping": `"web": true`,
		"--client=runner jobs.list_jobs":               `"Function": "test.ping"`,
		"--client=wheel key.finger match=web":          `"success": true`,
	} {
		if got := salttest.Run(t, env, append([]string{program}, strings.Fields(words)...)...); got.Code != 0 || !strings.Contains(got.Stdout, want) {
			t.Errorf("pepper %s: %v", words, got)
		}
	}
}

func (s *site) tokensEnd(t *testing.T) {
	brief := s.login(t, "admin", `, "token_expire": 0.2`)
	salttest.Eventually(t, "the token's end", func() bool {
		status, _ := s.ask(t, "GET /keys", "", tokenHeader, brief)
		return status == 401 && len(brief) == 64
	})
	ctx, cancel := context.WithTimeout(t.Context(), salttest.Patience)
	defer cancel()
	stream, err := s.caller.Events(ctx)
	must(t, err)
	defer context.AfterFunc(ctx, stream.Close)()
	defer stream.Close()
	_, err = s.caller.Do(ctx, "POST", "/logout", nil)
	for err == nil {
		_, err = stream.Next()
	}
	if !errors.Is(err, bus.ErrLost) || ctx.Err() != nil {
		t.Errorf("after a logout the stream gave %v", cmp.Or(ctx.Err(), err))
	}
}
