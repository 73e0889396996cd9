package modules_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/saltconf"
	"brine/minion/internal/hostfs"
	"brine/minion/internal/job"
	"brine/minion/internal/local"
	"brine/minion/internal/modules"
	"brine/minion/internal/state"
)

// rig is a minion without a master. "@" in its files and arguments is a folder for it to change.
type rig struct {
	t    *testing.T
	host job.Host
	work string
}

func newRig(t *testing.T, files map[string]string) rig {
	root, work := t.TempDir(), t.TempDir()
	for path, text := range files {
		salttest.WriteTree(t, root, map[string]string{path: strings.ReplaceAll(text, "@", work)})
	}
	config := saltconf.FromMap(saltconf.Minion, "the test", value.NewMap(
		"file_roots", value.NewMap("base", []string{root}), "pillar_roots", value.NewMap("base", []string{filepath.Join(root, "pillar")})))
	host, err := local.NewHost(t.Context(), config, local.Minion{
		Options: value.NewMap("id", "web", "cachedir", t.TempDir(), "conf_file", filepath.Join(root, "minion")),
		Grains:  value.NewMap("os", "Debian"), Log: slog.New(slog.DiscardHandler),
		Running: func() ([]*value.Map, error) { return nil, nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	return rig{t, host, work}
}

func (r rig) run(fun string, words ...string) job.Result {
	return r.runUntil(r.t.Context(), fun, words...)
}

func (r rig) runUntil(ctx context.Context, fun string, words ...string) job.Result {
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], "@", r.work)
	}
	return modules.New().Execute(ctx, r.host, &job.Job{JID: "1", Fun: fun, Arg: saltyaml.JoinArgs(saltyaml.ParseArgs(words))})
}

func (r rig) read(name string) string {
	text, _ := hostfs.Read(filepath.Join(r.work, name))
	return text
}

func (r rig) wantNothingWritten() {
	r.t.Helper()
	if entries, err := os.ReadDir(r.work); err != nil || len(entries) > 0 {
		r.t.Errorf("the minion wrote %v (%v)", entries, err)
	}
}

func TestWhatIsNotHonouredFailsItsStateAndWritesNothing(t *testing.T) {
	for arguments, want := range map[string]string{
		"{selinux: {seuser: x}}":                         "'selinux'",
		"{backup: minion}":                               "'backup'",
		"{mdoe: 644}":                                    "'mdoe'",
		"{parallel: True}":                               "'parallel'",
		"{listen: [other]}":                              "'listen'",
		"{use: [other]}":                                 "'use'",
		"{attrs: i}, {onchanges: [other]}":               "'attrs'",
		"{contents: '__slot__:salt:test.echo(x)'}":       "slots",
		"{mode: u+x}":                                    "Invalid mode",
		"{source: 'ftp://127.0.0.1/file?key=secret'}":    "does not fetch ftp://",
		"{contents: x}, {template: mako}":                "mako",
		"{contents: \"\\x7b{ x }}\"}, {template: jinja}": "undefined",
		"{onlyif: true}":                                 "'onlyif' takes a command",
		"{unless: [{fun: lvm.version}]}":                 "'lvm.version' is not available",
		"{retry: {tries: 2}}":                            "tries=2",
	} {
		r := newRig(t, map[string]string{"a.sls": "other: test.nop\nit: {file.managed: [{name: @/file}, " + arguments + "]}"})
		result := r.run("state.apply", "a")
		states, _ := result.Return.(*value.Map)
		entry := states.Map("file_|-it_|-" + r.work + "/file_|-managed")
		if comment := entry.Text("comment"); entry.Get("result") != false || result.Retcode != 2 || !strings.Contains(comment, want) || strings.Contains(comment, "secret") {
			t.Errorf("%s: got %v, want a failure that mentions %s", arguments, result, want)
		}
		r.wantNothingWritten()
	}
}

func TestAStateBehindAnUnsupportedPrereqDoesNotRun(t *testing.T) {
	for _, requisite := range []string{"prereq", "prereq_in", "use_in"} {
		r := newRig(t, map[string]string{"a.sls": "deploy: {file.managed: [{name: @/file}]}\ndrain: {test.nop: [{" + requisite + ": [{file: deploy}]}]}"})
		if result := r.run("state.apply", "a"); result.Retcode != 2 {
			t.Errorf("%s: got %v", requisite, result)
		}
		r.wantNothingWritten()
	}
}

func TestCheckCmdDoesNotPassAStateWithABadArgument(t *testing.T) {
	for _, argument := range []string{"{mode: u+x}", "{onlyif: true}", "{unless: [{fun: lvm.version}]}"} {
		r := newRig(t, map[string]string{"a.sls": "@/folder: {file.directory: [{check_cmd: 'true'}, " + argument + "]}"})
		if result := r.run("state.apply", "a"); result.Retcode != 2 {
			t.Errorf("%s: got %v", argument, result)
		}
		r.wantNothingWritten()
	}
}

func TestAFunctionRefusesWhatItDoesNotHonour(t *testing.T) {
	r := newRig(t, map[string]string{"a.sls": "@/file: file.managed"})
	for _, words := range [][]string{
		{"cmd.run", "touch @/file", "bg=True"},
		{"cmd.run", "touch @/file", "timeout=soon"},
		{"cmd.run", "touch @/file", "env=A"},
		{"state.apply", "a", "mock=True"},
		{"state.apply", "a", "tset=True"},
		{"state.test", "a", "test=False"},
	} {
		if result := r.run(words[0], words[1:]...); result.Success || !strings.HasPrefix(value.Str(result.Return), "ERROR") {
			t.Errorf("%v: got %v", words, result)
		}
	}
	r.wantNothingWritten()
}

