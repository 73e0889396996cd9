package saltconf

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
)

// maxFiles bounds the files read for one configuration.
const maxFiles = 10_000

// Load reads dir/master or dir/minion, then its default_include (master.d/*.conf
// or minion.d/*.conf), then its include. As in Salt the main file may be absent.
// The folder may not: that error matches fs.ErrNotExist.
func Load(dir string, role Role) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("configuration folder: %w", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; give the folder that holds the file named %q", dir, role)
	}
	return load(filepath.Join(dir, string(role)), role)
}

// LoadPath is Load for a folder, or for a main file of any name. Unlike Load, it needs some file to be there.
func LoadPath(path string, role Role) (*Config, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	main := path
	if info.IsDir() {
		main = filepath.Join(path, string(role))
	}
	c, err := load(main, role)
	if err == nil && len(c.files) == 0 {
		return nil, fmt.Errorf("the folder %s has neither a file named %s nor any %[2]s.d/*.conf", path, role)
	}
	return c, err
}

func load(path string, role Role) (c *Config, err error) {
	c = FromMap(role, "", nil)
	if c.dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, err
	}
	files := loader{sources: c.sources}
	if c.options, err = files.read(path); errors.Is(err, fs.ErrNotExist) {
		c.options = value.NewMap()
		c.absent = append(c.absent, path)
	} else if err != nil {
		return nil, err
	}
	var usual []string
	if !c.options.Has("default_include") { // Set to nothing, it includes nothing.
		usual = []string{string(role) + ".d/*.conf"}
	}
	for _, patterns := range [][]string{c.Strings("default_include", usual...), c.Strings("include")} {
		included, err := files.include(patterns, []string{path})
		if err != nil {
			return nil, err
		}
		c.options.Update(included)
	}
	if err := c.Err(); err != nil {
		return nil, err
	}
	c.files, c.absent = files.done, append(c.absent, files.absent...)
	return c, nil
}

// LoadWith is Load, or no files if dir is "", under options given as anything that encoding/json can write.
func LoadWith(dir string, role Role, options map[string]any) (c *Config, err error) {
	if dir == "" {
		c = FromMap(role, "", nil)
	} else if c, err = Load(dir, role); err != nil {
		return nil, err
	}
	text, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	parsed, err := value.ParseJSON(text)
	given, _ := parsed.(*value.Map)
	for name, v := range given.Named() {
		c.Set(name, v, "")
	}
	return c, err
}

type loader struct {
	sources      map[string]string
	done, absent []string
}

func (l *loader) read(path string) (*value.Map, error) {
	if len(l.done) >= maxFiles {
		return nil, fmt.Errorf("%s: more than %d files are included", path, maxFiles)
	}
	document, err := saltyaml.LoadFile(path)
	if err != nil {
		return nil, err
	}
	if l.done = append(l.done, path); !value.Truthy(document) {
		return value.NewMap(), nil
	}
	options, ok := document.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("%s: expected lines of the form 'option: value', found %s", path, describe(document))
	}
	for name := range options.Named() {
		l.sources[name] = path
	}
	return options, nil
}

// include merges the files that patterns name. They merge deeply with each
// other, lists too, yet replace whole options of the file that includes them,
// which is the last of chain.
func (l *loader) include(patterns, chain []string) (*value.Map, error) {
	parent := chain[len(chain)-1]
	paths, err := l.expand(patterns, filepath.Dir(parent))
	if err != nil {
		return nil, fmt.Errorf("%s: option include: %w", parent, err)
	}
	merged := value.NewMap()
	for _, path := range paths {
		if slices.Contains(chain, path) {
			return nil, fmt.Errorf("%s: option include: %s ends up including itself", parent, path)
		}
		options, err := l.read(path)
		if err != nil {
			return nil, err
		}
		nested, ok := texts(options.Get("include"))
		if !ok {
			return nil, fmt.Errorf("%s: option include: expected a path or a list of paths", path)
		}
		included, err := l.include(nested, append(slices.Clip(chain), path))
		if err != nil {
			return nil, err
		}
		if schedule := merged.Map("schedule"); schedule != nil {
			schedule.Update(options.Map("schedule"))
		}
		merged.Merge(options.Update(included), true)
	}
	return merged, nil
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

func (l *loader) expand(patterns []string, dir string) ([]string, error) {
	var paths []string
	for _, pattern := range patterns {
		if pattern == "" {
			continue
		}
		written := pattern
		if pattern = strings.ReplaceAll(expandHome(pattern), "[!", "[^"); !filepath.IsAbs(pattern) {
			pattern = filepath.Join(globEscaper.Replace(dir), pattern)
		}
		found, err := filepath.Glob(pattern)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", pattern, err)
		}
		if len(found) == 0 && !strings.ContainsAny(written, "*?[") {
			l.absent = append(l.absent, written)
		}
		// Python sorts whole paths, and Go the names in each folder.
		for _, path := range slices.Sorted(slices.Values(found)) {
			// Python's glob passes over hidden files, such as an editor's locks.
			if !strings.HasPrefix(filepath.Base(path), ".") || strings.HasPrefix(filepath.Base(pattern), ".") {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}
