package state

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/hostfs"
)

const directorySignature = "user=None, group=None, mode=None, dir_mode=None, file_mode=None, recurse=None, " +
	"makedirs=False, clean=False, exclude_pat=None, force=False, !follow_symlinks=False, !allow_symlink=True"

// fix is a path that lacks some of perms.
type fix struct {
	path        string
	perms       hostfs.Perms
	differences *value.Map
}

// directoryPlan is what a file.directory state has to do.
type directoryPlan struct {
	perms  hostfs.Perms
	fixes  []fix
	strays []string
	// changes describes the plan, by path.
	changes *value.Map
}

func fileDirectory(c call) (outcome, error) {
	c.name = filepath.Clean(c.name)
	perms, err := c.perms(c.firstGiven("dir_mode", "mode"))
	if err != nil {
		return outcome{}, err
	}
	forced, err := c.clearWay()
	if err != nil {
		return outcome{}, err
	}
	plan, err := c.planDirectory(perms)
	if err != nil {
		return outcome{}, err
	}
	changes := forced.Update(plan.changes)
	switch {
	case plan.changes.Len() == 0:
		return changed(changes, "The directory %s is in the correct state", c.name), nil
	case c.Test:
		return predicted(changes, "The following files will be changed:\n%s", plan.describe()), nil
	case hostfs.IsDir(c.name):
		return c.carryOut(plan, changes)
	case !hostfs.IsDir(filepath.Dir(c.name)) && !c.Bool("makedirs"):
		return outcome{changes: changes}, pycall.Failf("No directory to create %s in", c.name)
	}
	return changed(changes, ""), perms.MkdirAll(c.name)
}

func (c call) firstGiven(names ...string) any {
	for _, name := range names {
		if c.Given(name) {
			return c.Get(name)
		}
	}
	return nil
}

// clearWay removes, under force, a file or link that is where the folder should be.
func (c call) clearWay() (*value.Map, error) {
	kind := "File"
	switch {
	case hostfs.IsFile(c.name) && !c.Bool("force"):
		return nil, pycall.Failf("Specified location %s exists and is a file", c.name)
	case hostfs.IsFile(c.name):
	case hostfs.IsLink(c.name) && c.Bool("force"):
		kind = "Symlink"
	default:
		return value.NewMap(), nil
	}
	if c.Test {
		return value.NewMap("forced", kind+" would be forcibly replaced"), nil
	}
	return value.NewMap("forced", kind+" was forcibly replaced"), os.Remove(c.name)
}

func (c call) planDirectory(perms hostfs.Perms) (directoryPlan, error) {
	plan := directoryPlan{perms: perms, changes: value.NewMap()}
	if !hostfs.IsDir(c.name) {
		plan.changes.Set(c.name, value.NewMap("directory", "new"))
		_, _, err := c.recursedPerms(perms)
		return plan, err
	}
	if c.Bool("recurse") {
		if err := c.planRecursion(&plan); err != nil {
			return plan, err
		}
	}
	plan.consider(c.name, perms)
	if !c.Bool("clean") {
		return plan, nil
	}
	var err error
	plan.strays, err = c.strays(nil)
	for _, path := range plan.strays {
		plan.changes.Set(path, value.NewMap("removed", "Removed due to clean"))
	}
	return plan, err
}

func (p *directoryPlan) consider(path string, perms hostfs.Perms) {
	info, err := hostfs.Stat(path, false)
	if differences := perms.Differences(info); err == nil && differences.Len() > 0 {
		p.fixes = append(p.fixes, fix{path, perms, differences})
		p.changes.Set(path, differences)
	}
}

// recursedPerms returns what the recurse argument passes down to files and to folders.
func (c call) recursedPerms(perms hostfs.Perms) (files, dirs hostfs.Perms, err error) {
	fileMode, err := hostfs.ParseMode(c.Get("file_mode"))
	kinds := c.Texts("recurse")
	for _, kind := range kinds {
		switch kind {
		case "user":
			files.User, dirs.User = perms.User, perms.User
		case "group":
			files.Group, dirs.Group = perms.Group, perms.Group
		case "mode":
			files.Mode, dirs.Mode = cmp.Or(fileMode, perms.Mode), perms.Mode
		case "ignore_files", "ignore_dirs":
		default:
			if c.Bool("recurse") {
				return files, dirs, pycall.Invalidf("'recurse' takes a list of user, group, mode, ignore_files and ignore_dirs, not '%s'", kind)
			}
		}
	}
	if slices.Contains(kinds, "ignore_files") {
		files = hostfs.Perms{}
	}
	if slices.Contains(kinds, "ignore_dirs") {
		dirs = hostfs.Perms{}
	}
	return files, dirs, err
}

func (c call) planRecursion(plan *directoryPlan) error {
	files, dirs, err := c.recursedPerms(plan.perms)
	if err != nil {
		return err
	}
	return walk(c.name, func(path string, entry fs.DirEntry) {
		if entry.IsDir() {
			plan.consider(path, dirs)
		} else {
			plan.consider(path, files)
		}
	})
}

// walk visits all that is inside dir: each folder's files, then its folders, then
// their contents. It follows no link but dir itself.
func walk(dir string, visit func(path string, entry fs.DirEntry)) error {
	entries, err := os.ReadDir(dir)
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return one(a.IsDir()) - one(b.IsDir()) })
	for _, entry := range entries {
		visit(filepath.Join(dir, entry.Name()), entry)
	}
	for _, entry := range entries {
		if entry.IsDir() && err == nil {
			err = walk(filepath.Join(dir, entry.Name()), visit)
		}
	}
	return err
}

func (p *directoryPlan) describe() string {
	var text strings.Builder
	for _, path := range p.changes.Names() {
		for key, v := range p.changes.Map(path).Named() {
			fmt.Fprintf(&text, "%s: %s - %v\n", path, key, v)
		}
	}
	return text.String()
}

func (c call) carryOut(plan directoryPlan, changes *value.Map) (outcome, error) {
	result := changed(changes, "Directory %s updated", c.name)
	// Salt repeats the last change of each kind at the top level, and starts with the folder itself.
	slices.SortStableFunc(plan.fixes, func(a, b fix) int { return one(b.path == c.name) - one(a.path == c.name) })
	for _, f := range plan.fixes {
		if _, err := f.perms.Apply(f.path, false); err != nil {
			return result, err
		}
		changes.Update(f.differences)
	}
	removed, err := removeAll(plan.strays)
	if len(removed) > 0 {
		result = changed(changes.Set("removed", removed), "Files cleaned from directory %s", c.name)
	}
	return result, err
}
