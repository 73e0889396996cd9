package master_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/realsalt/salttest"
)

const parityOptions = `
minimum_auth_version: 0
autoreject_file: reject
nodegroups: {front: 'G@role:web and not web2', both: [N@front, or, db1]}
peer: {'web.*': [test.echo, 'db*': [test.ping]]}
mine_get: {'web.*': ['.*'], db1: [open]}
file_buffer_size: 8
sharedsecret: open sesame
external_auth:
  sharedsecret:
    admin: ['.*', '@wheel', '@runner']
    'gue*': ['.*']
    ops1: [test.ping, 'web*': [pkg.*, cmd.run: {args: [ls], kwargs: {cwd: /tmp}}], '@jobs': [list_jobs], '@wheel': [key.glob_match]]
    '*': ['G@role:db': [grains.items]]
`

func parityTrees(t *testing.T) (options *value.Map) {
	dir := salttest.TempDir(t)
	salttest.WriteTree(t, dir, map[string]string{
		"files/motd": "a message of the day\n", "files/dir/b.sls": "b", "more/motd": "hidden", "more/extra": "x", "dev/motd": "dev",
		"pillar/top.sls": `
base:
  '*': [common]
  'role:web': [{match: grain}, web]
  'db* and G@os:RedHat': [db]
  front: [{match: nodegroup}, front]
`,
		"pillar/common.sls":   "include: [users]\nsite: {name: test, mode: 0644, debug: no}\nid: {{ grains.id }}\n",
		"pillar/users.sls":    "users:\n{% for name in ['ann', 'bob'] %}\n  {{ name }}: {uid: {{ 1000 + loop.index }}}\n{% endfor %}\n",
		"pillar/web/init.sls": "site: {port: {{ 80 if grains.os == 'Debian' else 8080 }}}\ntier: front\n",
		"pillar/db.sls":       "tier: back\nusers: {bob: {shell: sh}}\n",
		"pillar/front.sls":    "vip: true\n",
		"pillar-dev/top.sls":  "dev:\n  web2: [trial]\n", "pillar-dev/trial.sls": "trial: [1, 2]\n",
	})
	check(t, os.Mkdir(filepath.Join(dir, "files", "empty"), 0o755))
	check(t, os.Symlink("motd", filepath.Join(dir, "files", "link")))
	return yaml(parityOptions + strings.ReplaceAll(`
file_roots: {base: [$/files, $/more], dev: [$/dev]}
pillar_roots: {base: [$/pillar], dev: [$/pillar-dev]}
ext_pillar: [cmd_yaml: 'echo "external: %s"']
`, "$", dir))
}

// witness puts the same questions to a master as to the other, and notes what it says and fires.
type witness struct {
	*testing.T
	*site
	events          events
	web1, web2, db1 *puppet
	notes           *value.Map
	earlier         *value.Map // The notes on the master that was asked first.
}

// steady hides what differs between any two runs, and the order of what Salt keeps in sets.
func steady(v any) any {
	switch v := v.(type) {
	case string:
		return regexp.MustCompile(`\d{20}`).ReplaceAllString(v, "JID")
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = steady(item)
		}
		return list
	case *value.Map:
		m := M()
		for key, item := range v.Named() {
			if list, ok := item.([]any); ok && key == "minions" {
				item = value.From(slices.Sorted(slices.Values(M("ids", list).Strings("ids"))))
			}
			if slices.Contains([]string{"_stamp", "ts", "StartTime", "start", "expire", "token", "aes", "session", "sig", "nonce", "pub_key", "publish_port"}, key) {
				item = fmt.Sprintf("%T", item)
			}
			m.Set(steady(key), steady(item))
		}
		return m
	}
	return value.From(v)
}

func (w *witness) note(what string, v any) { w.notes.Set(what, steady(v)) }

// skipEvents drains twice, because Salt's workers each have their own way to the bus, and a marker can overtake them.
func (w *witness) skipEvents() []bus.Event {
	fired := w.events.drain(w)
	time.Sleep(250 * time.Millisecond)
	return append(fired, w.events.drain(w)...)
}

