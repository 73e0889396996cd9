package pillar_test

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/pillar"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/saltconf"
)

// site writes a master's folder. ROOT in its options stands for that folder.
func site(t testing.TB, options *value.Map, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	roots := value.NewMap("base", []string{"ROOT/base", "ROOT/more"}, "dev", []string{"ROOT/dev"})
	options = value.NewMap("id", "master", "root_dir", "ROOT", "pillar_roots", roots).Update(options)
	salttest.WriteTree(t, dir, map[string]string{"master": strings.ReplaceAll(saltyaml.Dump(options), "ROOT", dir)})
	salttest.WriteTree(t, dir, files)
	return dir
}

func open(t testing.TB, dir string, log slog.Handler) *pillar.Compiler {
	t.Helper()
	config, err := saltconf.Load(dir, saltconf.Master)
	if err != nil {
		t.Fatal(err)
	}
	compiler := pillar.FromConfig(config, slog.New(log))
	if err := config.Err(); err != nil {
		t.Fatal(err)
	}
	return compiler
}

func TestSaltCompilesTheSamePillars(t *testing.T) {
	loaded, err := saltyaml.LoadFile(filepath.Join("testdata", "cases.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var questions []*value.Map
	for name, entry := range loaded.(*value.Map).Named() {
		c := entry.(*value.Map)
		files := map[string]string{}
		for path, text := range c.Map("files").Named() {
			files[path] = text.(string)
		}
		dir := site(t, c.Map("config"), files)
		requests := c.List("requests")
		if requests == nil {
			requests = []any{value.NewMap()}
		}
		for _, request := range requests {
			grains := value.NewMap("id", "web-1", "os", "Ubuntu")
			questions = append(questions, value.NewMap("name", name, "dir", dir, "grains", grains).Update(request.(*value.Map)))
		}
	}
	for i, salt := range salttest.Ask(t, "testdata/oracle.py", questions) {
		q := questions[i]
		got := open(t, q.Text("dir"), slog.DiscardHandler).Compile(t.Context(), pillar.Request{
			ID: q.Map("grains").Text("id"), Grains: q.Map("grains"),
			Saltenv: q.Text("saltenv"), Pillarenv: q.Text("pillarenv"), Override: q.Map("override"),
		})
		// Comparing text compares the order of keys too.
		if want, err := value.ParseJSON([]byte(salt.Text)); err != nil || value.Repr(got) != value.Repr(want) {
			t.Errorf("%v\nbrine: %v\n salt: %v %s", q, got, want, salt.Error)
		}
	}
}
