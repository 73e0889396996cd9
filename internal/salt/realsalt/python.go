package realsalt

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"brine/internal/exit"
)

// An interpreter is a Python that has been seen to run.
type interpreter struct {
	path  string
	minor string // such as "3.11"
}

const probeTimeout = time.Minute

// output runs a short command that leaves no children, and returns what it printed.
func output(ctx context.Context, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.WaitDelay = time.Second
	printed, err := command.Output()
	return strings.TrimSpace(string(printed)), err
}

// probePython runs the program, because pyenv leaves shims on PATH for versions that it will not start.
func probePython(ctx context.Context, program string) (interpreter, error) {
	printed, err := output(ctx, program, "-c", `import sys; print("%d.%d %s" % (sys.version_info[0], sys.version_info[1], sys.executable))`)
	if err != nil {
		return interpreter{}, err
	}
	minor, path, _ := strings.Cut(printed, " ")
	if !filepath.IsAbs(path) {
		return interpreter{}, fmt.Errorf("it printed %q", printed)
	}
	return interpreter{path: path, minor: minor}, nil
}

// findPython returns an interpreter of the first minor version that the machine has.
func findPython(ctx context.Context, minors []string) (interpreter, bool) {
	for _, minor := range minors {
		for _, program := range pythonCandidates(ctx, minor) {
			if found, err := probePython(ctx, program); err == nil && found.minor == minor {
				return found, true
			}
		}
	}
	return interpreter{}, false
}

func pythonCandidates(ctx context.Context, minor string) []string {
	candidates := []string{"python" + minor}
	if root, err := output(ctx, "pyenv", "root"); err == nil {
		installed, _ := filepath.Glob(filepath.Join(root, "versions", minor+".*", "bin", "python"))
		candidates = append(candidates, installed...)
	}
	if path, err := output(ctx, "uv", "python", "find", "--no-project", "--system", minor); err == nil {
		candidates = append(candidates, path)
	}
	return append(candidates, "python"+minor[:1], "python")
}

// choosePython returns the Python that the user gave, or else one of the minor versions that what needs.
func choosePython(ctx context.Context, what string, minors []string, given string) (interpreter, error) {
	needed := strings.Join(minors, " or ")
	if given == "" {
		if found, ok := findPython(ctx, minors); ok {
			return found, nil
		}
		if err := ctx.Err(); err != nil {
			return interpreter{}, err
		}
		return interpreter{}, fmt.Errorf("%s needs Python %s, and there is none on PATH or in pyenv or uv: install one, or name it with --python", what, needed)
	}
	found, err := probePython(ctx, given)
	if err != nil {
		return interpreter{}, exit.Badf("--python %s does not run as a Python: %w", given, err)
	}
	// Another Python 3 than the tested ones may be just what the user wants to try.
	if !slices.ContainsFunc(minors, func(minor string) bool { return strings.HasPrefix(found.minor, minor[:2]) }) {
		return interpreter{}, exit.Badf("--python %s is Python %s, but %s needs Python %s", given, found.minor, what, needed)
	}
	return found, nil
}

// anyPython3 lists the versions that will do for a tool.
func anyPython3() []string { return []string{"3.11", "3.10", "3.12", "3.13", "3.9", "3.8", "3.14"} }