// noteEvents waits for as many events as the first master fired, since on a busy machine no pause is long enough.
func (w *witness) noteEvents(what string, only ...string) {
	what = "the events of " + what
	expected, _ := w.earlier.Get(what).([]any)
	fired := []any{}
	for range 40 {
		for _, event := range w.skipEvents() {
			if len(only) == 0 || slices.Contains(only, event.Tag) {
				fired = append(fired, steady([]any{event.Tag, event.Data}))
			}
		}
		if len(fired) >= len(expected) {
			break
		}
	}
	order := func(event any) string {
		tag, data := event.([]any)[0], asMap(event.([]any)[1])
		return fmt.Sprint(tag, data.Get("id"), data.Get("act"))
	}
	slices.SortStableFunc(fired, func(a, b any) int { return strings.Compare(order(a), order(b)) })
	w.note(what, fired)
}

func (w *witness) signIns() {
	w.web1, w.web2, w.db1 = w.join(w, "web1"), w.join(w, "web2"), w.join(w, "db1")
	w.join(w, "Quiet")
	w.note("a sign-in", w.web1.signIn(w))
	w.note("a denied sign-in", w.puppet(w, "web1", 3).withKeyOf("other").signIn(w))
	w.note("a rejected sign-in", w.puppet(w, "outcast", 0).signIn(w))
	w.noteEvents("sign-ins")
}

func (w *witness) pillars() {
	w.note("the pillar of web1", w.web1.pillar(w, yaml("{role: web, os: Debian, ipv4: [10.0.0.1], disks: {sda: {size: 10}}}")))
	web2 := yaml("{role: web, os: RedHat, ipv4: [10.0.1.1], tags: [a, b]}")
	w.note("a pillarenv", w.web2.pillar(w, web2, "pillarenv", "dev"))
	w.note("the pillar of web2", w.web2.pillar(w, web2))
	db1 := yaml("{role: db, os: RedHat, ipv4: [10.0.0.2]}")
	w.note("an override", w.db1.pillar(w, db1, "pillar_override", yaml("site: {name: other}")))
	w.note("the pillar of db1", w.db1.pillar(w, db1))
	w.note("resources", w.db1.ask(w, "_register_resources", "resources", M(), "resource_grains", M()))
	w.noteEvents("pillars")
}

func (w *witness) targets() {
	for kind, targets := range map[string][]any{
		"glob":        {"*", "web?", "[!w]*", "quiet", "nobody"},
		"pcre":        {`web\d`, "b1", ".*1$"},
		"list":        {[]any{"db1", "gone", "outcast"}, "web1,web2"},
		"grain":       {"role:web", "os:red*", "tags:b", "disks:sda:size:10", "role:*", "absent:x"},
		"grain_pcre":  {"os:(Deb|Ub)"},
		"pillar":      {"tier:front", "users:bob:shell:*", "site:port:80"},
		"pillar_pcre": {"tier:b.ck"},
		"ipcidr":      {"10.0.0.0/24", "10.0.1.1"},
		"compound":    {"G@role:web and not web1", "not G@os:RedHat", "( db* or E@web2 ) and I@site:name:test", "L@web1,gone or P@role:d"},
		"nodegroup":   {"front", "both"},
	} {
		for _, target := range targets {
			w.note(fmt.Sprint("the ", kind, " target ", target), w.publish(w, "tgt", target, "tgt_type", kind))
		}
	}
	w.note("a delimiter", w.publish(w, "tgt", "role|db", "tgt_type", "grain", "kwargs", M("delimiter", "|")))
	w.skipEvents()
}

