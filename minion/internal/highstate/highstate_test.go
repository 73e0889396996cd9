package highstate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/minion/internal/highstate"
	"brine/minion/internal/job"
)

// tree maps "saltenv/path" to YAML.
type tree map[string]string

func (tree) Envs() ([]string, error)         { return []string{"dev", "base"}, nil }
func (tree) States(string) ([]string, error) { return nil, nil }

func (t tree) Render(saltenv, path, _ string) (any, error) {
	text, found := t[saltenv+"/"+path]
	if !found {
		return nil, job.ErrNotFound
	}
	return saltyaml.Parse(path, text)
}

func compile(t tree) ([]*highstate.Chunk, error) {
	high, err := highstate.Gather(t, value.NewMap("base", []string{"a"}), true)
	if err != nil {
		return nil, err
	}
	return high.Compile(func(module string) bool { return module == "cmd" })
}

func TestFilesThatIncludeEachOtherAreReadOnce(t *testing.T) {
	chunks, err := compile(tree{"base/a.sls": "include: [b]\na: test.nop", "base/b/init.sls": "include: [a, b]\nb: test.nop"})
	if err != nil || len(chunks) != 2 || chunks[0].ID != "b" {
		t.Errorf("got %v, %v", chunks, err)
	}
}

func TestTopFiles(t *testing.T) {
	const dev = "dev: {'*': [own]}\nbase: {'*': [ignored]}"
	for want, files := range map[string]tree{
		"{'base': ['a'], 'dev': ['own']}": {"base/top.sls": "base: {'web*': [a], 'db*': [b]}", "dev/top.sls": dev},
		"{'dev': ['from_base']}":          {"base/top.sls": "dev: {'*': [from_base]}", "dev/top.sls": dev},
		"Unable to render top file":       {"base/top.sls": "base: [open"},
		"Invalid target '* and'":          {"base/top.sls": "base: {'* and': [a]}"},
		"Malformed topfile":               {"base/top.sls": "base: {'*': a}"},
		"brine does not support":          {"base/top.sls": "include: [other]"},
	} {
		matches, err := highstate.Top{Path: "top.sls", Minion: match.Minion{ID: "web1"}}.Matches(files)
		got := matches.String()
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add("a:\n  cmd.run:\n    - names: [x, {y: [{order: 1}]}]\n    - watch: [b]\nb: test.nop")
	f.Add("extend: {a: {test: [{require: 5}]}}\nexclude: [{id: [1]}]\na: {test.nop: [{require_in: [[a], {sls: a}, {id: {}}]}]}")
	f.Add("a: {test.nop: [{names: [[1], {}, null]}, {order: [1]}, {}]}\n[1]: test.nop")
	f.Fuzz(func(t *testing.T, text string) {
		chunks, err := compile(tree{"base/a.sls": text})
		for at, chunk := range chunks {
			for _, need := range chunk.Needs {
				if err == nil && !slices.Contains(chunks[:at], need.Chunk) {
					t.Errorf("%s runs before %s, which it needs", chunk.Key(), need.Chunk.Key())
				}
			}
		}
	})
}

func BenchmarkCompile(b *testing.B) {
	for _, states := range []int{1000, 10000} {
		var text strings.Builder
		for i := 1; i < states; i++ {
			fmt.Fprintf(&text, "s%d: {test.nop: [{require: [s%d]}]}\n", i, i/2)
		}
		files := tree{"base/a.sls": text.String() + "s0: test.nop"}
		b.Run(fmt.Sprint(states), func(b *testing.B) {
			for b.Loop() {
				if _, err := compile(files); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
