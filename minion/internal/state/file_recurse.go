package state

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/filecache"
	"brine/minion/internal/hostfs"
)

const recurseSignature = "source, user=None, group=None, dir_mode=None, file_mode=None, template=None, context=None, " +
	"defaults=None, replace=True, clean=False, include_empty=False, include_pat=None, exclude_pat=None, maxdepth=None, " +
	"show_changes=True, makedirs=True, !keep_symlinks=False, !keep_source=True, !backup=''"

// sourceTree is the part of a folder on the file server that a state copies. Its names are relative.
type sourceTree struct {
	root        filecache.Source
	dirs, files []string
}

func (t sourceTree) paths(under string) []string {
	paths := slices.Concat(t.dirs, t.files)
	for i, name := range paths {
		paths[i] = filepath.Join(under, name)
	}
	return paths
}

func (c call) listTree() (tree sourceTree, err error) {
	if tree.root, err = c.firstFolder(); err != nil {
		return tree, err
	}
	if tree.files, err = c.admitted(c.Files.List, tree.root); err != nil {
		return tree, err
	}
	if c.Bool("include_empty") {
		tree.dirs, err = c.admitted(c.Files.Dirs, tree.root)
	}
	for _, name := range tree.files {
		tree.dirs = append(tree.dirs, filepath.Dir(name))
	}
	slices.Sort(tree.dirs)
	tree.dirs = slices.Compact(tree.dirs)
	return tree, err
}

func (c call) firstFolder() (filecache.Source, error) {
	for _, url := range c.Texts("source") {
		url = strings.TrimRight(url, "/")
		source, err := filecache.Parse(url, c.saltenv)
		if err != nil || source.Local {
			return source, pycall.Failf("Recurse failed: Invalid source '%s' (must be a salt:// URI)", url)
		}
		source.Path = strings.TrimRight(source.Path, "/")
		dirs, err := c.Files.Dirs(c.ctx, source.Saltenv, "")
		if err != nil || slices.Contains(dirs, source.Path) {
			return source, err
		}
	}
	return filecache.Source{}, pycall.Failf("Recurse failed: none of the specified sources were found")
}

func (c call) admitted(list filecache.Lister, root filecache.Source) ([]string, error) {
	filter, err := filecache.NewFilter(c.Texts("include_pat"), c.Texts("exclude_pat"))
	if err != nil {
		return nil, err
	}
	depth, err := c.Int("maxdepth")
	if err != nil && c.Given("maxdepth") {
		return nil, err
	}
	names, err := filecache.Below(c.ctx, list, root)
	return slices.DeleteFunc(names, func(name string) bool {
		return !filter.Admits(name) || c.Given("maxdepth") && int64(strings.Count(name, "/")) > depth
	}), err
}

// recursion sums up the states that file.recurse runs for each path.
type recursion struct {
	call
	total    outcome
	comments []string
}

func fileRecurse(c call) (outcome, error) {
	stated := c.name
	c.name = filepath.Clean(c.name)
	perms, err := c.perms(c.Get("dir_mode"))
	if err != nil {
		return outcome{}, err
	}
	tree, err := c.listTree()
	if err != nil {
		return outcome{}, err
	}
	if hostfs.Exists(c.name) && !hostfs.IsDir(c.name) {
		return refused("The path %s exists and is not a directory", stated), nil
	}
	if !c.Test {
		if err := perms.MkdirAll(c.name); err != nil {
			return outcome{}, err
		}
	}
	r := recursion{call: c, total: changed(value.NewMap(), "Recursively updated %s", stated)}
	if err := r.copy(tree); err != nil {
		return r.total, err
	}
	if len(r.comments) > 0 {
		r.total.comment = strings.TrimSpace(strings.Join(r.comments, "\n\n"))
	} else if r.total.changes.Len() == 0 {
		return unchanged("The directory %s is in the correct state", stated), nil
	}
	return r.total, nil
}

func (r *recursion) copy(tree sourceTree) error {
	for _, name := range tree.dirs {
		r.apply(name, fileDirectory, directorySignature, r.Pick("user", "group", "dir_mode"))
	}
	for _, name := range tree.files {
		options := r.Pick("user", "group", "template", "context", "defaults", "replace", "show_changes", "dir_mode")
		r.apply(name, fileManaged, managedSignature, options.Set("source", tree.root.Join(name).URL()).Set("mode", r.Get("file_mode")))
	}
	if !r.Bool("clean") || r.ctx.Err() != nil {
		return r.ctx.Err()
	}
	strays, err := r.strays(tree.paths(r.name))
	if err != nil || len(strays) == 0 {
		return err
	}
	if r.Test {
		r.add("removed", predicted(nil, "%s", strings.Join(strays, "\n")))
		return nil
	}
	removed, err := removeAll(strays)
	r.total.changes.Set("removed", removed)
	return err
}

func (r *recursion) apply(name string, do action, signature pycall.Signature, options *value.Map) {
	part := r.call
	part.name = filepath.Join(r.name, name)
	var result outcome
	var err error
	if inTheWay := hostfs.Exists(part.name) && hostfs.IsDir(part.name) == options.Has("source"); inTheWay && r.Bool("clean") && r.Bool("replace") {
		if r.Test {
			r.add(part.name, predicted(nil, "Replacing %s", part.name))
			return
		}
		err = os.RemoveAll(part.name)
	}
	if err == nil {
		part.Args, err = signature.Bind("file.recurse", nil, options.Set("makedirs", true))
	}
	if err == nil {
		result, err = do(part)
	}
	if err != nil {
		result = failed(err)
	}
	r.add(part.name, result)
}

func (r *recursion) add(path string, result outcome) {
	if result.verdict == failure || r.total.verdict == success {
		r.total.verdict = result.verdict
	}
	if result.verdict != success {
		r.comments = append(r.comments, "#### "+path+" ####\n"+result.comment)
	}
	if result.changes.Len() > 0 {
		r.total.changes.Set(path, result.changes)
	}
}
