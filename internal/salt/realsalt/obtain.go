package realsalt

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// obtainPython returns the user's Python, or else the first minor version, which it installs if it
// must. Only when that fails does it settle for another of the versions.
func obtainPython(ctx context.Context, minors []string, options Options) (interpreter, error) {
	if options.Python == "" {
		if found, ok := findPython(ctx, minors[:1]); ok {
			return found, nil
		}
		if installed, ok := installPython(ctx, minors[0], options); ok {
			return installed, nil
		}
	}
	found, err := choosePython(ctx, "this release", minors, options.Python)
	if err != nil && options.Python == "" && ctx.Err() == nil {
		err = fmt.Errorf("%w (brine can install it with micromamba, uv or pyenv)", err)
	}
	return found, err
}

type installer struct {
	program string
	install func(context.Context, *venv, string) error
}

// installersOf lists those on this machine that have a Python. pyenv comes last, as it compiles for minutes.
func installersOf(minor string) []installer {
	return slices.DeleteFunc([]installer{{"micromamba", pythonByMicromamba}, {"uv", pythonByUV}, {"pyenv", pythonByPyenv}}, func(i installer) bool {
		_, err := exec.LookPath(i.program)
		return err != nil || (i.program == "uv" && minor == "2.7")
	})
}

// LookForPython returns the path of a Python that brine would use, or else the program with which it would install one, or neither.
func LookForPython(ctx context.Context, minor string) (path, installer string) {
	if found, ok := findPython(ctx, []string{minor}); ok {
		return found.path, ""
	}
	if home, err := cachedVenv("python", minor); err == nil {
		if _, ok := home.note(); ok {
			return home.python(), ""
		}
	}
	if all := installersOf(minor); len(all) > 0 {
		return "", all[0].program
	}
	return "", ""
}

// LookForProgram finds a program on PATH, or where InstallProgram has put it.
func LookForProgram(name, program string) (string, error) {
	path, err := exec.LookPath(program)
	if home, noCache := cachedVenv("programs", name); err != nil && noCache == nil {
		return exec.LookPath(filepath.Join(home.dir, "bin", program))
	}
	return path, err
}

// installPython tries each installer that the machine has. The Python is reached through brine's cache, and is not put on PATH.
func installPython(ctx context.Context, minor string, options Options) (interpreter, bool) {
	home, err := cachedVenv("python", minor)
	if err != nil {
		return interpreter{}, false
	}
	for _, installer := range installersOf(minor) {
		if _, ok := home.note(); ok {
			break
		}
		_, err := home.ensure(ctx, func(ctx context.Context) ([]byte, error) {
			options.progressf("Installing Python %s with %s", minor, installer.program)
			return []byte(installer.program), installer.install(ctx, home, minor)
		})
		if err != nil && ctx.Err() == nil {
			options.progressf("note: Python %s could not be installed: %v", minor, err)
		}
	}
	program, err := filepath.EvalSymlinks(home.python())
	if err != nil {
		return interpreter{}, false
	}
	found, err := probePython(ctx, program)
	return found, err == nil && found.minor == minor
}

func pythonByUV(ctx context.Context, home *venv, minor string) error {
	if err := home.run(ctx, "uv", "python", "install", "--no-bin", "--install-dir", home.dir, minor); err != nil {
		return err
	}
	return linkBin(home, home.dir, "cpython-"+minor+".*")
}

func pythonByMicromamba(ctx context.Context, home *venv, minor string) error {
	return byMicromamba(ctx, home, "python="+minor)
}

func byMicromamba(ctx context.Context, home *venv, wanted string) error {
	return home.run(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", home.dir, "--override-channels", "--channel", "conda-forge", wanted)
}

func pythonByPyenv(ctx context.Context, home *venv, minor string) error {
	root, err := output(ctx, "pyenv", "root")
	if err == nil {
		err = home.run(ctx, "pyenv", "install", "--skip-existing", minor)
	}
	if err != nil {
		return err
	}
	return linkBin(home, filepath.Join(root, "versions"), minor+".*")
}

// linkBin gives home the bin folder of a Python that an installer has put in dir, under its full version.
func linkBin(home *venv, dir, pattern string) error {
	found, _ := fs.Glob(os.DirFS(dir), pattern+"/bin")
	if len(found) == 0 {
		return fmt.Errorf("there is no %s in %s", pattern, dir)
	}
	if err := os.MkdirAll(home.dir, 0o755); err != nil {
		return err
	}
	return os.Symlink(filepath.Join(dir, found[0]), filepath.Join(home.dir, "bin"))
}

// InstallProgram gets a package from conda-forge into the cache, through micromamba, and returns the path of one of its programs.
func InstallProgram(ctx context.Context, name, program string, options Options) (string, error) {
	home, err := cachedVenv("programs", name)
	if err != nil {
		return "", err
	}
	home.needed = filepath.Join("bin", program)
	_, err = home.ensure(ctx, func(ctx context.Context) ([]byte, error) {
		if _, err := exec.LookPath("micromamba"); err != nil {
			return nil, err
		}
		options.progressf("Installing %s with micromamba", name)
		return nil, byMicromamba(ctx, home, name)
	})
	return filepath.Join(home.dir, home.needed), err
}
