// Package realsalt installs releases of Salt, and says how to run them without root on loopback.
package realsalt

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed" // for the Python files that go into a virtualenv
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/exit"
	"brine/internal/host/proc"
)

// Options adjust how Salt is installed.
type Options struct {
	// Python is the interpreter to install on; "" finds one.
	Python string
	// Progress, if set, is told when a slow install begins.
	Progress io.Writer
}

// Versions is what a Salt says of itself. It is also the content of an install's marker.
type Versions struct {
	Salt   string `json:"salt"`
	Python string `json:"python"`
	PyZMQ  string `json:"pyzmq"`
	// Titles is true if the daemons' processes show their roles, which takes setproctitle.
	Titles bool `json:"titles"`
	// CherryPy is true if that server is there for salt-api to use.
	CherryPy bool `json:"cherrypy"`
}

// Install is a Salt that is ready to run.
type Install struct {
	// Dir is the virtualenv, onedir or checkout. That of a release has bin/salt and the rest.
	Dir      string
	Versions Versions
	// Release is the release that Versions.Salt is, or descends from.
	Release Release
	// Commit is set for a git checkout, and ends in "-dirty" if files were changed.
	Commit string
	// Python is the interpreter that can import this Salt, given Env.
	Python string
	// Env holds the NAME=value entries that its programs need.
	Env []string

	scripts string
}

// Command returns the command line of one of Salt's programs, such as "salt-master".
// It names the interpreter, because the scripts of a copied virtualenv still point at the original.
func (i *Install) Command(program string, args ...string) []string {
	return append([]string{i.Python, filepath.Join(i.scripts, program)}, args...)
}

// Open returns the Salt that name stands for: a release, which is installed into the
// cache unless it is there, or a folder with a virtualenv, onedir or source checkout.
// A folder that is named like a release needs a slash, as in "./3008.3".
func Open(ctx context.Context, name string, options Options) (*Install, error) {
	release, err := ParseRelease(name)
	if err == nil {
		return installRelease(ctx, release, options)
	}
	if info, statErr := os.Stat(name); strings.Contains(name, "/") || statErr == nil && info.IsDir() {
		return openFolder(ctx, name, options)
	}
	return nil, err
}

func installRelease(ctx context.Context, release Release, options Options) (*Install, error) {
	env, err := saltVenv(release.String(), options)
	if err != nil {
		return nil, err
	}
	install := &Install{Dir: env.dir, Release: release, Python: env.python(), Env: isolatedEnv(), scripts: filepath.Join(env.dir, "bin")}
	note, err := env.ensure(ctx, func(ctx context.Context) ([]byte, error) {
		if err := installDependencies(ctx, env, release, options); err != nil {
			return nil, err
		}
		if err := env.install(ctx, "--no-deps", "salt=="+release.String()); err != nil {
			return nil, explainMissing(err, release)
		}
		if err := install.askVersions(ctx); err != nil {
			return nil, err
		}
		return json.Marshal(install.Versions)
	})
	if err != nil {
		return nil, fmt.Errorf("install Salt %s: %w", release, err)
	}
	if err := json.Unmarshal(note, &install.Versions); err != nil {
		return nil, fmt.Errorf("%s is damaged; remove it: %w", env.dir, err)
	}
	return install, nil
}

// saltVenv names a virtualenv. Each --python gets its own, so that the flag is never ignored.
func saltVenv(name string, options Options) (*venv, error) {
	if python := options.Python; python != "" {
		if strings.Contains(python, "/") {
			python, _ = filepath.Abs(python)
		}
		name += "-" + digest(python)
	}
	return cachedVenv("salt", name)
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:6])
}

//go:embed python/sitecustomize.py
var opensslShim []byte

func installDependencies(ctx context.Context, env *venv, release Release, options Options) error {
	recipe := recipeFor(release)
	python, err := choosePython(ctx, "this release", recipe.pythons, options.Python)
	if err != nil {
		return err
	}
	if options.Progress != nil {
		fmt.Fprintf(options.Progress, "Installing Salt %s on Python %s into %s\n", release, python.minor, env.dir)
	}
	if err := env.create(ctx, python); err != nil {
		return err
	}
	if err := env.install(ctx, recipe.packages...); err != nil {
		if python.minor == "2.7" {
			return fmt.Errorf("%w\n(this release needs a C compiler and Python's headers)", err)
		}
		return err
	}
	if release.Major == 2016 {
		return os.WriteFile(filepath.Join(env.dir, "lib", "python"+python.minor, "site-packages", "sitecustomize.py"), opensslShim, 0o644)
	}
	return nil
}

// explainMissing tells a release that does not exist from an index that cannot be reached.
func explainMissing(err error, release Release) error {
	text := strings.Join(strings.Fields(err.Error()), " ")
	byPip := strings.Contains(text, "satisfies the requirement salt==") && !strings.Contains(text, "(from versions: none)")
	if byPip || strings.Contains(text, "there is no version of salt==") {
		return exit.Badf("that release does not exist: the package index has Salt, but no %s for this Python", release)
	}
	return err
}

//go:embed python/versions.py
var versionsScript string

// askVersions also proves that Salt can be imported.
func (i *Install) askVersions(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*probeTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	err := proc.Run(ctx, proc.Spec{Argv: []string{i.Python, "-c", versionsScript}, Env: i.Env, Dir: "/", Stdout: &stdout, Stderr: &stderr})
	if err == nil {
		err = json.Unmarshal(stdout.Bytes(), &i.Versions)
	}
	if err != nil {
		return fmt.Errorf("%s cannot import Salt (%w):\n%s", i.Python, err, bytes.TrimSpace(stderr.Bytes()))
	}
	release, ok := leadingRelease(i.Versions.Salt)
	if !ok {
		return fmt.Errorf("the Salt in %s gives its version as %q", i.Dir, i.Versions.Salt)
	}
	i.Release = release
	return nil
}
