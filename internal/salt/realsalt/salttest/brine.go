package salttest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"brine/internal/host/cachedir"
)

var builtBrine = sync.OnceValues(buildBrine)

// Brine returns the path of brine's binary, built from the working tree without the race detector.
func Brine(t testing.TB) string {
	t.Helper()
	binary, err := builtBrine()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// buildBrine keeps one binary for each working tree. The go command leaves one
// that is up to date alone, so only the first test package pays for linking.
func buildBrine() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMOD: %w", err)
	}
	source := filepath.Dir(strings.TrimSpace(string(module)))
	dir, err := cachedir.Dir("test-builds", fmt.Sprintf("%x", sha256.Sum256([]byte(source)))[:12])
	if err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "brine")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./cmd/brine")
	build.Dir = source
	if printed, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building brine: %w\n%s", err, printed)
	}
	return binary, touchSources(source)
}

// touchSources looks at every source file. The test cache notes what a test looks at,
// and would otherwise keep a pass after a change to code that only the binary holds.
func touchSources(source string) error {
	return filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != source && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		_, _ = os.Stat(path)
		return nil
	})
}
