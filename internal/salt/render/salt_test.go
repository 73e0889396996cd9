package render_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/render"
)

func testHost(t testing.TB) render.Host {
	t.Helper()
	loaded, err := saltyaml.LoadFile("testdata/host.yaml")
	if err != nil {
		t.Fatal(err)
	}
	data := loaded.(*value.Map)
	opts := value.NewMap("id", "web-1", "site", value.NewMap("name", "north"))
	return render.Host{Opts: opts, Grains: data.Map("grains"), Pillar: data.Map("pillar")}
}

func appSLS(text string) render.File {
	return render.File{Path: "app/init.sls", Text: text, Saltenv: "base", SLS: "app", Load: func(path string) (string, error) {
		data, err := os.ReadFile(filepath.Join("testdata/tree", path))
		return string(data), err
	}}
}

func TestSaltRendersTemplatesAlike(t *testing.T) {
	same := salttest.Corpus(t, "testdata/same.txt")
	failing := salttest.Corpus(t, "testdata/failing.txt")
	templates := slices.Concat(same, failing, salttest.Corpus(t, "testdata/refused.txt"))
	renderer, host := render.New(), testHost(t)
	for i, salt := range salttest.Ask(t, "testdata/oracle.py", templates) {
		got, err := renderer.Text(t.Context(), host, appSLS(templates[i]))
		saltShouldFail := i >= len(same) && i < len(same)+len(failing)
		if (salt.Error != "") != saltShouldFail || (err != nil) != (i >= len(same)) || err == nil && got != salt.Text {
			t.Errorf("%s\nbrine: %q %v\n salt: %q %.300s", templates[i], got, err, salt.Text, salt.Error)
		}
	}
	if fresh := testHost(t); !value.Equal(host.Pillar, fresh.Pillar) || !value.Equal(host.Grains, fresh.Grains) {
		t.Error("a template changed the host's data")
	}
}
