package swarm

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/client/clienttest"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/crypt"
	"brine/internal/wire/transport"
	"brine/scenarios"
)

// likenessTree writes under dir/<id>.
func likenessTree(dir string) map[string]string {
	target := dir + "/{{ grains.id }}"
	managed := func(name, source string) string {
		return name + ":\n  file.managed:\n    - name: " + target + "/" + name + "\n    - makedirs: True\n    - source: salt://" + source + "\n"
	}
	return map[string]string{
		"top.sls":       "base:\n  '*':\n    - app\n  nobody:\n    - two\n",
		"two.sls":       managed("a", "a.txt") + managed("b", "b.txt"),
		"app/init.sls":  "{% from 'app/map.jinja' import port %}\ninclude:\n  - .site\n" + managed("c", "c.txt") + "quiet:\n  test.nop\n",
		"app/map.jinja": "{% set port = 80 %}",
		"app/site.sls":  managed("d", "d.txt"),
		"tree.sls":      "tree:\n  file.recurse:\n    - name: " + target + "/tree\n    - source: salt://tree\n",
		"a.txt":         "a", "b.txt": "b", "c.txt": "c", "d.txt": "d", "tree/x": "x",
		"hello.sh": "#!/bin/sh\necho hello\n",
	}
}

func likenessPillar() map[string]string {
	return map[string]string{"top.sls": "base: {'*': [p]}", "p.sls": "app: {port: 80}"}
}

// patientOptions keep a minion from resending on a busy machine, which would pass for a difference.
func patientOptions() *value.Map {
	return value.NewMap("auth_timeout", 120, "return_retry_timer", 120, "return_retry_timer_max", 120)
}

func startSwarm(t testing.TB, config Config) *Swarm {
	t.Helper()
	fleet, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fleet.Close)
	if err := fleet.Start(patiently(t)); err != nil {
		t.Fatal(err)
	}
	return fleet
}

func groupAt(name string, count, port int) Group {
	return Group{Group: scenarios.Group{Name: name, Count: count}, Masters: []Master{{Host: "127.0.0.1", RetPort: port}}}
}

// pair is a real minion and a simulated one under one master, each behind a wiretap.
type pair struct {
	master          *salttest.Master
	local           *client.Client
	real, simulated *wiretap
	compared        [2]int
	written         string
}

func startPair(t *testing.T, release string) *pair {
	return startPairWith(t, release, transport.ZeroMQ, patientOptions())
}

func startPairWith(t *testing.T, release string, kind transport.Kind, options *value.Map) *pair {
	p := &pair{written: salttest.TempDir(t)}
	oneWorker := value.NewMap("worker_threads", 1, "loop_interval", 1, "id", "master", "transport", string(kind)) // Each one takes seconds of CPU to start.
	master := salttest.StartMaster(t, release, salttest.MasterOptions{Config: oneWorker, Files: likenessTree(p.written), Pillar: likenessPillar()})
	p.master, p.local = master, clienttest.Of(t, master)
	options.Set("transport", string(kind)).Set("grains", value.NewMap("role", "web"))
	var realKey *crypt.PrivateKey
	p.real = startWiretap(t, master.RetAddress(), kind, func() *crypt.PrivateKey { return realKey })
	realMinion := salttest.NewMinion(t, release, "real", p.real.port, options)
	p.real.mu.Lock()
	realKey = must(crypt.LoadOrCreateKey(realMinion.PKIDir(), "minion", crypt.KeyBits))
	p.real.mu.Unlock()
	realMinion.Start(t)

	p.simulated = startWiretap(t, master.RetAddress(), kind, func() *crypt.PrivateKey { return crypt.NewWeakKeys().For("sim-0") })
	group := groupAt("sim", 1, p.simulated.port)
	group.Config = options
	startSwarm(t, Config{Groups: []Group{group}, OwnMaster: true, Release: release})
	realMinion.Await(t, "the real minion's start event", func() bool {
		return strings.Contains(strings.Join(p.real.since(0), ""), "salt/minion/ID/start")
	})
	return p
}

