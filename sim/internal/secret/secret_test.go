package secret

import (
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/roots"
)

func TestValuesAndExcerptsAreTakenOut(t *testing.T) {
	tree := func(files map[string]string) *roots.Roots {
		dir := t.TempDir()
		if err := realsalt.WriteTree(dir, files); err != nil {
			t.Fatal(err)
		}
		return roots.New(roots.Options{Envs: []roots.Env{{Name: "base", Dirs: []string{dir}}}})
	}
	values := InTrees(tree(map[string]string{
		"db.sls": "\ufeffpassword: SECRET-1 # old\r\nkeys: [SECRET-2, 'SECRET 3']\n{% set x = \"SECRET-4\" %}\nkey: |\n  SECRET-5\nlist:\n  - a: SECRET-6\n" +
			"role: master\ndomain: ams.example\nformula: nginx.config\n",
	}), tree(map[string]string{"nginx/config.sls": ""}), []string{"web1.ams.example"}).With(value.NewMap("vault", []any{"SECRET-7"}))
	for text, want := range map[string]string{
		"SECRET-1 SECRET-2 SECRET 3 SECRET-4 SECRET-5 SECRET-6 SECRET-7":           strings.TrimSpace(strings.Repeat(Hidden+" ", 7)),
		"the master lost web1.ams.example in nginx.config":                         "the master lost web1.ams.example in nginx.config",
		"line 2\n\n---\na: unlisted    <======================\n---\nand then":     "line 2\n\nand then",
		`['line 2\n---\na: unlisted\n---']`:                                        "['line 2']",
		"in \"<unicode string>\", line 1, column 4:\n    a: unlisted\n       ^\nb": "in \"<unicode string>\", line 1, column 4:\nb",
	} {
		if got := values.Redact(text); got != want {
			t.Errorf("%q becomes %q", text, got)
		}
	}
}
