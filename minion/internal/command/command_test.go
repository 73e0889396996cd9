package command_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"brine/internal/py/shlex"
	"brine/minion/internal/command"
)

func shell(line string) command.Spec {
	return command.Spec{Argv: []string{"sh", "-c", line}, Env: map[string]string{"PATH": os.Getenv("PATH")}}
}

func TestCancellingKillsChildrenToo(t *testing.T) {
	// The pipe reads as ended only once the child that writes to it is dead.
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() {
		_, err := command.Run(ctx, shell("(sleep 100; echo survived) > "+shlex.Quote(pipe)+" & wait"))
		ended <- err
	}()
	child, err := os.Open(pipe)
	if err != nil {
		t.Fatal(err)
	}
	defer child.Close()
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	if said, _ := io.ReadAll(child); len(said) > 0 {
		t.Errorf("the child %s", said)
	}
}

func TestOutputOfChildrenIsAwaited(t *testing.T) {
	result, err := command.Run(t.Context(), shell("(sleep 0.1; echo late) & echo early"))
	if err != nil || result.Stdout != "early\nlate\n" {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestEndlessOutputIsAnError(t *testing.T) {
	for _, line := range []string{"cat /dev/zero", "cat /dev/zero >&2"} {
		if _, err := command.Run(t.Context(), shell(line)); !errors.Is(err, command.ErrTooMuchOutput) {
			t.Errorf("%s: got %v", line, err)
		}
	}
}
