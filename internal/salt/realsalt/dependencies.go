package realsalt

import (
	"context"
	_ "embed" // for the Python file that goes into a virtualenv
	"fmt"
	"os"
	"path/filepath"
)

// createFor makes an empty virtualenv, on the best Python for the recipe that can be had.
func (v *venv) createFor(ctx context.Context, release Release, r recipe, options Options) (interpreter, error) {
	python, err := obtainPython(ctx, r.pythons, options)
	if err != nil {
		return python, err
	}
	options.progressf("Installing Salt %s on Python %s into %s", release, python.minor, v.dir)
	if err := os.RemoveAll(v.dir); err != nil {
		return python, err
	}
	return python, v.create(ctx, python)
}

//go:embed python/sitecustomize.py
var opensslShim []byte

// installDependencies installs what the source locks, or else the recipe's packages. It says how that differs from what ships.
func (v *venv) installDependencies(ctx context.Context, release Release, from source, python interpreter) (differences []string, err error) {
	r := from.recipe(release)
	if r.bundled != "" && python.minor != r.bundled {
		differences = append(differences, fmt.Sprintf("it runs on Python %s, not on the bundled %s", python.minor, r.bundled))
	}
	if pins := from.lock(python.minor); len(pins) > 0 {
		substitutes, err := v.installLock(ctx, pins)
		return append(differences, substitutes...), err
	}
	differences = append(differences, fmt.Sprintf("its source locks no packages for Python %s, so brine chose their versions", python.minor))
	if err := v.install(ctx, r.packages...); err != nil {
		if python.minor == "2.7" {
			return nil, fmt.Errorf("%w\n(this release needs a C compiler and Python's headers)", err)
		}
		return nil, err
	}
	if release.Major == 2016 {
		differences = append(differences, "two calls that OpenSSL has since dropped do nothing")
		err = os.WriteFile(filepath.Join(v.dir, "lib", "python"+python.minor, "site-packages", "sitecustomize.py"), opensslShim, 0o644)
	}
	return differences, err
}
