package master_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/saltconf"
)

func stateTree() salttest.MasterOptions {
	return salttest.MasterOptions{
		Files: map[string]string{
			"top.sls": "base:\n  '*': [site]\n",
			"site.sls": `
{{ opts.root_dir }}/greeting:
  file.managed: [source: 'salt://greeting.j2', template: jinja]
{{ opts.root_dir }}/large:
  file.managed: [source: 'salt://blobs/large', show_changes: false]
`,
			"greeting.j2": "{{ pillar.greeting }}",
			"blobs/large": strings.Repeat("\xff\x00binary", 200_000),
		},
		Pillar: map[string]string{
			"top.sls":   "base:\n  '*': [hello]\n",
			"hello.sls": "greeting: hello {{ grains.id }}\n",
		},
	}
}

// fleet is real minions under our master, which runs as a process.
type fleet struct {
	*salttest.Master
	minions []*salttest.Minion
	client  *client.Client
}

func startFleet(t *testing.T, options, minionOptions string, releases ...string) fleet {
	tree := stateTree()
	tree.Config = yaml(options)
	f := fleet{Master: salttest.NewMaster(t, salttest.Latest, tree)}
	f.StartBrine(t)
	f.client = client.New(client.FromConfig(must(saltconf.Load(f.ConfigDir(), saltconf.Master))))
	t.Cleanup(f.client.Close)
	for _, release := range releases {
		minion := f.NewMinion(t, release, "v"+release, yaml(minionOptions))
		if signer, err := os.ReadFile(filepath.Join(f.PKIDir(), "master_sign.pub")); err == nil {
			salttest.WriteTree(t, minion.PKIDir(), map[string]string{"master_sign.pub": string(signer)})
		}
		minion.Start(t)
		f.minions = append(f.minions, minion)
	}
	f.awaitAll(t)
	return f
}

func (f fleet) run(t *testing.T, job client.Job) (*value.Map, error) {
	answers := M()
	_, err := f.client.Run(patient(t), job, func(r client.Return) { answers.Set(r.Minion, r.Value) })
	return answers, err
}

func (f fleet) call(t *testing.T, target, function string, args ...any) *value.Map {
	t.Helper()
	answers, err := f.run(t, client.Job{Target: target, Function: function, Args: args, Timeout: salttest.Patience})
	check(t, err)
	return answers
}

func (f fleet) awaitAll(t *testing.T) {
	t.Helper()
	for _, minion := range f.minions {
		minion.Await(t, minion.ID+" to answer", func() bool {
			answers, _ := f.run(t, client.Job{Target: minion.ID, Function: "test.ping", MaxWait: 2 * time.Second})
			return answers.Get(minion.ID) == true
		})
	}
}

func (f fleet) applyState(t *testing.T) {
	results := f.call(t, "*", "state.apply")
	for _, minion := range f.minions {
		greeting, _ := os.ReadFile(filepath.Join(minion.Dir, "greeting"))
		large, _ := os.ReadFile(filepath.Join(minion.Dir, "large"))
		if strings.TrimSpace(string(greeting)) != "hello "+minion.ID || string(large) != stateTree().Files["blobs/large"] || results.Map(minion.ID).Len() != 2 {
			t.Errorf("%s has the greeting %q and %d bytes after %.2000v", minion.ID, greeting, len(large), value.Repr(results.Get(minion.ID)))
		}
	}
}

func (f fleet) comeBack(t *testing.T) {
	f.Restart(t)
	f.awaitAll(t)

	events := siteOf(f.Master).listen(t)
	siteOf(f.Master).join(t, "retired")
	siteOf(f.Master).wheel(t, "key.delete", "match", "retired")
	events.await(t, "key")
	// The very job that reveals the rotation must run.
	if answers := f.call(t, "*", "test.ping"); answers.Len() != len(f.minions) {
		t.Errorf("after a rotation only these answered: %v", answers)
	}
	if signIns := events.tags(t, "salt/auth"); len(signIns) < len(f.minions) {
		t.Errorf("%d sign-ins followed the rotation", len(signIns))
	}
}

