package roots_test

import (
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/roots"
	"brine/internal/salt/saltconf"
)

func TestSaltExpandsRootsAlike(t *testing.T) {
	top := filepath.Join(t.TempDir(), "work[0]")
	names := []string{"a1", "a2", "a[1]", "a[", "a*", "a?", `b\[c]`, ".hidden"}
	patterns := []string{"a1", "absent", "a[1]", "a[", "a[!1]", "a[^1]", "*", ".*", "*/deep", "*/absent", `b\*`, "a?/", match.Literal(top) + "/a?"}
	for _, name := range names {
		salttest.WriteTree(t, top, map[string]string{name + "/deep/file": ""})
		patterns = append(patterns, match.Literal(name))
	}
	oracle, err := filepath.Abs("testdata/oracle.py")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(top)
	for i, want := range salttest.Ask(t, oracle, patterns) {
		config := saltconf.FromMap(saltconf.Master, "test", value.NewMap("file_roots", value.NewMap("base", []any{patterns[i]})))
		if got := strings.Join(roots.Files(config).Dirs("base"), " "); got != want.Text || want.Error != "" || config.Err() != nil {
			t.Errorf("%q gives %q (%v), and in Salt %+v", patterns[i], got, config.Err(), want)
		}
	}
}
