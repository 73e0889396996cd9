package realsalt

import (
	"context"
	_ "embed" // for the script that describes an install
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/exit"
)

//go:embed python/layout.py
var layoutScript string

// Layout is where an install has its code.
type Layout struct {
	// Folders hold the interpreter and all that it can import.
	Folders []string
	// Pins has NAME==VERSION for each package.
	Pins []string
}

// AskLayout asks the install's own Python.
func (i *Install) AskLayout(ctx context.Context) (layout Layout, err error) {
	if err := i.ask(ctx, &layout, layoutScript); err != nil {
		return layout, fmt.Errorf("asking the Python of Salt %s for its folders: %w", i.Versions.Salt, err)
	}
	layout.Folders = append(layout.Folders, i.Dir, i.scripts)
	return layout, nil
}

// addPackages installs into a cached folder of their own, so that the install stays as it ships for other runs.
func (i *Install) addPackages(ctx context.Context, options Options) error {
	if bad := slices.IndexFunc(options.Packages, func(p string) bool { return p == "" || p[0] == '-' }); bad >= 0 {
		return exit.Badf("--python-package takes a requirement such as GitPython or pygit2==1.15.1, not %q", options.Packages[bad])
	}
	layout, err := i.AskLayout(ctx)
	if err != nil {
		return err
	}
	extra, err := cachedVenv("packages", digest(slices.Concat([]string{i.Python}, layout.Pins, options.Packages)...))
	if err != nil {
		return err
	}
	extra.needed = "packages"
	names, folder := strings.Join(options.Packages, ", "), filepath.Join(extra.dir, "packages")
	_, err = extra.ensure(ctx, func(ctx context.Context) ([]byte, error) {
		options.progressf("Installing %s for Salt %s", names, i.Versions.Salt)
		// What they depend on comes first on the path, so it must be the version that Salt has.
		if err := WriteTree(extra.dir, map[string]string{"pins": strings.Join(layout.Pins, "\n")}); err != nil {
			return nil, err
		}
		pip := []string{i.Python, "-m", "pip", "install", "--disable-pip-version-check", "--target", folder, "--constraint", filepath.Join(extra.dir, "pins")}
		return nil, extra.run(ctx, append(pip, options.Packages...)...)
	})
	if err != nil {
		return fmt.Errorf("install %s: %w", names, err)
	}
	i.Env = slices.Clone(i.Env)
	for n, entry := range i.Env {
		if paths, found := strings.CutPrefix(entry, "PYTHONPATH="); found {
			i.Env[n] = "PYTHONPATH=" + strings.Join(append(filepath.SplitList(paths), folder), string(os.PathListSeparator))
		}
	}
	i.Differences = append(i.Differences, "it also has "+names)
	return nil
}