// compare fails unless both made the same requests, on the same connections, since the last comparison.
func (p *pair) compare(t *testing.T, step string) {
	t.Helper()
	fromReal, fromSimulated := p.real.since(p.compared[0]), p.simulated.since(p.compared[1])
	p.compared = [2]int{p.compared[0] + len(fromReal), p.compared[1] + len(fromSimulated)}
	if len(fromReal) == 0 || !slices.Equal(fromReal, fromSimulated) {
		t.Errorf("%s:\nreal:\n  %s\nsimulated:\n  %s", step, strings.Join(fromReal, "\n  "), strings.Join(fromSimulated, "\n  "))
	}
}

func (p *pair) run(t *testing.T, function string, args ...any) (genuine, simulated client.Return) {
	t.Helper()
	returns := clienttest.Run(t, p.local, client.Job{Target: "*", Function: function, Args: args})
	p.compare(t, function+" "+value.Repr(args))
	return returns["real"], returns["sim-0"]
}

func (p *pair) checkLikeness(t *testing.T) {
	p.compare(t, "start-up")
	p.awaitRealSubscription(t)
	p.run(t, "test.ping")
	for _, call := range [][]any{{"cmd.script", "salt://hello.sh"}, {"state.apply", "two"}, {"state.apply"}, {"state.apply", "tree"}} {
		for range 2 { // Cold, then cached.
			genuine, simulated := p.run(t, value.Str(call[0]), call[1:]...)
			if genuine.Retcode != 0 || simulated.Retcode != 0 || shape(genuine) != shape(simulated) {
				t.Errorf("%v: the real minion answered\n%v\nand the simulated one\n%v", call, genuine.Value, simulated.Value)
			}
		}
	}
}

// awaitRealSubscription is needed because a real minion's start event can overtake its subscription.
func (p *pair) awaitRealSubscription(t *testing.T) {
	salttest.Eventually(t, "the real minion to answer", func() bool {
		heard := false
		job := client.Job{Target: "*", Function: "test.true", MaxWait: 20 * time.Second}
		_, _ = p.local.Run(t.Context(), job, func(r client.Return) { heard = heard || (r.Minion == "real" && r.Data != nil) })
		return heard
	})
	p.compare(t, "test.true")
}

// shape is what of an invented answer has to agree with the real one.
func shape(r client.Return) string {
	answer, _ := r.Value.(*value.Map)
	names := answer.Names()
	for i, name := range names {
		if parts := strings.Split(name, "_|-"); len(parts) == 4 {
			names[i] = parts[0] + "." + parts[3] + " " + parts[1]
		}
	}
	slices.Sort(names)
	return r.Out + value.Repr(value.From(names))
}

func (p *pair) checkOnlyTheRealOneWrote(t *testing.T) {
	p.run(t, "cmd.run", "touch "+p.written+"/ran-$$")
	entries := must(filepath.Glob(p.written + "/*"))
	if len(entries) != 2 || !strings.Contains(entries[0], "/ran-") || entries[1] != p.written+"/real" {
		t.Errorf("only the real minion should have run the command and the states, and there are %v", entries)
	}
}

func (p *pair) checkAnswers(t *testing.T) {
	keywords := value.NewMap("__kwarg__", true, "size", 3)
	for _, call := range [][]any{
		{"test.echo", "é"}, {"test.arg_clean", int64(1), "b=[2]", keywords}, {"test.sleep", int64(0)}, {"test.version"}, {"test.retcode", int64(3)},
		{"grains.get", "role"}, {"grains.item", "role", "none"}, {"pillar.get", "app:port"}, {"pillar.items"}, {"pillar.item", "app"},
		{"saltutil.find_job", "20200101000000000000"}, {"no.such"}, {"state.apply", "missing"}, {"cmd.script", "salt://missing"},
	} {
		genuine, simulated := p.run(t, value.Str(call[0]), call[1:]...)
		if !value.Equal(genuine.Value, simulated.Value) || genuine.Retcode != simulated.Retcode {
			t.Errorf("%v: real %v (%d), simulated %v (%d)", call, genuine.Value, genuine.Retcode, simulated.Value, simulated.Retcode)
		}
	}
}
