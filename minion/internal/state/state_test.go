package state_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/minion/internal/highstate"
	"brine/minion/internal/state"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// oneFile is a state tree of one SLS.
type oneFile string

func (oneFile) Envs() ([]string, error)                 { return []string{"base"}, nil }
func (oneFile) States(string) ([]string, error)         { return nil, nil }
func (f oneFile) Render(_, path, _ string) (any, error) { return saltyaml.Parse(path, string(f)) }

func compile(sls string) []*highstate.Chunk {
	return must(must(highstate.Gather(oneFile(sls), value.NewMap("base", []string{"a"}), true)).Compile(state.Reacts))
}

// shell runs nothing. It notes each command, and fails those that start with "no".
type shell struct {
	state.Minion
	commands []string
}

func (s *shell) Call(function string, args []any, _ *value.Map) (any, int, error) {
	command, retcode := value.Str(args[0]), 0
	if s.commands = append(s.commands, command); strings.HasPrefix(command, "no") {
		retcode = 1
	}
	if function == "cmd.retcode" {
		return int64(retcode), retcode, nil
	}
	return value.NewMap("retcode", retcode), retcode, nil
}

// results gives each state's result, with a + if it has changes.
func results(answer *value.Map) string {
	var all []string
	for _, key := range answer.Names() {
		entry := answer.Map(key)
		all = append(all, value.Str(entry.Get("result"))+strings.Repeat("+", min(entry.Map("changes").Len(), 1)))
	}
	return strings.Join(all, " ")
}

func TestWhatDecidesWhetherAStateRuns(t *testing.T) {
	const before = "same: test.nop\nchanged: test.succeed_with_changes\nfailed: test.fail_without_changes\n"
	for _, c := range []struct{ state, result, commands string }{
		{"cmd.run: [require: [same, changed]]", "True+", "it"},
		{"cmd.run: [require: [same, failed]]", "False", ""},
		{"cmd.run: [require_any: [same, failed]]", "True+", "it"},
		{"cmd.run: [onchanges: [same]]", "True", ""},
		{"cmd.run: [onchanges: [same, changed]]", "True+", "it"},
		{"cmd.run: [onfail: [same]]", "True", ""},
		{"cmd.run: [onfail: [same, failed]]", "True+", "it"},
		{"cmd.run: [onfail_all: [same, failed]]", "True", ""},
		{"cmd.wait: [watch: [same]]", "True", ""},
		{"cmd.wait: [watch: [changed]]", "True+", "it"},
		{"cmd.run: [watch: [changed]]", "True+", "it"},
		{"cmd.wait: [watch: [changed], unless: ok]", "True", "ok"},
		{"cmd.run: [onlyif: [ok, nope, never]]", "True", "ok nope"},
		{"cmd.run: [unless: [ok, nope]]", "True+", "ok nope it"},
		{"cmd.run: [creates: /]", "True", ""},
		{"cmd.run: [check_cmd: [nope]]", "False+", "it nope"},
		{"cmd.run: [name: nope, retry: {attempts: 3, interval: 0}]", "False+", "nope nope nope"},
		{"cmd.run: [retry: {attempts: 3, interval: 0}]", "True+", "it"},
	} {
		minion := &shell{}
		answer := must(state.Runner{Minion: minion}.Run(t.Context(), compile(before+"it: {"+c.state+"}")))
		if got := results(answer); got != "True True+ False "+c.result || strings.Join(minion.commands, " ") != c.commands {
			t.Errorf("%s: got %s, after %q", c.state, got, minion.commands)
		}
	}
}

