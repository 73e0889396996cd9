//go:build long

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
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

// A guide's commands are its blocks of sh. One that is not to exit with 0 says so in a comment.
func TestSaltAnswersTheGuides(t *testing.T) {
	stated := regexp.MustCompile(`# exits with (\d)`)
	for _, guide := range []string{"guard", "size", "reproduce"} {
		t.Run(guide, func(t *testing.T) {
			dir, env := salttest.TempDir(t), []string{"PATH=" + filepath.Dir(salttest.Brine(t)) + ":" + os.Getenv("PATH")}
			commands := strings.Join(examples(manual(t)["../../docs/guide-"+guide+".md"], "sh"), "")
			if commands == "" {
				t.Fatal("it has no commands")
			}
			for line := range strings.Lines(commands) {
				want := 0
				if match := stated.FindStringSubmatch(line); match != nil {
					want, _ = strconv.Atoi(match[1])
				}
				command := exec.CommandContext(t.Context(), "sh", "-c", line)
				command.Dir, command.Env = dir, append(os.Environ(), env...)
				if printed, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != want {
					t.Fatalf("%swant exit status %d, got %v:\n%s", line, want, command.ProcessState, printed)
				}
			}
		})
	}
}
