package minion_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/realsalt/salttest"
	"brine/minion/internal/hostfs"
)

// smallTrees are SLS files outside the highstate. Salt refuses each one under bad/.
func smallTrees() map[string]string {
	return map[string]string{
		"override.sls":           "users:\n  test.show_notification:\n    - text: {{ pillar.app.users | join }} {{ salt['pillar.get']('app:lookup:port') }}",
		"hard.sls":               "a:\n  test.fail_without_changes:\n    - failhard: True\nb: test.nop",
		"announce.sls":           "loud: {test.nop: [{fire_event: parity/state}]}",
		"nothing.sls":            "",
		"twice.sls":              "same: test.nop",
		"bad/conflict.sls":       "include: [twice]\nsame: test.nop",
		"bad/include.sls":        "include: [nowhere, ...far, {mars: x}]",
		"bad/list.sls":           "- a",
		"bad/body.sls":           "a: 5\nb:\n  test.nop: []\n  test.fail_with_changes: []\ninclude: x",
		"bad/form.sls":           "a:\n  test.nop:\nb:\n  test: [nop, other]\nc:\n  test: [{name: x}]\nd:\n  test.nop:\n    - require: x\n    - names: x\n    - watch: [{a.b: c}]\n5: test.nop",
		"bad/extend.sls":         "extend:\n  nobody:\n    test.nop: []",
		"bad/requisite.sls":      "a:\n  test.nop:\n    - require: [{file: nobody}]\nb:\n  test.nop:\n    - watch: [{test: 5}]",
		"bad/requisite_in.sls":   "a:\n  test.nop:\n    - require_in: [{test: nobody}]",
		"bad/cycle.sls":          "a:\n  test.nop:\n    - require: [b]\nb:\n  test.nop:\n    - name: bee\n    - onchanges: [c]\nc:\n  test.nop:\n    - watch: [a]",
		"bad/cycle_of_one.sls":   "a:\n  test.nop:\n    - require: [a]",
		"unrenderable/jinja.sls": "a: {{ nothing }}",
		"unrenderable/yaml.sls":  "a: test.nop\na: test.nop",
		"turn.sls": "turn:\n  cmd.run:\n    - cwd: {{ grains.work }}\n" +
			"    - name: echo in {{ pillar.n }} >> turns; until [ -e go ]; do sleep 0.05; done; echo out {{ pillar.n }} >> turns",
	}
}

func TestSaltMinionAndBrineMinionAgree(t *testing.T) {
	w := startTwins(t)
	t.Run("highstate", w.highstate)
	t.Run("refused trees", func(t *testing.T) {
		w.refuse(t, "state.apply nowhere", "state.apply bad.conflict", "state.apply bad.cycle")
	})
	t.Run("publish fields", w.publishFields)
	t.Run("mine", w.mine)
	t.Run("events", w.events)
	t.Run("kill_job", w.killJob)
	t.Run("queue", w.queue)
	t.Run("calls", func(t *testing.T) { w.calls(t, "common_calls.txt") })
}

func changedStates(answer *value.Map) (changed int) {
	states := answer.Map("return")
	for _, key := range states.Names() {
		if states.Map(key).Bool("changes") {
			changed++
		}
	}
	return changed
}

func (w *twins) highstate(t *testing.T) {
	before := w.sameFiles(t)
	w.agree(t, "state.apply test=True")
	if !value.Equal(before, w.sameFiles(t)) {
		t.Error("test=True changed files")
	}
	first := w.agree(t, "state.apply")
	after := w.sameFiles(t)
	second := w.agree(t, "state.highstate")
	w.sameFiles(t)
	w.agree(t, "state.apply test=True")

	// Two minions that both failed to render the tree would agree too.
	t.Logf("%d states; %d changed, then %d; %d paths", first.Map("return").Len(), changedStates(first), changedStates(second), after.Len())
	if first.Map("return").Len() < 140 || changedStates(first) < changedStates(second)+30 || after.Len() < before.Len()+20 {
		t.Errorf("the tree did less than it should: %v", first)
	}
}

func (w *twins) refuse(t *testing.T, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if answer := w.agree(t, line); len(answer.List("return")) == 0 || !value.Equal(answer.Get("retcode"), 1) {
			t.Errorf("%s: Salt did not refuse it: %v", line, answer)
		}
	}
}

func (w *twins) calls(t *testing.T, name string) {
	t.Helper()
	table, err := os.ReadFile(filepath.Join("testdata/parity", name))
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range value.SplitLines(string(table)) {
		if line != "" && !strings.HasPrefix(line, "#") {
			w.agree(t, line)
		}
	}
	w.sameFiles(t)
}

func (w *twins) publishFields(t *testing.T) {
	for _, minion := range []*twin{w.theirs, w.ours} {
		jid, wait := w.start(t, minion, "test.arg 1 a=b")
		kwargs := wait().Map("return").Map("kwargs")
		for key, want := range map[string]string{"a": "b", "__pub_jid": jid, "__pub_fun": "test.arg", "__pub_tgt": minion.ID} {
			if kwargs.Get(key) != want {
				t.Errorf("%s: %s is %v, want %s", minion.ID, key, kwargs.Get(key), want)
			}
		}
	}
}