func (w *witness) files() {
	for _, path := range []string{"motd", "extra", "link", "dir", "absent", "../more/motd"} {
		w.note("the hash of "+path, w.web1.ask(w, "_file_hash", "path", path, "saltenv", "base"))
		w.note("the place of "+path, asMap(w.web1.ask(w, "_file_find", "path", path, "saltenv", "base")).Get("path"))
		for _, at := range []int{16, 99} {
			w.note(fmt.Sprint(path, " from ", at), w.web1.ask(w, "_serve_file", "path", path, "saltenv", "base", "loc", at))
		}
	}
	for _, cmd := range []string{"_file_list", "_dir_list", "_file_list_emptydirs", "_symlink_list"} {
		for _, at := range [][2]string{{"base", ""}, {"base", "dir/"}, {"dev", ""}, {"absent", ""}} {
			w.note(fmt.Sprint(cmd, at), w.web1.ask(w, cmd, "saltenv", at[0], "prefix", at[1]))
		}
	}
	w.note("_master_opts", w.web1.ask(w, "_master_opts"))
	w.note("_master_tops", w.web1.ask(w, "_master_tops", "opts", M()))
	w.note("an unknown command", w.web1.ask(w, "_unknown"))
}

func (w *witness) mine() {
	private := M("__saltmine_acl__", 1, "__data__", "s", "allow_tgt", "web2")
	w.note("sending", w.db1.ask(w, "_mine", "data", M("open", 1, "gone", 2, "private", private)))
	w.db1.ask(w, "_mine_delete", "fun", "gone")
	w.web2.ask(w, "_mine", "data", M("open", 3))
	for _, reader := range []*puppet{w.web1, w.web2, w.db1} {
		for _, function := range []any{"open", "private", "gone", "open,private", []any{"open"}} {
			w.note(fmt.Sprint(reader.id, " reading ", function), reader.ask(w, "_mine_get", "tgt", "*", "fun", function))
		}
		for _, function := range []string{"test.echo", "test.ping"} {
			for _, target := range []string{"db1", "*"} {
				reply := reader.ask(w, "minion_pub", "tgt", target, "tgt_type", "glob", "fun", function, "arg", []any{}, "ret", "")
				w.note(fmt.Sprint(reader.id, " publishing ", function, target), reply)
			}
		}
	}
	w.note("reading by grain", w.web1.ask(w, "_mine_get", "tgt", "role:db", "tgt_type", "grain", "fun", "open"))
	w.skipEvents()
}

func (w *witness) jobs() {
	jid := w.publish(w, "tgt", "web*", "fun", "state.sls", "arg", []any{"x"}, "kwargs", M("metadata", M("ticket", 7))).Text("jid")
	failed := M("file_|-a_|-a_|-managed", M("result", false, "comment", "no"))
	w.web1.ask(w, "_return", "jid", jid, "fun", "state.sls", "fun_args", []any{"x"}, "return", failed, "retcode", 2, "success", false, "out", "highstate")
	w.db1.ask(w, "_return", answer("req", true)...)
	w.db1.ask(w, "_minion_event", "tag", "my/tag", "data", M("a", 1), "pretag", nil)
	w.db1.ask(w, "_minion_event", "events", []any{M("tag", "beacon", "data", M("b", 2))}, "pretag", nil)
	w.noteEvents("a job")

	// Salt caches a failed state with the fields of its events mixed in, so the runners get a good one.
	jid = w.publish(w, "tgt", "web*", "fun", "state.apply", "kwargs", M("metadata", M("ticket", 8))).Text("jid")
	w.web2.ask(w, "_return", append(answer(jid, M("test_|-a_|-a_|-nop", M("result", true))), "out", "highstate")...)
	w.note("jobs.lookup_jid", w.runner(w, "jobs.lookup_jid", "jid", jid, "missing", true))
	w.note("jobs.list_jobs", w.runner(w, "jobs.list_jobs", "search_function", "state.*", "search_metadata", M("ticket", 7)))
	w.skipEvents()
	w.note("jobs.list_job", w.runner(w, "jobs.list_job", "arg", []any{jid}, "kwarg", M()))
	w.noteEvents("runners")
}