func TestWhatEndsARunEarly(t *testing.T) {
	for _, c := range []struct {
		runner     state.Runner
		args, want string
	}{
		{state.Runner{}, "", "False True"},
		{state.Runner{}, "failhard: true", "False"},
		{state.Runner{FailHard: true}, "", "False"},
		{state.Runner{FailHard: true}, "failhard: false", "False True"},
		{state.Runner{FailHard: true, Test: true}, "", "False True"},
	} {
		answer := must(c.runner.Run(t.Context(), compile("a: {test.fail_without_changes: ["+c.args+"]}\nb: test.nop")))
		if got := results(answer); got != c.want || state.Succeeded(answer) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if answer, err := (state.Runner{}).Run(ctx, compile("a: test.nop")); !errors.Is(err, context.Canceled) || state.Succeeded(answer) {
		t.Errorf("a cancelled run gave %v, %v", answer, err)
	}
}

// workDir holds the file old.
func workDir(t *testing.T) string {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/old", []byte("1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

const untouched = `old="1\n"`

// contents describes what is below dir.
func contents(dir string) string {
	var all []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == ".":
		case entry.IsDir():
			all = append(all, path+"/")
		case entry.Type() == fs.ModeSymlink:
			all = append(all, path+">"+must(os.Readlink(filepath.Join(dir, path))))
		default:
			all = append(all, fmt.Sprintf("%s=%q", path, must(os.ReadFile(filepath.Join(dir, path)))))
		}
		return err
	})
	return strings.Join(all, " ")
}

func TestFileStatesPredictThenChangeThenRest(t *testing.T) {
	for sls, want := range map[string]string{
		"@/old: {file.managed: [contents: [a, b]]}":              `old="a\nb\n"`,
		"@/old: {file.managed: [mode: 640]}":                     untouched,
		"@/a/new: {file.managed: [contents: x, makedirs: true]}": `a/ a/new="x\n" ` + untouched,
		"@/new: {file.managed: [contents_pillar: 'motd:text']}":  `new="hello\n" ` + untouched,
		"@/old: {file.append: [text: ['1', '2']]}":               `old="1\n2\n"`,
		"@/a/b: {file.directory: [makedirs: true]}":              "a/ a/b/ " + untouched,
		"@: {file.directory: [clean: true]}":                     "",
		"@/link: {file.symlink: [target: old]}":                  "link>old " + untouched,
		"@/old: file.absent":                                     "",
	} {
		dir := workDir(t)
		for _, step := range []struct {
			test           bool
			result, leaves string
		}{{true, "None+", untouched}, {false, "True+", want}, {false, "True", want}} {
			runner := state.Runner{Test: step.test, Pillar: value.NewMap("motd", value.NewMap("text", "hello"))}
			answer := must(runner.Run(t.Context(), compile(strings.Replace(sls, "@", dir, 1))))
			if results(answer) != step.result || contents(dir) != step.leaves {
				t.Errorf("%s: want %+v, got %s and %v", sls, step, contents(dir), answer)
			}
		}
	}
}

func TestARefusedStateSaysWhyAndChangesNothing(t *testing.T) {
	for sls, want := range map[string]string{
		"relative: file.managed":                                   "is not an absolute path",
		"@/old: {file.managed: [contents: x, encoding: utf-16]}":   "does not support the argument 'encoding'",
		"@/old: {file.managed: [contents: '__slot__:salt:f()']}":   "does not support slots",
		"@/old: {file.managed: [contents: x, source: salt://x]}":   "cannot be used in combination",
		"@/old: {file.managed: [contents: x, mode: rw]}":           "must be octal",
		"@/old: {file.managed: [contents: x, user: no-such-user]}": "is not available",
		"@/old: {file.managed: [contents: x, check_cmd: nope]}":    "check_cmd execution failed",
		"@/old: {file.managed: [contents: x, onlyif: []]}":         "'onlyif' is empty",
		"@/old: {file.managed: [contents: x, retry: often]}":       "'retry' must be",
		"@/a/new: {file.managed: [contents: x]}":                   "Parent directory not present",
		"@/link: file.symlink":                                     "Missing parameter target",
		"@/old: file.directory":                                    "is a file",
		"@/old: file.shred":                                        "'file.shred' is not available",
		"@/old: {cmd.run: [cwd: /no/such/folder]}":                 "is not available",
	} {
		dir := workDir(t)
		answer := must(state.Runner{Minion: &shell{}}.Run(t.Context(), compile(strings.Replace(sls, "@", dir, 1))))
		if results(answer) != "False" || !strings.Contains(answer.Map(answer.Names()[0]).Text("comment"), want) || contents(dir) != untouched {
			t.Errorf("%s: want %q, got %s and %v", sls, want, contents(dir), answer)
		}
	}
}