func TestABrokenPillarStopsAStateRun(t *testing.T) {
	r := newRig(t, map[string]string{"a.sls": "@/file: file.managed", "pillar/top.sls": "base: {'*': [nothing]}"})
	if result := r.run("state.apply", "a"); result.Retcode != 5 || !strings.Contains(value.Str(result.Return), "Pillar failed to render") {
		t.Errorf("got %v", result)
	}
	r.wantNothingWritten()
}

func TestRenderingNeverChangesAFilesEncoding(t *testing.T) {
	r := newRig(t, map[string]string{"marked": "\ufeff{{ 1 }}", "wide": "\xff\xfea\x00"})
	if result := r.run("cp.get_template", "salt://wide", "@/file"); result.Success || !strings.Contains(value.Str(result.Return), "UTF-8") {
		t.Errorf("got %v", result)
	}
	r.wantNothingWritten()
	if result := r.run("cp.get_template", "salt://marked", "@/file"); r.read("file") != "\ufeff1" {
		t.Errorf("got %q after %v", r.read("file"), result)
	}
}

func TestATemplateThatCallsItselfEnds(t *testing.T) {
	r := newRig(t, map[string]string{"loop": "{{ salt['cp.get_template']('salt://loop', '@/file') }}"})
	if result := r.run("cp.get_template", "salt://loop", "@/file"); result.Success || !strings.Contains(value.Str(result.Return), "deep") {
		t.Errorf("got %v", result)
	}
}

func TestAKilledStateRunStartsNoFurtherStateAndFreesItsTurn(t *testing.T) {
	r := newRig(t, map[string]string{"a.sls": "touch @/started; sleep 100: cmd.run\n@/later: file.managed", "b.sls": "b: test.nop"})
	ctx, kill := context.WithCancel(t.Context())
	var job sync.WaitGroup
	job.Go(func() { r.runUntil(ctx, "state.apply", "a") })
	salttest.Eventually(t, "the command to start", func() bool { return hostfs.Exists(filepath.Join(r.work, "started")) })
	if result := r.run("state.apply", "b"); result.Retcode != 1 {
		t.Errorf("a second run gave %v", result)
	}
	kill()
	job.Wait()
	if result := r.run("state.apply", "b"); !result.Success || hostfs.Exists(filepath.Join(r.work, "later")) {
		t.Errorf("the killed run went on, or the next gave %v", result)
	}
}

func TestJobsThatRunAtOnceLoseNothing(t *testing.T) {
	const jobs = 12
	r := newRig(t, map[string]string{"a.sls": "echo in >> @/turns; echo out >> @/turns: cmd.run", "note.sh": "#!/bin/sh\necho $1 >> @/scripts\n"})
	r.run("file.touch", "@/ledger")
	var all sync.WaitGroup
	for n := range jobs {
		for _, words := range [][]string{
			{"state.apply", "a", "queue=True"}, {"file.append", "@/ledger", "x"}, {"cmd.script", "salt://note.sh", "x"}, {"grains.setval", fmt.Sprint("g", n), "x"},
		} {
			all.Go(func() {
				if result := r.run(words[0], words[1:]...); !result.Success {
					t.Errorf("%v: %v", words, result)
				}
			})
		}
	}
	all.Wait()
	for name, line := range map[string]string{"turns": "in\nout\n", "ledger": "x\n", "scripts": "x\n"} {
		if got := r.read(name); got != strings.Repeat(line, jobs) {
			t.Errorf("%s holds %q", name, got)
		}
	}
	r.run("saltutil.refresh_grains")
	for n := range jobs {
		if !r.host.Grains().Has(fmt.Sprint("g", n)) {
			t.Errorf("the grains file lacks g%d", n)
		}
	}
}

func TestCleanAndAbsentStayOnThisSideOfALink(t *testing.T) {
	r := newRig(t, map[string]string{"a.sls": "@/tidy: {file.directory: [{clean: True}]}\n@/link/: file.absent"})
	salttest.WriteTree(t, r.work, map[string]string{"precious/file": "kept", "tidy/stray": "x"})
	r.run("file.symlink", "@/precious", "@/tidy/link")
	r.run("file.symlink", "@/precious", "@/link")
	result := r.run("state.apply", "a")
	if left, _ := filepath.Glob(r.work + "/*/*"); !result.Success || len(left) != 1 || r.read("precious/file") != "kept" {
		t.Errorf("left %v after %v", left, result)
	}
}

func TestTheManualNamesEveryFunctionAndStateArgument(t *testing.T) {
	manual, err := hostfs.Read("../../../docs/modules.md")
	if err != nil {
		t.Fatal(err)
	}
	wanted := state.GlobalArguments()
	for _, name := range newRig(t, nil).run("sys.list_functions").Return.([]any) {
		module, function, _ := strings.Cut(name.(string), ".")
		if row := regexp.MustCompile("(?m)^\\| `" + module + "` \\|.*").FindString(manual); !strings.Contains(row, "`"+function+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
	for name, signature := range state.Signatures() {
		wanted = append(wanted, name)
		for parameter := range strings.FieldsSeq(signature.Supported()) {
			name, _, _ := strings.Cut(strings.TrimSuffix(parameter, ","), "=")
			wanted = append(wanted, name)
		}
	}
	for _, name := range wanted {
		if !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
}