func (w *witness) permissions() {
	for _, user := range []string{"admin", "ops1", "guest"} {
		for _, job := range [][]any{
			{"*", "test.ping"}, {"web1", "pkg.install"}, {"*", "pkg.install"}, {"db1", "grains.items"}, {"web1", "grains.items"},
			{"web1", "cmd.run", "ls", M("__kwarg__", true, "cwd", "/tmp")}, {"web1", "cmd.run", "ls"}, {"web1", "cmd.run", "rm"},
			{"*", "saltutil.find_job"},
		} {
			w.note(user+value.Repr(job), w.clear(w, w.job("tgt", job[0], "fun", job[1], "arg", job[2:], "kwargs", login(user))))
		}
		for _, function := range []string{"key.glob_match", "key.print"} {
			w.note(user+function, w.clear(w, login(user).Update(M("cmd", "wheel", "fun", function, "match", "db1"))))
		}
	}
	w.note("a forbidden runner", w.clear(w, login("ops1").Update(M("cmd", "runner", "fun", "jobs.active"))))
	w.note("a wrong key", w.clear(w, w.job("key", "wrong")))
	w.note("a wrong token", w.clear(w, M("cmd", "runner", "fun", "jobs.active", "token", "00")))
	token := w.clear(w, login("ops1").Set("cmd", "mk_token"))
	token.Delete("auth_list") // Our API takes the permissions from here.
	w.note("a token", token)
	w.skipEvents()
}

func (w *witness) keys() {
	w.note("key.list", w.wheel(w, "key.list", "match", "accepted"))
	w.note("key.accept", w.wheel(w, "key.accept", "match", "out*", "include_rejected", true))
	w.note("key.reject_dict", w.wheel(w, "key.reject_dict", "match", M("minions", []any{"outcast"}), "include_accepted", true))
	w.note("key.delete", w.wheel(w, "key.delete", "match", "outcast,web1"))
	w.noteEvents("keys", "salt/key")
}

func TestSaltMasterAnswersAsOursDoes(t *testing.T) {
	t.Parallel()
	options := salttest.MasterOptions{Config: parityTrees(t)}
	theirs, ours := salttest.NewMaster(t, salttest.Latest, options), salttest.NewMaster(t, salttest.Latest, options)
	theirs.Start(t)
	ours.StartBrine(t)
	question := func(m *salttest.Master, earlier *value.Map) *value.Map {
		salttest.WriteTree(t, m.Dir, map[string]string{"reject": "outcast\n"})
		w := &witness{T: t, site: siteOf(m), notes: M(), earlier: earlier}
		w.events = w.listen(t)
		for _, ask := range []func(){w.signIns, w.pillars, w.targets, w.files, w.mine, w.jobs, w.permissions, w.keys} {
			ask()
		}
		return w.notes
	}
	// Ours goes first, because it fires a request's events before it answers.
	ourNotes := question(ours, M())
	theirNotes := question(theirs, ourNotes)
	for what, want := range theirNotes.Named() {
		same(t, what, ourNotes.Get(what), want)
	}
	t.Logf("compared %d answers", theirNotes.Len())
	same(t, "a pillar to be sure of", theirNotes.Map("the pillar of db1").Get("tier"), "back")

	t.Run("ours takes over Salt's folder", func(t *testing.T) { takeOver(t, theirs) })
}

// takeOver replaces a real master by ours, on the files that it leaves.
func takeOver(t *testing.T, m *salttest.Master) {
	s := siteOf(m)
	trusted := asMap(s.join(t, "db1").signIn(t)).Text("pub_key")
	m.Kill()
	m.Configure(t, M("auto_accept", false))
	m.StartBrine(t)
	s.listen(t)
	same(t, "the master's key", asMap(s.join(t, "db1").signIn(t)).Text("pub_key"), strings.TrimSpace(trusted))
	same(t, "minions by cached pillar", s.publish(t, "tgt", "tier:back", "tgt_type", "pillar").Get("minions"), []string{"db1"})
	same(t, "the mine", s.join(t, "web2").ask(t, "_mine_get", "tgt", "db1", "fun", "open"), M("db1", 1))
	for _, job := range asMap(s.runner(t, "jobs.last_run", "function", "state.sls")).Named() {
		same(t, "a cached return", asMap(job).Map("Result").Map("web1").Get("retcode"), 2)
		return
	}
	t.Error("Salt's job is not in the cache")
}
