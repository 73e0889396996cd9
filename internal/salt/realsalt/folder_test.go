package realsalt_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/realsalt/salttest"
)

func shell(t *testing.T, script string, args ...string) string {
	t.Helper()
	result := salttest.Run(t, nil, append([]string{"sh", "-ec", script, "sh"}, args...)...)
	if result.Code != 0 {
		t.Fatal(result)
	}
	return strings.TrimSpace(result.Stdout)
}

// plantMark replaces a file of Salt's, without writing through a hard link, by one that announces itself.
const plantMark = `mark() { { cat "$1"; echo 'print("planted")'; } > "$1.new"; mv "$1.new" "$1"; }
`

// checkRunsInPlace shows that the folder's own code runs, and that the folder is not written to.
func checkRunsInPlace(t *testing.T, dir string) *realsalt.Install {
	t.Helper()
	const listing = `find "$1" -type f -printf '%p %T@\n' | sort | cksum`
	before := shell(t, listing, dir)
	install, err := realsalt.Open(t.Context(), dir, realsalt.Options{})
	if err != nil {
		t.Fatal(err)
	}
	printed := salttest.Run(t, install.Env, install.Command("salt-master", "--version")...)
	if words := strings.Fields(printed.Stdout); !slices.Contains(words, "planted") || !slices.Contains(words, salttest.Latest) || install.Versions.Salt != salttest.Latest {
		t.Errorf("%+v runs as: %v", install, printed)
	}
	if shell(t, listing, dir) != before {
		t.Error("the folder was written to")
	}
	return install
}

func TestSaltFromACopiedVirtualenv(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "a copy")
	shell(t, plantMark+`cp -al "$1" "$2" 2>/dev/null || { rm -rf "$2"; cp -a "$1" "$2"; }; mark "$2"/lib/*/site-packages/salt/scripts.py`, salttest.Install(t, salttest.Latest).Dir, dir)
	checkRunsInPlace(t, dir)

	// A onedir has its scripts at the top.
	if err := os.Rename(filepath.Join(dir, "bin", "salt-master"), filepath.Join(dir, "salt-master")); err != nil {
		t.Fatal(err)
	}
	checkRunsInPlace(t, dir)
}

func TestSaltFromACheckout(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	commit := shell(t, plantMark+`cd "$2"; (cd "$1"/lib/*/site-packages; tar c --exclude=__pycache__ salt) | tar x
		git init -q; git add salt/scripts.py
		git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm start
		mark salt/scripts.py; git rev-parse HEAD`, salttest.Install(t, salttest.Latest).Dir, dir)
	if install := checkRunsInPlace(t, dir); install.Commit != commit+"-dirty" {
		t.Errorf("Commit = %q, want %s-dirty", install.Commit, commit)
	}
}

func TestFolderWithoutSalt(t *testing.T) {
	for _, dir := range []string{t.TempDir(), "./absent"} {
		if _, err := realsalt.Open(t.Context(), dir, realsalt.Options{}); exit.CodeOf(err) != exit.BadInput || !strings.Contains(err.Error(), "no Salt in "+dir) {
			t.Errorf("%s: %v", dir, err)
		}
	}
}
