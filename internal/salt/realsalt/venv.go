package realsalt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"brine/internal/host/atomicfile"
	"brine/internal/host/cachedir"
	"brine/internal/host/proc"
)

// completeMarker is written last. A folder without it is the remains of an interrupted install.
const completeMarker = ".brine-complete"

// buildTimeout bounds an install, and the wait for someone else's.
const buildTimeout = 30 * time.Minute

// A venv is a virtualenv in the cache. It is built in place, since its scripts hold its path.
type venv struct {
	dir string
	uv  bool     // whether uv manages it, instead of pip
	env []string // NAME=value entries for the installer
	// needed is the path within it that must still be there for it to be complete, if that is not its Python.
	needed string
}

func cachedVenv(shelf, name string) (*venv, error) {
	dir, err := cachedir.Dir(shelf)
	return &venv{dir: filepath.Join(dir, name)}, err
}

func (v *venv) python() string { return filepath.Join(v.dir, "bin", "python") }

// with returns the same virtualenv, with NAME=value entries for its installer.
func (v *venv) with(env ...string) *venv { return &venv{v.dir, v.uv, env, v.needed} }

func (v *venv) log() string { return v.dir + ".log" }

// note returns what the build recorded, and whether the virtualenv is complete and still has its Python.
func (v *venv) note() ([]byte, bool) {
	note, err := os.ReadFile(filepath.Join(v.dir, completeMarker))
	_, missing := os.Stat(filepath.Join(v.dir, cmp.Or(v.needed, "bin/python")))
	return note, err == nil && missing == nil
}

// ensure calls build unless the virtualenv is complete, and returns the note that build made.
// Of the processes that call it together, one builds and the rest wait.
func (v *venv) ensure(ctx context.Context, build func(context.Context) ([]byte, error)) ([]byte, error) {
	if note, ok := v.note(); ok {
		return note, nil
	}
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()
	lock := flock.New(v.dir + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for another install into %s: %w", v.dir, err)
	}
	if note, ok := v.note(); ok {
		return note, nil
	}
	// The marker goes first, so that a half-removed folder never looks complete.
	if err := errors.Join(os.RemoveAll(filepath.Join(v.dir, completeMarker)), os.RemoveAll(v.dir), os.RemoveAll(v.log())); err != nil {
		return nil, err
	}
	note, err := build(ctx)
	if err == nil {
		err = atomicfile.WriteSynced(filepath.Join(v.dir, completeMarker), note, 0o644)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(v.dir))
	}
	return note, nil
}

func (v *venv) create(ctx context.Context, python interpreter) error {
	if python.minor == "2.7" {
		return v.createForPython2(ctx, python)
	}
	if _, err := exec.LookPath("uv"); err == nil {
		v.uv = true
		return v.run(ctx, "uv", "venv", "--seed", "--no-project", "--python", python.path, v.dir)
	}
	return v.run(ctx, python.path, "-m", "venv", v.dir)
}

// createForPython2 uses the last virtualenv that can: Python 2 has no venv module, and uv does not support it.
func (v *venv) createForPython2(ctx context.Context, python interpreter) error {
	bin, err := InstallTool(ctx, "virtualenv<20.22")
	if err != nil {
		return err
	}
	if err := v.run(ctx, filepath.Join(bin, "virtualenv"), "--no-periodic-update", "--python", python.path, v.dir); err != nil {
		return err
	}
	// The interpreter is copied, and conda's looks for its library beside itself.
	original, err := filepath.EvalSymlinks(python.path)
	if err != nil {
		return err
	}
	const library = "lib/libpython2.7.so.1.0"
	if found := firstFile(filepath.Dir(filepath.Dir(original)), library); found != "" {
		return os.Symlink(found, filepath.Join(v.dir, library))
	}
	return nil
}

// install adds packages, with their bytecode: without it each daemon would compile Salt as it starts.
func (v *venv) install(ctx context.Context, arguments ...string) error {
	argv := []string{v.python(), "-m", "pip", "install", "--disable-pip-version-check", "--compile"}
	if v.uv {
		argv = []string{"uv", "pip", "install", "--compile-bytecode", "--python", v.python()}
	}
	return v.run(ctx, append(argv, arguments...)...)
}

func (v *venv) run(ctx context.Context, argv ...string) error {
	err := proc.Run(ctx, proc.Spec{Argv: argv, Env: append(isolatedEnv(), v.env...), Dir: filepath.Dir(v.dir), Log: v.log()})
	if err == nil || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("%s failed (%w); %s ends:\n%s", filepath.Base(argv[0]), err, v.log(), proc.Tail(v.log(), 20))
}

// isolatedEnv keeps the user's own Python packages away from Salt's.
func isolatedEnv() []string { return []string{"PYTHONPATH=", "PYTHONNOUSERSITE=1"} }

// InstallTool installs PyPI requirements, such as "salt-pepper", into a cached
// virtualenv of their own, and returns its bin folder.
func InstallTool(ctx context.Context, requirements ...string) (string, error) {
	tool, err := cachedVenv("tools", digest(requirements...))
	if err != nil {
		return "", err
	}
	_, err = tool.ensure(ctx, func(ctx context.Context) ([]byte, error) {
		python, err := choosePython(ctx, fmt.Sprint("installing ", requirements), anyPython3(), "")
		if err == nil {
			err = tool.create(ctx, python)
		}
		if err == nil {
			err = tool.install(ctx, requirements...)
		}
		return fmt.Appendln(nil, requirements), err
	})
	return filepath.Join(tool.dir, "bin"), err
}
