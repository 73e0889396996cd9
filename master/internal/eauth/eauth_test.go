package eauth_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
	"brine/master/internal/eauth"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func yamlMap(text string) *value.Map { return must(saltyaml.Parse("", text)).(*value.Map) }
func yamlList(text string) []any     { return must(saltyaml.Parse("", text)).([]any) }

// site is a master's folder and clock, which outlive its service.
type site struct {
	dir string
	now time.Time
}

func newSite(t *testing.T) *site { return &site{t.TempDir(), time.Unix(1e9, 0)} }

func (s *site) start(options string) (*eauth.Service, error) {
	config := saltconf.FromMap(saltconf.Master, "", yamlMap(strings.ReplaceAll(options, "DIR", s.dir)).Set("root_dir", s.dir))
	service := eauth.New(config, "root-key", func() time.Time { return s.now }, slog.New(slog.DiscardHandler))
	return service, config.Err()
}

// who describes a caller, or names the refusal.
func who(service *eauth.Service, credentials *value.Map, key string) string {
	caller, refusal := service.Authenticate(credentials, key)
	switch {
	case refusal != nil:
		return refusal.Name
	case caller.Root:
		return "root"
	}
	return caller.Name + " " + value.Repr([]any(caller.Permissions))
}

const shared = "sharedsecret: '123'\nexternal_auth: {sharedsecret: {ann: [test.*], '*': [sys.*], 'ops%': [.*]}, pam: {ann: [.*]}}\n"

func TestOnlyGoodCredentialsNameACaller(t *testing.T) {
	service := must(newSite(t).start(shared))
	for _, c := range []struct{ credentials, key, want string }{
		{"{}", "root-key", "root"},
		{"{}", "", "UserAuthenticationError"},
		{"{eauth: sharedsecret, username: ann, password: 123}", "", "ann ['test.*']"},
		{"{eauth: sharedsecret, username: bob, password: '123'}", "", "bob ['sys.*']"},
		{"{eauth: sharedsecret, username: ops%, password: '123'}", "", "ops% ['sys.*']"},
		{"{eauth: sharedsecret, username: ann, password: '12'}", "root-key", "EauthAuthenticationError"},
		{"{eauth: sharedsecret, password: '123'}", "", "EauthAuthenticationError"},
		{"{eauth: pam, username: ann, password: '123'}", "", "EauthAuthenticationError"},
		{"{token: '', eauth: sharedsecret, username: ann, password: '123'}", "root-key", "TokenAuthenticationError"},
	} {
		if got := who(service, yamlMap(c.credentials), c.key); got != c.want {
			t.Errorf("%s with %q: got %s, want %s", c.credentials, c.key, got, c.want)
		}
	}
}

func TestMistakesInOptionsAreNamed(t *testing.T) {
	for systems, want := range map[string]string{
		"{sharedsecret: {}}": "needs the option sharedsecret",
		"{file: {}}":         "^filename is missing",
		"{file: {^filename: f, ^filetype: htpasswd}}": "only text is supported",
		"{file: {^filename: f, ^username_field: 0}}":  "^username_field must be a number from 1",
		"{file: {^filename: f, ^hashtype: crc}}":      "crc",
	} {
		if _, err := newSite(t).start("external_auth: " + systems); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", systems, err, want)
		}
	}
}

func TestAPasswordFileIsReadAtEachLogin(t *testing.T) {
	const md5OfA = "0cc175b9c0f1b6a831c399e269772661"
	s := newSite(t)
	service := must(s.start("external_auth: {file: {^filename: DIR/users, ^hashtype: md5, ^field_separator: ',', ^password_field: 3}}"))
	for text, want := range map[string]string{
		"\ufeffann,x," + md5OfA + "\r\n": "ann []",
		"ann\nbob,x," + md5OfA:           "EauthAuthenticationError",
		"ann,x,a":                        "EauthAuthenticationError",
	} {
		if err := os.WriteFile(filepath.Join(s.dir, "users"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := who(service, yamlMap("{eauth: file, username: ann, password: a}"), ""); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestATokenHasItsUsersPresentRightsUntilItExpires(t *testing.T) {
	const login, refused = "{eauth: sharedsecret, username: ann, password: '123', token_expire: 600}", "TokenAuthenticationError"
	for _, c := range []struct {
		madeUnder, usedUnder string
		age                  time.Duration
		want                 string
	}{
		{"", shared, 59 * time.Second, "ann ['test.*']"},
		{"", shared, time.Minute, refused},
		{"token_expire_user_override: true", shared, time.Minute, "ann ['test.*']"},
		{"token_expire_user_override: {sharedsecret: [bob]}", shared, time.Minute, refused},
		{"", shared + "permissive_acl: true", 0, "ann ['test.*', 'sys.*']"},
		{"", "external_auth: {}", 0, refused},
	} {
		s := newSite(t)
		id := must(must(s.start(shared + "token_expire: 60\n" + c.madeUnder)).NewToken(yamlMap(login))).Text("token")
		s.now = s.now.Add(c.age)
		service := must(s.start(c.usedUnder))
		if got := who(service, value.NewMap("token", id), ""); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
		if err := service.RemoveExpiredTokens(); err != nil || service.RemoveToken(id) == (c.want == refused) || service.Token(id) != nil {
			t.Errorf("%+v: the sweep should take only a token that no longer works: %v", c, err)
		}
	}
}

func TestPermissionsForJobs(t *testing.T) {
	const withArguments = "['*': [cmd.run: {args: [ls, null], kwargs: {cwd: /tmp}}]]"
	for _, c := range []struct {
		permissions, function, args string
		want                        eauth.Grant
	}{
		{"[]", "test.ping", "[]", eauth.Refused},
		{`[test\..*]`, "test.ping", "[]", eauth.Anywhere},
		{"[ping]", "test.ping", "[]", eauth.Refused},
		{"['(']", "(", "[]", eauth.Refused},
		{"['@runner': [.*]]", "test.ping", "[]", eauth.Refused},
		{"['web*': [test.*]]", "test.ping", "[]", eauth.OnTheseMinions},
		{"['db*': [test.*]]", "test.ping", "[]", eauth.Refused},
		{"['web*': test.*, '*': [test.ping]]", "test.ping", "[]", eauth.Anywhere},
		{withArguments, "cmd.run", "[ls, x, {__kwarg__: true, cwd: /tmp}]", eauth.Anywhere},
		{withArguments, "cmd.run", "[rm, x, {__kwarg__: true, cwd: /tmp}]", eauth.Refused},
		{withArguments, "cmd.run", "[ls, {__kwarg__: true, cwd: /tmp}]", eauth.Refused},
		{withArguments, "cmd.run", "[ls, x]", eauth.Refused},
	} {
		covers := func(target string) bool { return target != "db*" }
		if got := eauth.Permissions(yamlList(c.permissions)).ForJob(c.function, yamlList(c.args), covers); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestPermissionsForARunner(t *testing.T) {
	for permissions, want := range map[string]bool{
		"['@runner']": true, "['@runners']": true, "['@jobs']": true, "['@jobs': [list_job]]": true, "['@runner': [jobs.*]]": true,
		"['@wheel']": false, "[.*]": false, "['*': [.*]]": false, "['@jobs': [active]]": false, "['@manage']": false,
	} {
		if eauth.Permissions(yamlList(permissions)).AllowOnMaster("runner", "jobs.list_job", nil, nil) != want {
			t.Errorf("%s: want %v", permissions, want)
		}
	}
}
