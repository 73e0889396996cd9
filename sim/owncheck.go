package sim

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"brine/internal/host/proc"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/check"
)

// maxAnswer bounds each stream of a check's command.
const maxAnswer = 16 << 20

// RunCommands runs the commands of the checks that have one on the history in dir, with the caller's rights, and returns
// the checks with those answers, for Judge. Judge itself runs nothing, and finds such a check inconclusive without its answer.
func RunCommands(ctx context.Context, dir string, checks []scenarios.Check) []scenarios.Check {
	checks = slices.Clone(checks)
	for i, c := range checks {
		if own, ok := c.Options.(*check.Command); ok {
			checks[i].Options = own.Answered(runCheck(ctx, dir, own))
		}
	}
	return checks
}

func runCheck(ctx context.Context, dir string, own *check.Command) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, own.Timeout)
	defer cancel()
	path, _ := filepath.Abs(dir)
	var stdout, stderr bounded
	script, rest := `exec sh -ec "$1" <"$2"`, filepath.Join(path, history.RestName)
	if _, err := os.Stat(rest); err == nil {
		script = `command -v gzip >&2 && gzip -dcf "$2" "$3" | sh -ec "$1"`
	}
	err := proc.Run(ctx, proc.Spec{
		Argv: []string{"sh", "-c", script, "sh", own.Run, filepath.Join(path, history.FileName), rest},
		Env:  []string{"BRINE_RUN_DIR=" + path}, Stdout: &stdout, Stderr: &stderr,
	})
	if err != nil {
		const shown = 300
		said := bytes.TrimSpace(stderr.kept)
		return nil, fmt.Errorf("%w: %s", err, said[max(len(said)-shown, 0):])
	}
	return stdout.kept, nil
}

type bounded struct{ kept []byte }

func (b *bounded) Write(data []byte) (int, error) {
	b.kept = append(b.kept, data[:min(len(data), maxAnswer-len(b.kept))]...)
	return len(data), nil
}
