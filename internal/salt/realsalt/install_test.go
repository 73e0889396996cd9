package realsalt

import (
	"context"
	"errors"
	"math"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"brine/internal/exit"
	"brine/internal/host/cachedir"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
)

func TestReleaseNames(t *testing.T) {
	for _, name := range []string{"2016.3.0", "2016.11.10", "2019.2.8", "3000", "3003", "3005.1", "3006.0", "3008.3"} {
		if release, err := ParseRelease(name); err != nil || release.String() != name {
			t.Errorf("%s: %v, %v", name, release, err)
		}
	}
	for name, want := range map[string]string{
		"3008": "such as 3008.0", "3003.0": "such as 3003", "2018.3": "such as 2018.3.0", "3006.9; x": "such as 3006.9",
		"2018.3.9": "ended with 2018.3.5", "3004.3": "ended with 3004.2",
		"2015.8.1": "knows no", "2018.4.0": "knows no", "3009.0": "knows no", "latest": "neither", "": "neither",
	} {
		if _, err := Open(t.Context(), name, Options{}); exit.CodeOf(err) != exit.BadInput || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v; want %q", name, err, want)
		}
	}
}

func FuzzParseRelease(f *testing.F) {
	f.Add("3006.9")
	f.Add("v2018.3.3")
	f.Fuzz(func(t *testing.T, name string) {
		if release, err := ParseRelease(name); err == nil && release.String() != strings.TrimPrefix(name, "v") {
			t.Errorf("%q was read as %v", name, release)
		}
	})
}

func TestMissingReleaseIsToldFromMissingIndex(t *testing.T) {
	for text, want := range map[string]exit.Code{
		"ERROR: Could not find a version that satisfies the requirement salt==3008.99 (from versions: 3008.0, 3008.1)": exit.BadInput,
		"Because there is no version of\n      salt==3008.99 and you require salt==3008.99":                            exit.BadInput,
		"ERROR: Could not find a version that satisfies the requirement salt==3008.99 (from versions: none)":           exit.CouldNotRun,
	} {
		if err := explainMissing(errors.New(text), Release{Major: 3008, Patch: 99}); exit.CodeOf(err) != want {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestInterruptedAndConcurrentInstalls(t *testing.T) {
	t.Setenv(cachedir.Variable, t.TempDir())
	env, _ := cachedVenv("salt", "x")
	var builds atomic.Int64
	build := func(context.Context) ([]byte, error) {
		builds.Add(1)
		return []byte("built"), WriteTree(env.dir, map[string]string{"bin/python": ""})
	}
	failure := errors.New("no network")
	_, err := env.ensure(t.Context(), func(ctx context.Context) ([]byte, error) {
		_, _ = build(ctx)
		return nil, failure
	})
	if _, left := os.Stat(env.dir); !errors.Is(err, failure) || left == nil {
		t.Fatalf("a failed install gave %v, and its folder %v", err, left)
	}

	builds.Store(0)
	_ = WriteTree(env.dir, map[string]string{"bin/python": "", "half": ""}) // as kill -9 leaves it
	var installs sync.WaitGroup
	for range 4 {
		installs.Go(func() {
			if note, err := env.ensure(t.Context(), build); string(note) != "built" {
				t.Errorf("ensure = %q, %v", note, err)
			}
		})
	}
	installs.Wait()
	if _, left := os.Stat(filepath.Join(env.dir, "half")); builds.Load() != 1 || left == nil {
		t.Errorf("%d builds; remains: %v", builds.Load(), left)
	}

	_ = os.Remove(env.python())
	if _, _ = env.ensure(t.Context(), build); builds.Load() != 2 {
		t.Error("a virtualenv whose Python has gone was not built again")
	}
}

func TestFindingPython(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for name, script := range map[string]string{
		"python3.8":                  "exit 127", // a pyenv shim for a version that is not selected
		"python3":                    "echo 3.13 /usr/bin/python3",
		"pyenv":                      "echo " + dir,
		"versions/3.8.18/bin/python": "echo 3.8 /from/pyenv",
		"uv":                         `[ "$5" = 3.9 ] && echo ` + dir + "/by-uv",
		"by-uv":                      "echo 3.9 /from/uv",
	} {
		_ = WriteTree(dir, map[string]string{name: "#!/bin/sh\n" + script})
		_ = os.Chmod(filepath.Join(dir, name), 0o755)
	}
	for _, test := range []struct{ minor, given, want string }{
		{"3.8", "", "/from/pyenv"},
		{"3.9", "", "/from/uv"},
		{"3.13", "", "/usr/bin/python3"},
		{"3.10", "", "it needs Python 3.10, and there is none"},
		{"3.10", "python3", "/usr/bin/python3"},
		{"2.7", "python3", "is Python 3.13, but it needs Python 2.7"},
		{"3.8", "python3.8", "does not run"},
	} {
		found, err := choosePython(t.Context(), "it", []string{test.minor}, test.given)
		if found.path != test.want && (err == nil || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%+v: %v, %v", test, found, err)
		}
	}
}

func TestSocketsFitUnderADeepRoot(t *testing.T) {
	for _, dir := range []string{filepath.Join(t.TempDir(), strings.Repeat("deep/", 40)), t.TempDir()} {
		root, err := NewRoot(dir)
		if err != nil {
			t.Fatal(err)
		}
		_ = os.Mkdir(root.SockDir(), 0o700)
		listener, err := net.Listen("unix", filepath.Join(root.SockDir(), "minion_event_0123456789_pull.ipc"))
		if err != nil {
			t.Fatal(err)
		}
		_ = listener.Close()
		root.Close()
		if _, err := os.Stat(filepath.Join(dir, "sock")); err != nil {
			t.Errorf("the sockets' folder is not in the folder asked for: %v", err)
		}
	}
}

func TestConfigKeepsTypes(t *testing.T) {
	dir := t.TempDir()
	options := value.NewMap(
		"texts", []string{"yes", "0644", "1:30", "", "a: b\n# c", "{{ é }}", "null"},
		"numbers", []any{int64(3), 1e-7, 1e21, math.Inf(-1)}, "none", nil, "empty", value.NewMap(),
		"nested", value.NewMap(int64(1), true, "on", []any{}),
	)
	if err := WriteConfig(dir, "master", options); err != nil {
		t.Fatal(err)
	}
	if read, err := saltyaml.LoadFile(filepath.Join(dir, "master")); err != nil || value.Repr(read) != value.Repr(options) {
		t.Errorf("read back %v, %v", read, err)
	}
}

func TestWriteTreeStaysInside(t *testing.T) {
	dir := t.TempDir()
	if err := WriteTree(filepath.Join(dir, "tree"), map[string]string{"../out": ""}); err == nil {
		t.Error("a path outside the tree was written")
	}
}
