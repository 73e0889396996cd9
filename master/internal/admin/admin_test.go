package admin_test

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/master/internal/admin"
	"brine/master/internal/jobs"
	"brine/master/internal/keys"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func yaml(text string) any { return must(saltyaml.Parse("", text)) }

var publicKey = sync.OnceValue(func() string { return crypt.NewWeakKeys().For("any").Public().PEM() })

// site has a key in each state, and two cached jobs. Of its minions, web answers and db does not.
type site struct {
	functions admin.Functions
	// effects are the events fired, the revocations and the questions asked.
	effects []string
}

func newSite(t *testing.T) *site {
	s, store, cache := &site{}, must(keys.Open(t.TempDir())), must(jobs.Open(t.TempDir(), crypto.SHA256, true))
	err := errors.Join(
		store.Write(keys.Accepted, "web", publicKey()), store.Write(keys.Accepted, "db", publicKey()), store.Write(keys.Pending, "new", publicKey()),
		store.Write(keys.Pending, "torn", "no key"), store.Write(keys.Rejected, "old", publicKey()), store.Write(keys.Denied, "web", publicKey()),
		cache.Save("20260101000000000001", yaml("{fun: test.echo, arg: [a], tgt: '*', tgt_type: glob, user: ann}").(*value.Map), []string{"db", "web"}, false),
		cache.Save("20260202000000000002", yaml("{fun: saltutil.find_job, tgt: [db], metadata: {k: v}}").(*value.Map), []string{"db"}, false),
	)
	if err != nil {
		t.Fatal(err)
	}
	must(cache.SaveReturn("20260101000000000001", "web", value.NewMap("return", "a", "retcode", 0, "success", true)))
	wheel := &admin.Keys{
		Store: store, Hash: crypto.SHA256,
		Fire:    func(_ string, data *value.Map) { s.effects = append(s.effects, data.Text("act")+" "+data.Text("id")) },
		Revoked: func() error { s.effects = append(s.effects, "revoked"); return nil },
	}
	runners := &admin.Runners{Jobs: cache, Keys: wheel, Ask: func(_ context.Context, q admin.Question) ([]string, *value.Map, error) {
		s.effects = append(s.effects, fmt.Sprintf("%s%v on %v for %v", q.Function, q.Args, q.Target, q.Timeout))
		return []string{"web", "db"}, value.NewMap("web", true), nil
	}}
	s.functions = wheel.Wheel()
	maps.Copy(s.functions, runners.Functions())
	return s
}

// call takes a line as salt-run does.
func (s *site) call(t *testing.T, line string) (any, error) {
	words := strings.Split(line, " | ")
	args, kwargs := saltyaml.ParseArgs(words[1:])
	return s.functions.Call(t.Context(), words[0], args, kwargs)
}

func TestAnswersAndEffects(t *testing.T) {
	const first = "'20260101000000000001'"
	for _, c := range []struct{ line, answer, effects string }{
		{"key.list | un", "minions_pre: [new, torn]", ""},
		{"key.name_match | w*,old", "{minions_rejected: [old], minions: [web], minions_denied: [web]}", ""},
		{"key.accept | n*", "minions: [new]", "accepted new"},
		{"key.accept | old", "minions_rejected: [old]", ""},
		{"key.accept | old | include_rejected='False'", "minions_rejected: [old]", ""},
		{"key.accept | old | include_rejected=True", "minions: [old]", "accepted old"},
		{"key.accept | web | include_denied=True", "minions: [web]", "accepted web, revoked"},
		{"key.reject | db", "minions: [db]", ""},
		{"key.reject | db | include_accepted=True", "minions_rejected: [db]", "rejected db, revoked"},
		{"key.delete | new", "{}", "delete new"},
		{"key.delete_dict | {minions: [db, 'w*', ../minions/web]}", "{}", "delete db, revoked"},
		{"key.gen_accept | web", "{}", ""},
		{"jobs.lookup_jid | " + first, "web: a", ""},
		{"jobs.lookup_jid | " + first + " | missing=True | returned=False", "db: Minion did not return", ""},
		{"jobs.lookup_jid | 20260303000000000003", "{}", ""},
		{"jobs.exit_success | 20260101000000000001", "{db: false, web: true}", ""},
		{"jobs.last_run | function=cmd.*", "false", ""},
		{"jobs.list_jobs_filter | 1", "[{Function: test.echo, Arguments: [a], Target: '*', Target-type: glob, User: ann, " +
			"StartTime: '2026, Jan 01 00:00:00.000001', JID: " + first + "}]", ""},
		{"manage.status | timeout=1.5", "{up: [web], down: [db]}", "test.ping[] on * for 1.5s"},
		{"manage.down | removekeys=True", "[db]", "test.ping[] on * for 0s, delete db, revoked"},
		{"salt.execute | *b | test.echo | [a]", "{web: true, db: false}", "test.echo[a] on *b for 0s"},
	} {
		s := newSite(t)
		if got, err := s.call(t, c.line); err != nil || !value.Equal(got, yaml(c.answer)) || strings.Join(s.effects, ", ") != c.effects {
			t.Errorf("%s: got %s, %v, with the effects %q", c.line, value.Repr(got), err, s.effects)
		}
	}
}

func TestSearchingTheJobCache(t *testing.T) {
	const first, second = "20260101000000000001", "20260202000000000002"
	s := newSite(t)
	for filter, want := range map[string]string{
		"ext_source=local_cache":           first + " " + second,
		"search_function=test.*,cmd.run":   first,
		"search_target=d*":                 second,
		"search_metadata={k: v}":           second,
		"search_metadata={k: other}":       "",
		"start_time='2026-01-15'":          second,
		"end_time='2026, Jan 15 00:00:00'": first,
	} {
		found, err := s.call(t, "jobs.list_jobs | "+filter)
		if got := strings.Join(found.(*value.Map).Names(), " "); got != want || err != nil {
			t.Errorf("%s: got %q, %v", filter, got, err)
		}
	}
}

func TestABadCallIsNamedAndHasNoEffect(t *testing.T) {
	s := newSite(t)
	for line, want := range map[string]string{
		"key.acept | new":                        "key.accept",
		"key.accept":                             `"match" is missing`,
		"key.delete | a | b":                     "too many arguments",
		"key.delete | web | match=db":            "given twice",
		"key.delete | web | force=True":          `"force" is unknown`,
		"key.accept | torn":                      "accept the key of torn",
		"key.delete_dict | web":                  "must map key folders",
		"key.delete_dict | {minion: [web]}":      "not one of the key folders",
		"key.list | some":                        "not one of accepted",
		"key.finger | web | crc":                 "crc",
		"key.gen | keysize=big":                  "is not a number",
		"key.gen_accept | ../web":                "not a valid minion id",
		"jobs.list_jobs | ext_source=redis":      "only local_cache",
		"jobs.list_jobs | start_time=yesterday":  "start_time: write",
		"jobs.list_jobs_filter | -1":             "not a number of jobs",
		"manage.down | True | timeout=soon":      "not a number of seconds",
		"salt.execute | web | test.echo | arg=a": "arg must be a list",
	} {
		if _, err := s.call(t, line); err == nil || !strings.Contains(err.Error(), want) || len(s.effects) > 0 {
			t.Errorf("%s: got %v, with the effects %q, want %q", line, err, s.effects, want)
		}
	}
}
