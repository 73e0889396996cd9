package command_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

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
		_, err := command.Run(ctx, shell("(sleep 100; echo survived) > "+command.Quote(pipe)+" & wait"))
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

func TestWords(t *testing.T) {
	for line, want := range map[string][]string{
		` a  'b c'"d" `:    {"a", "b cd"},
		`'' #x $y`:         {"", "#x", "$y"},
		`a\ b "\"\n" '\n'`: {"a b", `"\n`, `\n`},
		`"open`:            nil,
		`end\`:             nil,
	} {
		if got, err := command.Words(line); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
}

func FuzzWords(f *testing.F) {
	f.Add(`it's "a" \ word`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = command.Words(text)
		if got, err := command.Words(command.Quote(text)); err != nil || !slices.Equal(got, []string{text}) {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	})
}
