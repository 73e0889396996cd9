package state

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/shlex"
	"brine/internal/py/value"
	"brine/minion/internal/hostfs"
)

const managedSignature = "source=None, user=None, group=None, mode=None, template=None, context=None, defaults=None, " +
	"makedirs=False, dir_mode=None, replace=True, create=True, show_changes=True, contents=None, contents_pillar=None, " +
	"contents_grains=None, contents_newline=True, contents_delimiter=':', allow_empty=True, check_cmd=None, " +
	"!backup='', !keep_source=True, !follow_symlinks=True, !skip_verify=False, !source_hash=''"

// hiddenDiff stands in for a diff under show_changes: False.
const hiddenDiff = "<show_changes=False>"

// managedFile is a file.managed state on its way.
type managedFile struct {
	call
	perms    hostfs.Perms
	keepMode bool
	// content is nil for a file that need only exist.
	content hostfs.Content
}

func fileManaged(c call) (outcome, error) {
	f, err := newManagedFile(c)
	switch {
	case err != nil:
		return outcome{}, err
	case !c.Bool("create") && !hostfs.IsFile(c.name):
		return unchanged("File %s is not present and is not set for creation", c.name), nil
	case hostfs.IsDir(c.name):
		return refused("Specified target %s is a directory", c.name), nil
	case hostfs.Exists(c.name) && (!c.Bool("replace") || f.content == nil && !c.Bool("source")):
		return f.permsOnly()
	}
	result, err := f.converge()
	if err != nil && (!c.Test || pycall.KindOf(err) != pycall.Failed) {
		err = pycall.Failf("Unable to manage file: %s", hostfs.Describe(err))
	}
	return result, err
}

func newManagedFile(c call) (f managedFile, err error) {
	f = managedFile{call: c, keepMode: strings.EqualFold(c.Text("mode"), "keep")}
	inline := c.Pick("contents", "contents_pillar", "contents_grains").Len()
	switch {
	case c.Bool("source") && inline > 0:
		return f, pycall.Failf("'source' cannot be used in combination with 'contents', 'contents_pillar', or 'contents_grains'")
	case f.keepMode && inline > 0:
		return f, pycall.Failf("Mode preservation cannot be used in combination with 'contents', 'contents_pillar', or 'contents_grains'")
	case inline > 1:
		return f, pycall.Failf("Only one of 'contents', 'contents_pillar', and 'contents_grains' is permitted")
	case inline == 1:
		if f.content, err = c.inlineContent(); err != nil {
			return f, err
		}
	}
	if _, err := c.templateVariables(); err != nil {
		return f, err
	}
	if f.keepMode {
		c.Args = c.With("mode", nil)
	}
	f.perms, err = c.perms(c.Get("mode"))
	return f, err
}

func (f managedFile) permsOnly() (outcome, error) {
	before, _ := hostfs.Stat(f.name, true)
	changes, err := f.enforce(f.name, f.perms, true)
	switch {
	case f.Test && changes.Has("mode"):
		return predicted(changes, "File %s will be updated with permissions %s from its current state of %s", f.name, f.perms.Mode, before.Perm()), err
	case f.Test && changes.Len() > 0:
		return predicted(changes, "File %s not updated", f.name), err
	case f.Test:
		return unchanged("File %s not updated", f.name), err
	case changes.Len() > 0:
		return changed(changes, ""), err
	}
	return unchanged("File %s exists with proper permissions. No changes made.", f.name), err
}

func (f managedFile) converge() (outcome, error) {
	if f.Bool("source") {
		if err := f.fetch(); err != nil {
			return outcome{}, err
		}
	}
	path := hostfs.Resolve(f.name)
	if !hostfs.Exists(path) {
		return f.create(path)
	}
	if !hostfs.IsFile(path) {
		return refused("Specified target %s is not a regular file", f.name), nil
	}
	return f.update(path)
}

func (f managedFile) prediction(changes *value.Map) outcome {
	if changes.Len() == 0 {
		return unchanged("The file %s is in the correct state", f.name)
	}
	return predicted(changes, "The file %s is set to be changed\nNote: No changes made, actual changes may\nbe different due to other states.", f.name)
}

