package sandbox_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/host/proc"
	"brine/internal/host/sandbox"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/realsalt/salttest"
)

func greeter(t *testing.T, network, address string) net.Listener {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "hello\n")
			conn.Close()
		}
	}()
	return listener
}

func TestAProgramChangesNothingAndReachesOnlyItsSockets(t *testing.T) {
	python := salttest.Install(t, "3008.3")
	layout, err := python.AskLayout(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	box := sandbox.Sandbox{Door: salttest.Brine(t)}
	if box.Bubblewrap, err = exec.LookPath("bwrap"); err != nil {
		if box.Bubblewrap, err = realsalt.InstallProgram(t.Context(), "bubblewrap", "bwrap", realsalt.Options{}); err != nil {
			t.Fatal(err)
		}
	}
	shown, hidden, sockets := salttest.TempDir(t), salttest.TempDir(t), salttest.TempDir(t)
	salttest.WriteTree(t, shown, map[string]string{"file": "kept"})
	salttest.WriteTree(t, hidden, map[string]string{"file": "kept"})
	greeter(t, "unix", filepath.Join(sockets, "4506"))
	greeter(t, "unix", filepath.Join(shown, "service"))
	neighbour := greeter(t, "tcp", "127.0.0.2:0").Addr().(*net.TCPAddr)
	t.Setenv("BRINE_TEST_TOKEN", "secret")
	attempts := map[string]string{
		"works: its own port":      `assert socket.create_connection(("127.0.0.1", 4506)).recv(5) == b"hello"`,
		"works: its own folder":    fmt.Sprintf(`open("%s/file", "a").write("x")`, sandbox.Home),
		"works: reading":           fmt.Sprintf(`open("%s/file").read()`, shown),
		"works: the null device":   `open("/dev/null", "w").write("x")`,
		"fails: writing":           fmt.Sprintf(`open("%s/file", "w")`, shown),
		"fails: another folder":    fmt.Sprintf(`open("%s/file")`, hidden),
		"fails: another address":   fmt.Sprintf(`socket.create_connection(("127.0.0.2", %d))`, neighbour.Port),
		"fails: a service":         fmt.Sprintf(`socket.socket(socket.AF_UNIX).connect("%s/service")`, shown),
		"fails: a vsock":           `socket.socket(socket.AF_VSOCK)`,
		"fails: a device's mode":   `os.chmod("/dev/full", os.stat("/dev/full").st_mode)`,
		"fails: its input's mode":  `os.fchmod(0, os.fstat(0).st_mode)`,
		"fails: a kernel setting":  `open("/proc/sys/kernel/core_pattern", "a")`,
		"fails: the door's files":  `os.stat("/proc/%d/fd/0" % os.getppid())`,
		"fails: the first's files": `os.stat("/proc/1/fd/0")`,
		"fails: a capability":      `assert "CapPrm:\t0000000000000000" not in open("/proc/self/status").read()`,
		"fails: the environment":   `os.environ["BRINE_TEST_TOKEN"]`,
	}
	script := "import os, socket\n"
	for name, attempt := range attempts {
		_, what, _ := strings.Cut(name, ": ")
		script += fmt.Sprintf("try:\n  %s\n  print('works:', %q)\nexcept (OSError, KeyError, AssertionError):\n  print('fails:', %[2]q)\n", attempt, what)
	}
	argv, err := box.Command(sandbox.Spec{Argv: []string{python.Python, "-c", script}, Readable: append(layout.Folders, shown), Seed: hidden, Sockets: sockets})
	var printed, complaints bytes.Buffer
	if err == nil {
		err = proc.Run(t.Context(), proc.Spec{Argv: argv, Stdout: &printed, Stderr: &complaints})
	}
	for name := range attempts {
		if !strings.Contains(printed.String(), name+"\n") {
			t.Errorf("want %q, got %v\n%s%s", name, err, &printed, &complaints)
		}
	}
	for _, dir := range []string{shown, hidden} {
		if text, _ := os.ReadFile(filepath.Join(dir, "file")); string(text) != "kept" {
			t.Errorf("the file in %s now holds %q", dir, text)
		}
	}
}
