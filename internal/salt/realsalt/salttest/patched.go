package salttest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Patched returns a private copy of a Python 3 release, for --salt DIR, with text
// appended to some of its files, given by paths such as "salt/master.py". All
// else is links to the cached release, which stays as it is.
func Patched(t testing.TB, release string, appended map[string]string) string {
	t.Helper()
	original := Install(t, release).Dir
	sites, err := filepath.Glob(filepath.Join(original, "lib", "python*", "site-packages"))
	if err != nil || len(sites) != 1 {
		t.Fatalf("found %q as the packages of %s: %v", sites, release, err)
	}
	// Python finds its virtualenv from the folder that it was started in, so bin has to be a real one.
	// Salt's loader looks for modules beside the real path of syspaths.py.
	changes := map[string]string{filepath.Join(original, "bin", "activate"): "", filepath.Join(sites[0], "salt", "syspaths.py"): ""}
	for path, text := range appended {
		if _, err := os.Stat(filepath.Join(sites[0], path)); err != nil {
			t.Fatal(err)
		}
		changes[filepath.Join(sites[0], path)] = text
	}
	private := filepath.Join(TempDir(t), "salt")
	if err := mirror(original, private, changes); err != nil {
		t.Fatal(err)
	}
	return private
}

func mirror(from, to string, changes map[string]string) error {
	if text, changed := changes[from]; changed {
		content, err := os.ReadFile(from)
		return errors.Join(err, os.WriteFile(to, append(content, "\n"+text...), 0o644))
	}
	// Through a link to the whole folder, Python would put the patched files' bytecode in the cached release.
	holdsChange := filepath.Base(from) == "__pycache__"
	for path := range changes {
		holdsChange = holdsChange || strings.HasPrefix(path, from+string(filepath.Separator))
	}
	if !holdsChange {
		return os.Symlink(from, to)
	}
	entries, err := os.ReadDir(from)
	err = errors.Join(err, os.Mkdir(to, 0o755))
	for _, entry := range entries {
		err = errors.Join(err, mirror(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), changes))
	}
	return err
}
