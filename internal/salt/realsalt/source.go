package realsalt

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// A source holds the files of an sdist or a checkout that say how Salt is packaged, by their paths.
type source map[string]string

// buildSettings is in a checkout only. It names the Python that the packages are built with.
const buildSettings = "cicd/shared-gh-workflows-context.yml"

func packagingFiles() []string {
	return []string{buildSettings, "doc/topics/releases/3*.md", "requirements/static/pkg/py3.*/" + runtime.GOOS + ".*"}
}

// maxPackagingFile is far above the longest release notes.
const maxPackagingFile = 4 << 20

func readCheckout(dir string) (source, error) {
	files, tree := source{}, os.DirFS(dir)
	for _, pattern := range packagingFiles() {
		names, _ := fs.Glob(tree, pattern)
		for _, name := range names {
			text, err := fs.ReadFile(tree, name)
			if err != nil {
				return nil, err
			}
			files[name] = string(text)
		}
	}
	return files, nil
}

func readSdist(archive string) (source, error) {
	file, err := os.Open(archive)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", archive, err)
	}
	files, entries := source{}, tar.NewReader(unzipped)
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", archive, err)
		}
		_, name, _ := strings.Cut(entry.Name, "/")
		if slices.ContainsFunc(packagingFiles(), func(pattern string) bool { ok, _ := filepath.Match(pattern, name); return ok }) {
			text, err := io.ReadAll(io.LimitReader(entries, maxPackagingFile))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", archive, err)
			}
			files[name] = string(text)
		}
	}
}

// downloadSdist fetches a release's source into dir. It takes pip, as uv has no command for that.
func (v *venv) downloadSdist(ctx context.Context, release Release, dir string) (string, error) {
	if index := cmp.Or(os.Getenv("PIP_INDEX_URL"), os.Getenv("UV_DEFAULT_INDEX"), os.Getenv("UV_INDEX_URL")); v.uv && index != "" {
		v = v.with("PIP_INDEX_URL=" + index)
	}
	err := v.run(ctx, v.python(), "-m", "pip", "download", "--disable-pip-version-check", "--no-deps", "--no-binary", "salt", "--dest", dir, "salt=="+release.String())
	if err != nil {
		return "", explainMissing(err, release)
	}
	found, err := os.ReadDir(dir)
	if err != nil || len(found) != 1 {
		return "", errors.Join(fmt.Errorf("pip left %d files in %s, not one sdist", len(found), dir), err)
	}
	return filepath.Join(dir, found[0].Name()), nil
}

var (
	settingsPython = regexp.MustCompile(`(?m)^python_version: *["']?(3\.\d+)`)
	// The notes word it in several ways, as in "the onedir's Python from 3.10.20 to 3.11.15 on the 3006.x branch".
	announcedPython = regexp.MustCompile(`(?i)(?:bundled|packaged|onedir)(?:'s)? python(?: version)?(?: from)?(?: 3[.\d]+)? to (3\.\d+)[.\d]*(?: (?:on|in|for) (?:the )?(\d{4})\.x)?`)
)

// bundledPython returns the minor version of Python that the source says it ships with, or "".
func (s source) bundledPython(release Release) string {
	if found := settingsPython.FindStringSubmatch(s[buildSettings]); found != nil {
		return found[1]
	}
	// The notes of a series' first release are left out: they also list changes that were undone before it.
	for ; release.Patch > 0; release.Patch-- {
		for _, found := range announcedPython.FindAllStringSubmatch(s["doc/topics/releases/"+release.String()+".md"], -1) {
			// Notes are merged forward from older series, which have Pythons of their own.
			ours := found[2] == release.series() || found[2] == "" && !olderPython(found[1], recipeFor(release).bundled)
			if ours && len(s.lock(found[1])) > 0 {
				return found[1]
			}
		}
	}
	return ""
}

func olderPython(minor, than string) bool {
	return len(minor) < len(than) || len(minor) == len(than) && minor < than
}

// recipe returns the release's recipe, with the Python that the source names put first.
func (s source) recipe(release Release) recipe {
	r := recipeFor(release)
	if bundled := s.bundledPython(release); bundled != "" {
		r.bundled = bundled
		r.pythons = append([]string{bundled}, slices.DeleteFunc(r.pythons, func(minor string) bool { return minor == bundled })...)
	}
	return r
}

// lock returns the packages that the source locks for this system and a minor version of Python.
func (s source) lock(minor string) []pin {
	// Where a release has both, the .txt file is a leftover.
	for _, ending := range []string{".lock", ".txt"} {
		if pins := parseLock(s["requirements/static/pkg/py"+minor+"/"+runtime.GOOS+ending]); len(pins) > 0 {
			return pins
		}
	}
	return nil
}
