//go:build long

package main

import (
	"os"
	"path/filepath"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
)

func TestTheManualsScenariosPass(t *testing.T) {
	for path, text := range manual(t) {
		for _, example := range scenarioExamples(text) {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				file := filepath.Join(dir, "example.yaml")
				if err := os.WriteFile(file, []byte(example), 0o644); err != nil {
					t.Fatal(err)
				}
				if printed := salttest.Run(t, nil, salttest.Brine(t), "run", file, "--out", filepath.Join(dir, "run")); printed.Code != int(exit.Pass) {
					t.Errorf("got %s", printed)
				}
			})
		}
	}
}
