package sim_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"brine/internal/salt/realsalt/salttest"
)

const embeddedScenario = `{duration: 500ms, master: {config: {worker_threads: 3}}, minions: [{name: web, count: 1, kind: real}],
workloads: [{kind: job, burst: 2}], checks: [no-lost-return]}`

// buildEmbedder builds testdata/embedder as another module, with the dependencies that this one has.
func buildEmbedder(t *testing.T) string {
	t.Helper()
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	source, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{
		"go.mod":  strings.Replace(read("../go.mod"), "module brine", "module embedder\nrequire brine v0.0.0\nreplace brine => "+strconv.Quote(source), 1),
		"go.sum":  read("../go.sum"),
		"main.go": read("testdata/embedder/main.go"),
	})
	if built := salttest.Run(t, []string{"GOWORK=off"}, "go", "build", "-C", dir, "-buildvcs=false"); built.Code != 0 {
		t.Fatal(built)
	}
	return filepath.Join(dir, "embedder")
}

func TestAnotherModuleEmbedsBrine(t *testing.T) {
	salttest.SkipIfShort(t, "it links a program")
	t.Parallel()
	embedder, brine := buildEmbedder(t), salttest.Brine(t)
	const serves, noBrine = "EMBEDDER_SERVES=1", "PATH=/usr/bin:/bin"
	for name, c := range map[string]struct {
		env, args []string
		want      string
	}{
		"daemons in the process": {[]string{serves}, []string{"master"}, "true [caller sim-0 sim-1 single]\n"},
		"its own binary":         {[]string{serves, noBrine}, []string{embeddedScenario}, "pass\n"},
		"a named brine":          {[]string{noBrine}, []string{"-executable", brine, embeddedScenario}, "pass\n"},
		"brine on PATH":          {[]string{noBrine + ":" + filepath.Dir(brine)}, []string{embeddedScenario}, "pass\n"},
		"real Salt":              {[]string{noBrine}, []string{"-salt", salttest.Install(t, salttest.Latest).Dir, embeddedScenario}, "pass\n"},
		"no binary":              {[]string{"PATH=" + t.TempDir()}, []string{embeddedScenario}, "or put brine on PATH\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := salttest.Run(t, append(c.env, "EMBEDDER_DIR="+salttest.TempDir(t)), append([]string{embedder}, c.args...)...)
			if !strings.HasSuffix(got.Stdout+got.Stderr, c.want) {
				t.Errorf("want %q, got %s", c.want, got)
			}
		})
	}
}
