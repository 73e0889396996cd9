// Package realsalt installs releases of Salt, and says how to run them without root on loopback.
package realsalt

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed" // for the script that asks for the versions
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
	// Packages are requirements to install beside it.
	Packages []string
	// KeepBytecode spares a virtualenv with edited files their compiling at each start, as a checkout is spared it.
	KeepBytecode bool
	// Progress, if set, is told when a slow install begins, and how an install differs from what ships.
	Progress io.Writer
}

func (o Options) progressf(format string, args ...any) {
	if o.Progress != nil {
		fmt.Fprintf(o.Progress, format+"\n", args...)
	}
}

// Versions is what a Salt says of itself.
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
	// Differences say how it differs from Salt as it ships. For a folder that brine did not fill, none are known.
	Differences []string

	scripts string
}

// A record is the content of an install's marker.
type record struct {
	Versions
	// Recipe is the recipeNumber of the brine that made it. The first recipe wrote none.
	Recipe      int      `json:"recipe"`
	Differences []string `json:"differences,omitempty"`
}

func readRecord(dir string, note []byte) (record, error) {
	var r record
	if err := json.Unmarshal(note, &r); err != nil {
		return r, fmt.Errorf("%s is damaged; remove it: %w", dir, err)
	}
	if r.Recipe < recipeNumber {
		r.Differences = append(r.Differences, "an earlier brine installed it, without regard to the bundled Python and the locked packages")
	}
	return r, nil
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
	var install *Install
	release, err := ParseRelease(name)
	if err == nil {
		install, err = installRelease(ctx, release, options)
	} else if info, statErr := os.Stat(name); strings.Contains(name, "/") || statErr == nil && info.IsDir() {
		install, err = openFolder(ctx, name, options)
	}
	if err == nil && len(options.Packages) > 0 {
		err = install.addPackages(ctx, options)
	}
	if err != nil {
		return nil, err
	}
	if len(install.Differences) > 0 {
		options.progressf("note: Salt %s is not as it ships: %s", name, strings.Join(install.Differences, "; "))
	}
	return install, nil
}

func installRelease(ctx context.Context, release Release, options Options) (*Install, error) {
	env, err := saltVenv(release.String(), options)
	if err != nil {
		return nil, err
	}
	install := &Install{Dir: env.dir, Release: release, Python: env.python(), Env: isolatedEnv(), scripts: filepath.Join(env.dir, "bin")}
	note, err := env.ensure(ctx, func(ctx context.Context) ([]byte, error) {
		differences, err := env.installSalt(ctx, release, options)
		if err != nil {
			return nil, err
		}
		if err := install.askVersions(ctx); err != nil {
			return nil, err
		}
		return json.Marshal(record{install.Versions, recipeNumber, differences})
	})
	if err != nil {
		return nil, fmt.Errorf("install Salt %s: %w", release, err)
	}
	recorded, err := readRecord(env.dir, note)
	install.Versions, install.Differences = recorded.Versions, recorded.Differences
	return install, err
}

// firstLocked is the first series whose sdists may lock the packages that they ship with.
const firstLocked = 3001

// installSalt fills the virtualenv, and says how it differs from what ships.
func (v *venv) installSalt(ctx context.Context, release Release, options Options) ([]string, error) {
	expected := recipeFor(release)
	python, err := v.createFor(ctx, release, expected, options)
	if err != nil {
		return nil, err
	}
	salt, from := "salt=="+release.String(), source{}
	if release.Major >= firstLocked {
		downloads := v.dir + ".sdist"
		defer os.RemoveAll(downloads)
		if salt, err = v.downloadSdist(ctx, release, downloads); err != nil {
			return nil, err
		}
		if from, err = readSdist(salt); err != nil {
			return nil, err
		}
	}
	if stated := from.recipe(release); stated.bundled != expected.bundled && options.Python == "" {
		if python, err = v.createFor(ctx, release, stated, options); err != nil {
			return nil, err
		}
	}
	differences, err := v.installDependencies(ctx, release, from, python)
	if err != nil {
		return nil, err
	}
	if err := v.install(ctx, "--no-deps", salt); err != nil {
		return nil, explainMissing(err, release)
	}
	return differences, nil
}

// saltVenv names a virtualenv. Each --python gets its own, so that the flag is never ignored.
func saltVenv(name string, options Options) (*venv, error) {
	if python := options.Python; python != "" {
		if strings.Contains(python, "/") {
			python, _ = filepath.Abs(python)
		}
		name += "-" + digest(python)
	}
	return cachedVenv(saltShelf(), name)
}

func saltShelf() string { return fmt.Sprintf("salt/recipe-%d", recipeNumber) }

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:6])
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

// ask runs a script on this Salt's Python, and reads the JSON that it prints.
func (i *Install) ask(ctx context.Context, answer any, script string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*probeTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	err := proc.Run(ctx, proc.Spec{Argv: append([]string{i.Python, "-c", script}, args...), Env: i.Env, Dir: "/", Stdout: &stdout, Stderr: &stderr})
	if err == nil {
		err = json.Unmarshal(stdout.Bytes(), answer)
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}

// askVersions also proves that Salt can be imported.
func (i *Install) askVersions(ctx context.Context) error {
	if err := i.ask(ctx, &i.Versions, versionsScript); err != nil {
		return fmt.Errorf("%s cannot import Salt: %w", i.Python, err)
	}
	release, ok := leadingRelease(i.Versions.Salt)
	if !ok {
		return fmt.Errorf("the Salt in %s gives its version as %q", i.Dir, i.Versions.Salt)
	}
	i.Release = release
	return nil
}
