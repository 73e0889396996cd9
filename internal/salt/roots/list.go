package roots

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/py/value"
)

// maxEntries bounds one listing.
const maxEntries = 1_000_000

// Listing is what an environment holds. The paths are relative to its roots, sorted, and never nil.
type Listing struct {
	Files, Dirs, EmptyDirs []string
	// Links maps each symbolic link that a minion may recreate to its target as written.
	Links *value.Map
}

// List walks an environment for the paths that start with prefix, slashes around
// it aside. As in Salt, folders that cannot be read are passed over.
func (r *Roots) List(env, prefix string) (Listing, error) {
	w := walker{roots: r, prefix: strings.Trim(prefix, "/")}
	w.Listing = Listing{Files: []string{}, Dirs: []string{}, EmptyDirs: []string{}, Links: value.NewMap()}
	for _, w.root = range r.Dirs(env) {
		if info, err := os.Stat(w.root); err == nil {
			w.walk("", []fs.FileInfo{info})
		}
	}
	if w.seen > maxEntries {
		return Listing{}, fmt.Errorf("environment %s holds more than %d files and folders", env, maxEntries)
	}
	for _, paths := range []*[]string{&w.Files, &w.Dirs, &w.EmptyDirs} {
		slices.Sort(*paths)
		*paths = slices.Compact(*paths)
	}
	return w.Listing, nil
}

type walker struct {
	Listing
	roots        *Roots
	root, prefix string
	seen         int
}

func (w *walker) walk(dir string, ancestors []fs.FileInfo) {
	entries, _ := os.ReadDir(filepath.Join(w.root, dir))
	for _, entry := range entries {
		if w.seen++; w.seen > maxEntries {
			return
		}
		rel := path.Join(dir, entry.Name())
		isLink := entry.Type()&fs.ModeSymlink != 0
		var folder fs.FileInfo
		if isLink || entry.IsDir() {
			if info, err := os.Stat(filepath.Join(w.root, rel)); err == nil && info.IsDir() {
				folder = info
			}
		}
		w.add(rel, folder != nil, isLink)
		if folder != nil && w.enters(rel, isLink) && !slices.ContainsFunc(ancestors, func(above fs.FileInfo) bool { return os.SameFile(above, folder) }) {
			w.walk(rel, append(ancestors, folder))
		}
	}
}

func (w *walker) enters(rel string, isLink bool) bool {
	if isLink && w.roots.options.ConfineLinks {
		return false
	}
	return strings.HasPrefix(rel, w.prefix) || strings.HasPrefix(w.prefix, rel+"/")
}

func (w *walker) add(rel string, isDir, isLink bool) {
	if !strings.HasPrefix(rel, w.prefix) || isLink && w.roots.options.HideLinks || w.roots.ignored(rel) {
		return
	}
	full := filepath.Join(w.root, rel)
	if isDir {
		w.Dirs = append(w.Dirs, rel)
		if entries, err := os.ReadDir(full); err == nil && len(entries) == 0 {
			w.EmptyDirs = append(w.EmptyDirs, rel)
		}
	} else {
		w.Files = append(w.Files, rel)
	}
	if !isLink {
		return
	}
	if target, err := os.Readlink(full); err == nil && (w.roots.options.ConfineLinks || w.staysInside(full, target)) {
		w.Links.Set(rel, target)
	}
}

// staysInside judges a link as Salt does, which resolves a leading ".." from the link itself, not from its folder.
func (w *walker) staysInside(link, target string) bool {
	switch {
	case strings.HasPrefix(target, ".."):
		target = filepath.Join(link, target)
	case !filepath.IsAbs(target):
		target = filepath.Join(filepath.Dir(link), target)
	}
	if _, err := os.Stat(target); err != nil {
		return strings.HasPrefix(target, w.root+"/")
	}
	_, inside := resolveWithin(w.root, target)
	return inside
}
