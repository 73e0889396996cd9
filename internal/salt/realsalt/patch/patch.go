// Package patch makes cheap private copies of an installed Salt, with some files changed.
package patch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/host/proc"
	"brine/internal/salt/realsalt"
)

// Changes name Python files by their paths among the installed packages, such as "salt/master.py".
type Changes struct {
	// Appended is text for the end of files that exist.
	Appended map[string]string
	// Written are whole files, in folders that exist.
	Written map[string]string
}

// Packages returns the site-packages folder of a Python 3 virtualenv, or of a copy of one.
func Packages(dir string) (string, error) {
	sites, err := fs.Glob(os.DirFS(dir), "lib/python3*/site-packages")
	if err != nil || len(sites) != 1 {
		return "", fmt.Errorf("%s is not a virtualenv of Python 3: found %q as its packages", dir, sites)
	}
	return filepath.Join(dir, sites[0]), nil
}

// Copy makes the folder dir, for --salt DIR. All but the changed files is links to the install, which stays as it is.
func Copy(ctx context.Context, install *realsalt.Install, dir string, changes Changes) error {
	site, err := Packages(install.Dir)
	if err != nil {
		return err
	}
	// Python finds its virtualenv from the folder that it was started in, so bin has to be a real one.
	files := map[string]string{filepath.Join(install.Dir, "bin", "activate"): ""}
	// Salt's loader looks for modules beside the real path of syspaths.py.
	appended := map[string]string{"salt/syspaths.py": ""}
	maps.Copy(appended, changes.Appended)
	for name, text := range appended {
		source, err := os.ReadFile(filepath.Join(site, name))
		if err != nil {
			return err
		}
		files[filepath.Join(site, name)] = string(source) + "\n" + text
	}
	for name, text := range changes.Written {
		files[filepath.Join(site, name)] = text
	}
	if err := mirror(install.Dir, dir, files); err != nil {
		return err
	}
	// brine lets a Salt in a folder write no bytecode, so each process would compile these anew.
	compile := []string{install.Python, "-m", "py_compile"}
	for path, text := range files {
		private := filepath.Join(dir, strings.TrimPrefix(path, install.Dir))
		if err := os.WriteFile(private, []byte(text), 0o644); err != nil {
			return err
		}
		if filepath.Ext(path) == ".py" {
			compile = append(compile, private)
		}
	}
	var complaint strings.Builder
	if err := proc.Run(ctx, proc.Spec{Argv: compile, Env: install.Env, Stderr: &complaint}); err != nil {
		return fmt.Errorf("compile the changed files: %w: %s", err, complaint.String())
	}
	return nil
}

// mirror links to all below from, but for the changed files and their bytecode.
func mirror(from, to string, changed map[string]string) error {
	// Through a link to the whole folder, Python would put the changed files' bytecode in the install.
	holdsChange := filepath.Base(from) == "__pycache__"
	for path := range changed {
		bytecode := filepath.Join(filepath.Dir(path), "__pycache__", strings.TrimSuffix(filepath.Base(path), "py"))
		if from == path || strings.HasPrefix(from, bytecode) {
			return nil
		}
		holdsChange = holdsChange || strings.HasPrefix(path, from+string(filepath.Separator))
	}
	if !holdsChange {
		return os.Symlink(from, to)
	}
	entries, err := os.ReadDir(from)
	if err := errors.Join(err, os.Mkdir(to, 0o755)); err != nil {
		return err
	}
	for _, entry := range entries {
		err = errors.Join(err, mirror(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), changed))
	}
	return err
}