func TestSaltMinionOverTCP(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "transport: tcp", "", salttest.Latest)
	t.Run("state", f.applyState)
	t.Run("restart and rotation", f.comeBack)
}

func TestSaltMinionsOfEveryDialectAndSaltsTools(t *testing.T) {
	t.Parallel()
	f := startFleet(t, `
minimum_auth_version: 0
master_sign_pubkey: true
peer: {'v3008.*': [test.echo]}
nodegroups: {old: 'v2018* or v3006*'}
`, `
sign_pub_messages: true
verify_master_pubkey_sign: true
`, salttest.Latest, salttest.LTS, salttest.Python2)
	t.Run("state", f.applyState)
	t.Run("mine", f.shareThroughMine)
	t.Run("peer", f.publishAsPeer)
	t.Run("bounds", f.stayInBounds)
	t.Run("salt", f.useSalt)
	t.Run("salt-call", f.useSaltCall)
	t.Run("restart and rotation", f.comeBack)
	if log := f.Log(); strings.Contains(log, "[ERROR") {
		t.Errorf("the master logged an error:\n%s", log)
	}
}

func (f fleet) shareThroughMine(t *testing.T) {
	f.call(t, "*", "mine.send", "test.ping")
	all := M("v3008.3", true, "v3006.9", true, "v2018.3.3", true)
	same(t, "mine.get", f.call(t, "*", "mine.get", "*", "test.ping"), M("v3008.3", all, "v3006.9", all, "v2018.3.3", all))
}

func (f fleet) publishAsPeer(t *testing.T) {
	patience := M("__kwarg__", true, "timeout", 120)
	same(t, "an allowed publish", f.call(t, "v3008.3", "publish.publish", "v2018*", "test.echo", "hi", patience), M("v3008.3", M("v2018.3.3", "hi")))
	same(t, "a publish by a minion with no rule", f.call(t, "v3006.9", "publish.publish", "v2018*", "test.echo", "hi"), M("v3006.9", M()))
}

func (f fleet) stayInBounds(t *testing.T) {
	key := filepath.Join(f.PKIDir(), "master.pem")
	for _, path := range []string{must(filepath.Rel(f.FileRoot, key)), key} {
		if got := f.call(t, "*", "cp.get_file_str", "salt://"+path); got.Len() != len(f.minions) || strings.Contains(got.String(), "PRIVATE KEY") {
			t.Errorf("asking for %s gave %v", path, got)
		}
	}
	events, forgery := siteOf(f.Master).listen(t), M("id", "other", "jid", "1", "return", true)
	for _, tag := range []string{"salt/job/1/ret/other", "own/other"} {
		f.call(t, "v3008.3", "event.fire_master", forgery, tag)
	}
	same(t, "events", events.tags(t, "/other"), []string{"own/other"})
}

func (f fleet) useSalt(t *testing.T) {
	same(t, "salt -N", f.Salt(t, "-N", "old", "test.echo", "hi"), M("v2018.3.3", "hi", "v3006.9", "hi"))
	batches := f.Run(t, "salt", "-t", "120", "--batch", "2", "--out", "txt", "-I", "greeting:hello*", "test.echo", "batched")
	if strings.Count(batches.Stdout, ": batched") != 3 || batches.Code != 0 {
		t.Errorf("salt --batch: %v", batches)
	}
	same(t, "manage.status", siteOf(f.Master).runner(t, "manage.status", "timeout", 120),
		M("up", []string{"v2018.3.3", "v3006.9", "v3008.3"}, "down", []string{}))
}

func (f fleet) useSaltCall(t *testing.T) {
	events := siteOf(f.Master).listen(t)
	called := f.minions[0].Call(t, "--out", "json", "cp.get_file_str", "salt://greeting.j2")
	same(t, "salt-call", called.JSON(t), M("local", "{{ pillar.greeting }}"))
	if returns := events.tags(t, "/ret/v3008.3"); len(returns) != 1 || slices.Contains(returns, "salt/job/req/ret/v3008.3") {
		t.Errorf("the call's return events are %q", returns)
	}
}
