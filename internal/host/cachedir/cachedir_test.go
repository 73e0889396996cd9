package cachedir

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestVariableMovesTheCache(t *testing.T) {
	root := t.TempDir()
	t.Setenv(Variable, root)
	dir, err := Dir("a", "b")
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() || dir != filepath.Join(root, "a", "b") {
		t.Fatalf("Dir = %q, %v, %v", dir, err, statErr)
	}
}

func TestUnusableCacheNamesTheVariable(t *testing.T) {
	t.Setenv(Variable, os.DevNull)
	if _, err := Dir("a"); err == nil || !strings.Contains(err.Error(), Variable) {
		t.Fatalf("err = %v", err)
	}
}
