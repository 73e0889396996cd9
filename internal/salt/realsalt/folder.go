package realsalt

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"brine/internal/exit"
	"brine/internal/host/atomicfile"
	"brine/internal/host/cachedir"
)

// noBytecode stops Python from writing into a folder that is the user's.
const noBytecode = "PYTHONDONTWRITEBYTECODE=1"

func openFolder(ctx context.Context, name string, options Options) (*Install, error) {
	dir, err := filepath.Abs(name)
	if err == nil {
		_, err = os.ReadDir(dir)
	}
	if err != nil {
		return nil, exit.Badf("no Salt in %s: %w", name, err)
	}
	python := firstFile(dir, "bin/python", "bin/python3")
	master := firstFile(dir, "bin/salt-master", "salt-master")
	switch {
	case python != "" && master != "" && options.Python != "":
		return nil, exit.Badf("--python does not apply to %s, which has a Python of its own", name)
	case python != "" && master != "":
		install := &Install{Dir: dir, Python: python, Env: append(isolatedEnv(), noBytecode), scripts: filepath.Dir(master)}
		// A copy of one of brine's installs has its marker.
		if note, err := os.ReadFile(filepath.Join(dir, completeMarker)); err == nil {
			recorded, _ := readRecord(dir, note)
			install.Differences = recorded.Differences
		}
		if err := install.askVersions(ctx); err != nil || !options.KeepBytecode {
			return install, err
		}
		return install, install.keepBytecode()
	case firstFile(dir, "salt/version.py") != "":
		return openCheckout(ctx, dir, options)
	}
	return nil, exit.Badf("no Salt in %s: expected a virtualenv or onedir (bin/python3 and salt-master) or a source checkout (salt/version.py)", name)
}

func firstFile(dir string, names ...string) string {
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// openCheckout runs the source where it lies, on a cached virtualenv that has
// only the dependencies. So an edit, or a step of git bisect, needs no install.
func openCheckout(ctx context.Context, dir string, options Options) (*Install, error) {
	env, differences, err := checkoutVenv(ctx, dir, options)
	if err != nil {
		return nil, err
	}
	install := &Install{Dir: dir, Python: env.python(), Commit: commitOf(ctx, dir), Differences: differences, scripts: filepath.Join(env.dir, "bin")}
	install.Env = append(isolatedEnv(), "PYTHONPATH="+dir, noBytecode)
	if err := install.askVersions(ctx); err != nil {
		return nil, err
	}
	return install, install.keepBytecode()
}

// keepBytecode has Python keep what it compiles in brine's cache, as it can from 3.8.
func (i *Install) keepBytecode() error {
	if python := i.Versions.Python; strings.HasPrefix(python, "2.") || strings.HasPrefix(python, "3.7.") || strings.HasPrefix(python, "3.6.") {
		return nil
	}
	bytecode, err := cachedir.Dir("bytecode")
	i.Env[slices.Index(i.Env, noBytecode)] = "PYTHONDONTWRITEBYTECODE="
	i.Env = append(i.Env, "PYTHONPYCACHEPREFIX="+bytecode)
	return err
}

// CompiledSince reports whether any Salt from a folder has had to compile a module since then.
func CompiledSince(then time.Time) (compiled bool) {
	bytecode, _ := cachedir.Dir("bytecode")
	_ = filepath.WalkDir(bytecode, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			if info, err := entry.Info(); err == nil && info.ModTime().After(then) {
				compiled = true
				return fs.SkipAll
			}
		}
		return nil
	})
	return compiled
}

// checkoutVenv returns a virtualenv with a checkout's dependencies. Checkouts that lock the same ones share it.
func checkoutVenv(ctx context.Context, dir string, options Options) (env *venv, differences []string, err error) {
	release := checkoutRelease(ctx, dir)
	from, err := readCheckout(dir)
	if err != nil {
		return nil, nil, exit.Badf("cannot read the checkout %s: %w", dir, err)
	}
	r := from.recipe(release)
	wanted := []string{fmt.Sprint(r)}
	// Which Python it gets is not known yet, so every lock counts.
	for _, minor := range slices.Concat(r.pythons, anyPython3()) {
		wanted = append(wanted, fmt.Sprint(from.lock(minor)))
	}
	if env, err = saltVenv("for-"+release.series()+"-"+digest(wanted...), options); err != nil {
		return nil, nil, err
	}
	note, err := env.ensure(ctx, func(ctx context.Context) ([]byte, error) {
		python, err := env.createFor(ctx, release, r, options)
		if err != nil {
			return nil, err
		}
		differences, err := env.installDependencies(ctx, release, from, python)
		if err == nil {
			err = writeScripts(env)
		}
		if err != nil {
			return nil, err
		}
		return json.Marshal(record{Versions{Python: python.minor}, recipeNumber, differences})
	})
	if err != nil {
		return nil, nil, fmt.Errorf("install the dependencies of Salt %s for %s: %w", release.series(), dir, err)
	}
	recorded, err := readRecord(env.dir, note)
	return env, recorded.Differences, err
}

var builtVersion = regexp.MustCompile(`SaltStackVersion\((\d{4}), (\w+), (\w+)`)

// checkoutRelease finds out enough to choose the dependencies, before Salt can be asked.
func checkoutRelease(ctx context.Context, dir string) Release {
	text, _ := os.ReadFile(filepath.Join(dir, "salt", "_version.txt"))
	versions := []string{string(text)}
	text, _ = os.ReadFile(filepath.Join(dir, "salt", "_version.py"))
	if parts := builtVersion.FindStringSubmatch(string(text)); parts != nil {
		versions = append(versions, strings.Join(parts[1:], "."))
	}
	versions = append(versions, git(ctx, dir, "describe", "--tags", "--match", "v[0-9]*"))
	for _, version := range versions {
		if release, ok := leadingRelease(version); ok {
			return release
		}
	}
	return Release{Major: 3008}
}

func commitOf(ctx context.Context, dir string) string {
	commit := git(ctx, dir, "rev-parse", "HEAD")
	if commit != "" && git(ctx, dir, "status", "--porcelain", "--untracked-files=no") != "" {
		commit += "-dirty"
	}
	return commit
}

// git returns "" unless dir is the top of a repository and the command succeeds.
func git(ctx context.Context, dir string, args ...string) string {
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		return ""
	}
	printed, err := output(ctx, append([]string{"git", "--no-optional-locks", "-C", dir}, args...)...)
	if err != nil {
		return ""
	}
	return printed
}

// writeScripts makes the entry points that an install of Salt would have.
func writeScripts(env *venv) error {
	for _, program := range []string{"salt", "salt-api", "salt-call", "salt-key", "salt-master", "salt-minion", "salt-run", "salt-syndic"} {
		function := strings.ReplaceAll(program, "-", "_")
		if program == "salt" {
			function = "salt_main"
		}
		script := fmt.Sprintf("import salt.scripts\n\nif __name__ == \"__main__\":\n    salt.scripts.%s()\n", function)
		if err := atomicfile.Write(filepath.Join(env.dir, "bin", program), []byte(script), 0o644); err != nil {
			return err
		}
	}
	return nil
}
