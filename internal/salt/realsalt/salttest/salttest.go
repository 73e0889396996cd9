// Package salttest runs real Salt, and brine's own binary, for tests. Whatever it
// starts ends with the test, whose failure also prints the logs. Only -short
// skips: without it, a Salt that cannot be installed fails the test.
//
//	master := salttest.StartMaster(t, salttest.Latest, salttest.MasterOptions{})
//	master.StartMinion(t, salttest.Python2, "web", nil)
//	answers := master.Salt(t, "web", "test.ping")
package salttest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"brine/internal/host/ports"
	"brine/internal/host/proc"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
)

// The releases that most tests use: one for each version of the protocol.
const (
	Latest  = "3008.3"
	LTS     = "3006.9"
	Python2 = "2018.3.3"
)

// Patience is how long a test waits for anything, generous enough for a busy machine.
const Patience = 3 * time.Minute

// SkipIfShort leaves the test out of a run with -short, for the reason given.
func SkipIfShort(t testing.TB, reason string) {
	t.Helper()
	if testing.Short() {
		t.Skip("left out by -short, since " + reason)
	}
}

// Install returns a release from the cache, and installs it first if need be.
func Install(t testing.TB, release string) *realsalt.Install {
	t.Helper()
	SkipIfShort(t, "it needs Salt")
	install, err := realsalt.Open(context.Background(), release, realsalt.Options{Progress: os.Stderr})
	if err != nil {
		t.Fatal(err)
	}
	return install
}

// Tool installs a PyPI requirement, such as "salt-pepper", apart from any Salt, and returns its bin folder.
func Tool(t testing.TB, requirements ...string) string {
	t.Helper()
	SkipIfShort(t, "it needs Python")
	bin, err := realsalt.InstallTool(context.Background(), requirements...)
	if err != nil {
		t.Fatal(err)
	}
	return bin
}

// Port returns a free TCP port on 127.0.0.1, which is kept for this test until it ends.
func Port(t testing.TB) int {
	t.Helper()
	port, err := ports.Reserve()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(port.Release)
	return port.Number
}

// TempDir is t.TempDir with a path short enough for Unix sockets.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "brine-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// WriteTree writes files, given by relative path, below dir.
func WriteTree(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	if err := realsalt.WriteTree(dir, files); err != nil {
		t.Fatal(err)
	}
}

// Eventually polls until holds returns true, and fails the test after Patience.
// What completes the sentence "gave up waiting for".
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	pause := 5 * time.Millisecond
	for deadline := time.Now().Add(Patience); !holds(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s after %v", what, Patience)
		}
		time.Sleep(pause)
	}
}

// Result is what a command printed, and its exit status, which is -1 after a signal.
type Result struct {
	Stdout, Stderr string
	Code           int
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\nstdout: %s\nstderr: %s", r.Code, r.Stdout, r.Stderr)
}

// JSON decodes Stdout, which must be one JSON object.
func (r Result) JSON(t testing.TB) *value.Map {
	t.Helper()
	parsed, err := value.ParseJSON([]byte(r.Stdout))
	object, ok := parsed.(*value.Map)
	if !ok {
		t.Fatalf("the command did not print a JSON object (%v): %v", err, r)
	}
	return object
}

// Run runs a command, with env added to the environment. Any exit status is a
// result; only a command that cannot start, or outlasts Patience, fails the test.
func Run(t testing.TB, env []string, argv ...string) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	err := proc.Run(ctx, proc.Spec{Argv: argv, Env: env, Stdout: &stdout, Stderr: &stderr})
	exit, exited := errors.AsType[proc.Exit](err)
	result := Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: exit.Code}
	if err != nil && !exited {
		t.Fatalf("%q: %v\n%v", argv, err, result)
	}
	return result
}

// A Daemon is a background process tree that ends with the test that created it.
type Daemon struct {
	// Tree is the running tree, for signals and measurements. Restart replaces it.
	*proc.Tree
	// LogFile has all that it has printed, over every start.
	LogFile string

	spec proc.Spec
}

// Start runs any command in the background, with env added to the environment.
func Start(t testing.TB, env []string, argv ...string) *Daemon {
	t.Helper()
	daemon := &Daemon{LogFile: filepath.Join(TempDir(t), "log")}
	daemon.spec = proc.Spec{Argv: argv, Env: env, Log: daemon.LogFile}
	daemon.Restart(t)
	t.Cleanup(func() {
		daemon.Kill()
		if t.Failed() {
			t.Logf("the log of %q ends:\n%s", argv, proc.Tail(daemon.LogFile, 40))
		}
	})
	return daemon
}

// Restart kills the daemon, if it still runs, and starts it again.
func (d *Daemon) Restart(t testing.TB) {
	t.Helper()
	if d.Tree != nil {
		d.Kill()
	}
	tree, err := proc.Start(d.spec)
	if err != nil {
		t.Fatal(err)
	}
	d.Tree = tree
}

// Log returns all that the daemon has printed.
func (d *Daemon) Log() string {
	text, _ := os.ReadFile(d.LogFile)
	return string(text)
}

// Await is Eventually, but fails at once if the daemon ends.
func (d *Daemon) Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	Eventually(t, what, func() bool {
		t.Helper()
		select {
		case <-d.Done():
			t.Fatalf("%q ended (%v) during the wait for %s", d.spec.Argv, d.Exit(), what)
		default:
		}
		return holds()
	})
}

// AwaitExit waits for it to end, and fails the test after Patience.
func (d *Daemon) AwaitExit(t testing.TB) proc.Exit {
	t.Helper()
	select {
	case <-d.Done():
	case <-time.After(Patience):
		t.Fatalf("%q had not ended after %v", d.spec.Argv, Patience)
	}
	return d.Exit()
}
