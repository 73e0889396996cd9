// Package roots serves the files under file_roots or pillar_roots, by
// environment. No path that a caller gives can leave the roots. A symbolic link
// that the roots' owner placed can, but only while links are followed, as they
// are by default in Salt.
package roots

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/memo"
	"brine/internal/py/pyre"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/salt/saltconf"
)

// anyEnv serves every environment that is not named, and stands for that name in its folders.
const anyEnv = "__env__"

// Env is an environment and its folders, of which the first to hold a file wins.
type Env struct {
	Name string
	Dirs []string
}

// Options say what is served. The zero value of each is Salt's default.
type Options struct {
	Envs []Env
	// ConfineLinks is fileserver_followsymlinks: False. It refuses links that lead out of their root.
	ConfineLinks bool
	// HideLinks is fileserver_ignoresymlinks. It leaves links out of listings.
	HideLinks bool
	// IgnoreGlobs and IgnoreRegexps hide the files that they match.
	IgnoreGlobs   []string
	IgnoreRegexps []*pyre.Regexp
}

// Roots is a set of environments, safe for concurrent use. It sees changes on disk at once.
type Roots struct {
	options Options
	digests *memo.Cache[digestKey, derived]
	texts   *memo.Cache[string, derived]
}

// New serves the given environments.
func New(options Options) *Roots {
	return &Roots{options: options, digests: memo.New[digestKey, derived](cacheBytes), texts: memo.New[string, derived](cacheBytes)}
}

// Files reads file_roots and the file server's options. Mistakes go to config.Err.
func Files(config *saltconf.Config) *Roots {
	options := Options{
		Envs:         readEnvs(config, "file_roots", "/srv/salt", "/srv/spm/salt"),
		ConfineLinks: !config.Bool("fileserver_followsymlinks", true),
		HideLinks:    config.Bool("fileserver_ignoresymlinks", false),
		IgnoreGlobs:  config.Strings("file_ignore_glob"),
	}
	for _, pattern := range config.Strings("file_ignore_regex") {
		if re, err := pyre.Compile(pattern, 0); err != nil {
			config.Failf("file_ignore_regex", "%w", err)
		} else {
			options.IgnoreRegexps = append(options.IgnoreRegexps, re)
		}
	}
	return New(options)
}

// Pillars reads pillar_roots. Mistakes go to config.Err.
func Pillars(config *saltconf.Config) *Roots {
	return New(Options{Envs: readEnvs(config, "pillar_roots", "/srv/pillar", "/srv/spm/pillar")})
}

func readEnvs(config *saltconf.Config, option string, fallback ...string) []Env {
	configured := config.Map(option)
	if configured == nil {
		return []Env{{Name: "base", Dirs: fallback}}
	}
	var envs []Env
	for name, listed := range configured.Named() {
		dirs, isList := listed.([]any)
		if !isList && listed != nil {
			dirs = []any{listed}
		}
		env := Env{Name: name}
		for _, dir := range dirs {
			found, err := expandDir(dir)
			if err != nil {
				config.Failf(option, "environment %s: %w", name, err)
			}
			env.Dirs = append(env.Dirs, found...)
		}
		envs = append(envs, env)
	}
	return envs
}

func expandDir(dir any) ([]string, error) {
	pattern, ok := dir.(string)
	if !ok || pattern == "" {
		return nil, fmt.Errorf("expected the path of a folder, found %s", value.Repr(dir))
	}
	dirs := []string{pattern}
	if match.IsGlob(pattern) {
		dirs = match.Paths(pattern)
	}
	// Only now, since the working folder's name is no part of the pattern.
	for i := range dirs {
		var err error
		if dirs[i], err = filepath.Abs(dirs[i]); err != nil {
			return nil, err
		}
	}
	return dirs, nil
}

// Envs returns the names of the environments as configured, "__env__" included.
func (r *Roots) Envs() []string {
	names := make([]string, len(r.options.Envs))
	for i, env := range r.options.Envs {
		names[i] = env.Name
	}
	return names
}

// Dirs returns the folders of an environment, or nil if there is no such environment.
func (r *Roots) Dirs(env string) []string {
	var dirs []string
	for _, known := range r.options.Envs {
		switch {
		case known.Name == env:
			return slices.Clone(known.Dirs)
		case known.Name == anyEnv && filepath.IsLocal(env) && env != "." && !strings.Contains(env, "/"):
			for _, dir := range known.Dirs {
				dirs = append(dirs, strings.ReplaceAll(dir, anyEnv, env))
			}
		}
	}
	return dirs
}

// Find looks for a regular file by its path within an environment.
func (r *Roots) Find(env, path string) (File, bool) {
	if !filepath.IsLocal(path) {
		return File{}, false
	}
	rel := filepath.Clean(path)
	for _, dir := range r.Dirs(env) {
		full := filepath.Join(dir, rel)
		info, err := os.Stat(full)
		if err != nil || !info.Mode().IsRegular() || r.ignored(full) {
			continue
		}
		file := File{Path: full, Rel: rel, Info: info}
		if r.options.ConfineLinks {
			var inside bool
			if file.resolved, inside = resolveWithin(dir, full); !inside {
				continue
			}
			file.root = dir
		}
		return file, true
	}
	return File{}, false
}

// ReadFile finds a file and reads it, if it holds at most limit bytes. The error for a missing one matches fs.ErrNotExist.
func (r *Roots) ReadFile(env, path string, limit int) ([]byte, error) {
	file, ok := r.Find(env, path)
	if !ok {
		return nil, fmt.Errorf("%s in environment %s: %w", path, env, fs.ErrNotExist)
	}
	return file.ReadAll(limit)
}

// resolveWithin follows every link in path, and gives the result relative to root if it lies there.
func resolveWithin(root, path string) (string, bool) {
	realRoot, rootErr := filepath.EvalSymlinks(root)
	realPath, pathErr := filepath.EvalSymlinks(path)
	if rootErr != nil || pathErr != nil {
		return "", false
	}
	rel, err := filepath.Rel(realRoot, realPath)
	return rel, err == nil && filepath.IsLocal(rel)
}

func (r *Roots) ignored(path string) bool {
	return slices.ContainsFunc(r.options.IgnoreGlobs, func(glob string) bool { return match.Glob(glob, path) }) ||
		slices.ContainsFunc(r.options.IgnoreRegexps, func(re *pyre.Regexp) bool {
			found, err := re.Matches(path)
			return found || err != nil
		})
}