func (f managedFile) update(path string) (outcome, error) {
	changes, err := f.contentChanges(path)
	if err != nil {
		return outcome{}, err
	}
	if changes.Len() > 0 && !f.Test {
		if rejection, rejected := f.vet(); rejected {
			return rejection, nil
		}
		if err := hostfs.Replace(path, f.content, 0o600); err != nil {
			return outcome{}, err
		}
	}
	permChanges, err := f.enforce(path, f.perms, true)
	switch changes.Update(permChanges); {
	case f.Test:
		return f.prediction(changes), err
	case changes.Len() == 0:
		return unchanged("File %s is in the correct state", f.name), err
	}
	return changed(changes, "File %s updated", f.name), err
}

func (f managedFile) contentChanges(path string) (*value.Map, error) {
	if same, err := hostfs.Same(hostfs.File(path), f.content); same || err != nil {
		return value.NewMap(), err
	}
	if !f.Bool("show_changes") {
		return value.NewMap("diff", hiddenDiff), nil
	}
	diff, err := hostfs.Diff(hostfs.File(path), f.content)
	return value.NewMap("diff", diff), err
}

func (f managedFile) create(path string) (outcome, error) {
	if f.Test {
		return f.prediction(value.NewMap("newfile", f.name)), nil
	}
	result := changed(value.NewMap("diff", "New file"), "File %s updated", f.name)
	if f.content == nil {
		f.content, result = hostfs.Text(""), changed(value.NewMap("new", "file "+f.name+" created"), "Empty file")
	}
	if rejection, rejected := f.vet(); rejected {
		return rejection, nil
	}
	if parent := filepath.Dir(path); !hostfs.IsDir(parent) {
		if !f.Bool("makedirs") {
			return refused("Parent directory not present"), nil
		}
		if err := f.makeParents(parent); err != nil {
			return outcome{}, err
		}
	}
	// A file that is to have a mode is private until it gets it.
	var initial fs.FileMode = 0o600
	if f.perms.Mode == "" {
		initial = 0o666
	}
	if err := hostfs.Replace(path, f.content, initial); err != nil {
		return outcome{}, err
	}
	permChanges, err := f.perms.Apply(path, true)
	result.changes.Update(permChanges)
	if info, _ := hostfs.Stat(path, true); f.Bool("source") && info.Perm() != "0600" {
		// Salt starts every fetched file at 0600, and so reports even the default mode.
		result.changes.Set("mode", string(info.Perm()))
	}
	return result, err
}

func (f managedFile) makeParents(dir string) (err error) {
	perms := f.perms
	if perms.Mode, err = hostfs.ParseMode(f.Get("dir_mode")); err != nil {
		return err
	}
	if perms.Mode == "" {
		perms.Mode = f.perms.Mode.Searchable()
	}
	return perms.MkdirAll(dir)
}

// vet runs check_cmd on a copy of the new content.
func (f managedFile) vet() (rejection outcome, rejected bool) {
	if !f.Bool("check_cmd") {
		return rejection, false
	}
	dir, err := os.MkdirTemp("", "brine-check-")
	if err != nil {
		return failed(err), true
	}
	defer os.RemoveAll(dir)
	draft := filepath.Join(dir, filepath.Base(f.name))
	if err := hostfs.Replace(draft, f.content, 0o600); err != nil {
		return failed(err), true
	}
	result, retcode, err := f.Minion.Call("cmd.run_all", []any{f.Text("check_cmd") + " " + shlex.Quote(draft)}, nil)
	if err != nil {
		return failed(err), true
	}
	comment := "check_cmd execution failed"
	ended, _ := result.(*value.Map)
	for _, stream := range []string{"stdout", "stderr"} {
		if ended.Bool(stream) {
			comment += "\n" + ended.Text(stream)
		}
	}
	return outcome{verdict: failure, comment: comment, skipWatch: true}, retcode != 0
}
