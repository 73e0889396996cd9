package acceptance

import (
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"brine/internal/event"
	"brine/internal/event/eventtest"
	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/history"
)

const marker = "MARKER-5e1f09"

// trees writes a user's trees, and returns the flags that name them.
func trees(t *testing.T, states, pillar map[string]string) []string {
	t.Helper()
	dir := t.TempDir()
	salttest.WriteTree(t, filepath.Join(dir, "salt"), states)
	salttest.WriteTree(t, filepath.Join(dir, "pillar"), pillar)
	return []string{"--file-root", filepath.Join(dir, "salt"), "--pillar-root", filepath.Join(dir, "pillar")}
}

// requestsOf counts one minion's requests under the load, by command.
func (r ran) requestsOf(t *testing.T, minion string) map[string]int {
	t.Helper()
	counts, loading := map[string]int{}, false
	eventtest.EachRecord(t, r.dir, func(record history.Record) {
		switch e := event.Of(&record).(type) {
		case *event.Planned:
			loading = true
		case *event.Requested:
			if loading && e.Minion == minion {
				counts[e.Command]++
			}
		}
	})
	return counts
}

// keepsNoMarker passes over the daemons' own logs.
func keepsNoMarker(t *testing.T, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if text, _ := os.ReadFile(path); strings.Contains(string(text), marker) && filepath.Ext(entry.Name()) != ".log" {
				t.Errorf("%s has the marker", path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestSaltIsAskedTheSameByALearntMinionAsByARealOne(t *testing.T) {
	salttest.Install(t, "3008.3")
	traces, flags := filepath.Join(t.TempDir(), "traces"), trees(t, map[string]string{
		"top.sls":           "base:\n  '*': [app, computed]\n",
		"_modules/own.py":   "def sites():\n    return __pillar__['sites']\n",
		"app/map.jinja":     "{% import_yaml tpldir ~ '/defaults.yaml' as app %}",
		"app/defaults.yaml": "dir: sites", "app/files/a.conf": "{{ pillar.password }}", "app/files/b.conf": "b",
		"app/init.sls": `{% from tpldir ~ '/map.jinja' import app %}
{% for site in salt['own.sites']() %}
{{ opts.cachedir }}/{{ app.dir }}/{{ site }}-{{ pillar.password }}:
  file.managed:
    - source: [salt://app/{{ pillar.password }}, salt://app/files/{{ site }}.conf]
    - template: jinja
{% endfor %}`,
		"computed.sls": "#!py\ndef run():\n    return {'x': {'file.managed': [{'name': __opts__['cachedir'] + '/x'}, {'source': 'salt://app/files/' + 'b.conf'}]}}\n",
	}, map[string]string{"top.sls": "base:\n  '*': [app]\n", "app.sls": "sites: [a, b]\npassword: " + marker})
	flags = append(flags, "--salt", "3008.3", "--traces", traces, "--allow-code")
	scenario := scenarioFile(t, `
duration: 1s
drain: 3m
master: {config: {worker_threads: 2}}
minions:
  - {name: real, kind: real, config: {test: true, mine_enabled: false}}
  - {name: cold, start_cold: true}
  - {name: warm, count: 3}
workloads: [{kind: state, sls: highstate, minions: [real, cold, warm], burst: 1, timeout: 3m}]
checks: [{error-rate: {max: 0%}}, no-lost-return, intact]
`)
	refused(t, "add --learn", append([]string{"run", scenario, "--out", filepath.Join(t.TempDir(), "run")}, flags...)...)
	r := run(t, exit.Pass, scenario, append(flags, "--learn")...)
	actual, cold, warm := r.requestsOf(t, "real-0"), r.requestsOf(t, "cold-0"), r.requestsOf(t, "warm-2")
	// A ping from the roll call may be answered late.
	actual["_return"] = 1
	if !maps.Equal(actual, cold) || cold["_serve_file"] < 10 || warm["_serve_file"] != 0 || warm["_file_hash"] < 8 {
		t.Errorf("a real minion asked for %v, a cold one for %v, and a warm one for %v", actual, cold, warm)
	}
	if each := r.Workloads[0].EachMinion; each == nil || each.OK != 5 || !strings.Contains(r.printed.Stdout, "Requests by formula or SLS") {
		t.Errorf("got %+v in %s", each, r.printed)
	}
	keepsNoMarker(t, r.dir, traces)

	salttest.WriteTree(t, flags[1], map[string]string{"app/files/b.conf": "changed"})
	refused(t, "have changed since", append([]string{"run", scenario, "--out", filepath.Join(t.TempDir(), "run")}, flags...)...)
}

func TestSaltLearnsInASandboxAndShowsARenderError(t *testing.T) {
	salttest.Install(t, "3008.3")
	neighbour, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Fatal(err)
	}
	defer neighbour.Close()
	var reached atomic.Bool
	go func() {
		_, err := neighbour.Accept()
		reached.Store(err == nil)
	}()
	outside := filepath.Join(t.TempDir(), "written")
	// A template runs its commands even with test=True.
	template := fmt.Sprintf(`{%% do salt['cmd.shell']('mkdir -p %s; echo >%s; bash -c "echo >/dev/tcp/127.0.0.2/%d"') %%}
a: {{ pillar.password }}
a: again`, filepath.Dir(outside), outside, neighbour.Addr().(*net.TCPAddr).Port)
	flags := trees(t, map[string]string{"top.sls": "base:\n  '*': [careless]\n", "careless.sls": template},
		map[string]string{"top.sls": "base:\n  '*': [app]\n", "app.sls": "password: " + marker})
	flags = append(flags, "--salt", "3008.3", "--minions", "2", "--set", "master.config.worker_threads=2", "--learn")
	refused(t, "--allow-code", append([]string{"run", "highstate"}, flags...)...)
	r := run(t, exit.Fail, "highstate", append(flags, "--allow-code")...)
	if _, err := os.Stat(outside); err == nil || reached.Load() {
		t.Errorf("the state wrote outside (%v), or reached another address (%v)", err == nil, reached.Load())
	}
	if !strings.Contains(r.Workloads[0].FirstError, "Rendering SLS 'base:careless' failed") {
		t.Errorf("got %s", r.printed)
	}
	keepsNoMarker(t, r.dir)
}

func TestScannedStatesSaySoAndFailOnAPlainMistake(t *testing.T) {
	const top = "base:\n  '*': [app]\n"
	for name, tree := range map[string]struct{ state, pillar, says string }{
		"sound":             {"{% if grains.get('x') %}{{ nosuch }}{% endif %}{{ salt['own.f']() }}{{ other }}", "a: 1", ""},
		"an undefined name": {"x: {{ nosuch }}", "a: 1", "Rendering SLS 'base:app' failed: Jinja variable 'nosuch' is undefined"},
		"a tag left open":   {"{% if true %}", "a: 1", "Rendering SLS 'base:app' failed: Jinja syntax error"},
		"no YAML":           {"x: [", "a: 1", "Rendering SLS 'base:app' failed"},
		"a broken pillar":   {"x: test.nop", "a: " + marker + "\nb: {{ nosuch }}", "Rendering SLS 'app' failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := exit.Fail
			if tree.says == "" {
				want, tree.state = exit.Pass, tree.state+"\nx: test.nop"
			}
			flags := trees(t, map[string]string{"top.sls": top, "app.sls": tree.state}, map[string]string{"top.sls": top, "app.sls": tree.pillar})
			r := run(t, want, "highstate", append(flags, "--minions", "2")...)
			if !strings.Contains(r.Workloads[0].FirstError, tree.says) || !strings.Contains(r.printed.Stdout, "may be far too low") {
				t.Errorf("got %s", r.printed)
			}
			keepsNoMarker(t, r.dir)
		})
	}
}

func TestSeveralGroupsShareAWorkloadAndAFault(t *testing.T) {
	r := run(t, exit.Pass, scenarioFile(t, `
duration: 2s
minions:
  - {name: web, count: 4, ids: "web-{n:02}.example"}
  - {name: idle, count: 3}
  - {name: db, members: [alice, bob], config: {schedule: {beat: {function: test.ping, hours: 1}}}, skip_own_jobs: true}
workloads:
  - {name: all-at-once, kind: job, minions: [db, web], burst: 1}
  - {name: each, kind: job, minions: [web, db], every_minion: 1s}
  - {name: unasked, kind: job, minions: web, via: schedule, every_minion: 2s}
  - {name: own, kind: schedule, minions: db, burst: 2}
faults: [{kind: latency, minions: [web, db], delay: 10ms}]
checks: [all, {error-rate: {max: 0%}}]
`))
	// Each minion also answers the ping that follows the faults.
	if w := r.Workloads; w[0].EachMinion.OK != 6 || w[1].OK != 12 || w[2].OK != 4 || w[3].OK != 2 || r.requestsOf(t, "idle-0")["_return"] != 1 || r.requestsOf(t, "alice")["_return"] != 5 {
		t.Errorf("got %s", r.printed)
	}
}