func (w *twins) mine(t *testing.T) {
	// Salt's minion answers before the master has the entry.
	holds := func(name string, want *value.Map) {
		for _, minion := range []*twin{w.theirs, w.ours} {
			salttest.Eventually(t, minion.ID+" to see "+want.String(), func() bool {
				return value.Equal(w.ask(t, minion, "mine.get * "+name).Get("return"), want)
			})
		}
	}
	w.agree(t, "mine.send word mine_function=test.echo text=hello")
	holds("word", value.NewMap(w.theirs.ID, "hello", w.ours.ID, "hello"))
	w.agree(t, "mine.update 'mine_functions={role: [{mine_function: grains.get}, role]}'")
	holds("role", value.NewMap(w.theirs.ID, "web", w.ours.ID, "web"))
	w.agree(t, "mine.delete word")
	holds("word", value.NewMap())
	w.agree(t, "mine.flush")
	holds("role", value.NewMap())
}

func (w *twins) events(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), salttest.Patience)
	defer cancel()
	listener, err := bus.Listen(ctx, bus.InDir(w.master.SockDir()))
	if err != nil {
		t.Fatal(err)
	}
	context.AfterFunc(ctx, listener.Close)
	lines := []string{
		"event.send parity/sent '{a: [1]}' b=2 'with_grains=[role]'",
		"event.fire_master '{a: 1}' parity/fired",
		"state.apply announce",
	}
	// A round trip lets the master take the listener on before the first event.
	w.agree(t, "test.ping")
	for _, line := range lines {
		w.agree(t, line)
	}
	heard := map[string]*value.Map{w.theirs.ID: value.NewMap(), w.ours.ID: value.NewMap()}
	for min(heard[w.theirs.ID].Len(), heard[w.ours.ID].Len()) < len(lines) {
		event, err := listener.Next()
		if err != nil {
			t.Fatalf("%v, having heard %v", err, heard)
		}
		if _, name, ours := strings.Cut(event.Tag, "parity/"); ours {
			data := event.Data.Map("data")
			for _, varies := range []string{"__pub_jid", "__pub_pid"} {
				data.Delete(varies)
			}
			heard[event.Data.Text("id")].Set(name, data)
		}
	}
	for _, difference := range differences("events", w.theirs.neutral("", heard[w.theirs.ID]), w.ours.neutral("", heard[w.ours.ID])) {
		t.Error(difference)
	}
}

func (w *twins) killJob(t *testing.T) {
	for _, minion := range []*twin{w.theirs, w.ours} {
		jid, _ := w.start(t, minion, "test.sleep 600")
		find := func() *value.Map { return w.ask(t, minion, "saltutil.find_job "+jid).Map("return") }
		salttest.Eventually(t, "the job to be found", func() bool { return find().Get("fun") == "test.sleep" })
		running := w.ask(t, minion, "saltutil.running").List("return")
		if !slices.ContainsFunc(running, func(record any) bool { return value.Equal(record, find()) }) {
			t.Errorf("%s: %v lacks the job", minion.ID, running)
		}
		if answer := w.ask(t, minion, "saltutil.kill_job "+jid); !strings.HasPrefix(answer.Text("return"), "Signal 9 sent to job "+jid+" at pid ") {
			t.Errorf("%s: kill_job gave %v", minion.ID, answer)
		}
		salttest.Eventually(t, "the job to be gone", func() bool { return find().Len() == 0 })
	}
}

func (w *twins) queue(t *testing.T) {
	for _, minion := range []*twin{w.theirs, w.ours} {
		ledger := filepath.Join(minion.work, "turns")
		jid, first := w.start(t, minion, "state.apply turn 'pillar={n: 1}'")
		salttest.Eventually(t, "the first run to start", func() bool { return hostfs.Exists(ledger) })

		refusal := w.ask(t, minion, "state.apply turn 'pillar={n: 0}'")
		if text := strings.Join(refusal.Strings("return"), "\n"); !strings.HasPrefix(text, `The function "state.apply" is running as PID `) ||
			!strings.HasSuffix(text, jid[14:]+" with jid "+jid) || !value.Equal(refusal.Get("retcode"), 1) {
			t.Errorf("%s: a second run without queue gave %v", minion.ID, refusal)
		}
		queuedJID, second := w.start(t, minion, "state.apply turn 'pillar={n: 2}' queue=True")
		salttest.Eventually(t, "the queued run to be found", func() bool {
			if minion == w.theirs {
				// Salt 3008.3's find_job looks for queued runs in another folder than this.
				stored, _ := filepath.Glob(filepath.Join(minion.Dir, "cache/queues/*/state_queue/*_"+queuedJID+".p"))
				return len(stored) > 0
			}
			return w.ask(t, minion, "saltutil.find_job "+queuedJID).Map("return").Get("fun") == "state.apply"
		})
		salttest.WriteTree(t, minion.work, map[string]string{"go": ""})
		if first().Get("success") != true || second().Get("success") != true {
			t.Errorf("%s: a run failed", minion.ID)
		}
		if turns, _ := hostfs.Read(ledger); turns != "in 1\nout 1\nin 2\nout 2\n" {
			t.Errorf("%s: the runs went %q", minion.ID, turns)
		}
	}
}
