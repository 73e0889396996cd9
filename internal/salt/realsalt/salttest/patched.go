package salttest

import (
	"path/filepath"
	"testing"

	"brine/internal/salt/realsalt/patch"
)

// Patched returns a private copy of a Python 3 release, for --salt DIR, with text
// appended to some of its files, given by paths such as "salt/master.py".
func Patched(t testing.TB, release string, appended map[string]string) string {
	t.Helper()
	private := filepath.Join(TempDir(t), "salt")
	if err := patch.Copy(t.Context(), Install(t, release), private, patch.Changes{Appended: appended}); err != nil {
		t.Fatal(err)
	}
	return private
}
