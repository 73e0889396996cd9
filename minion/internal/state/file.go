package state

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/hostfs"
)

func fileFunctions() map[string]function {
	return map[string]function{
		"file.absent":    {run: onPath(fileAbsent)},
		"file.append":    {signature: appendSignature, run: onPath(fileAppend)},
		"file.directory": {signature: directorySignature, run: onPath(fileDirectory)},
		"file.exists":    {run: onPath(fileExists)},
		"file.managed":   {signature: managedSignature, run: onPath(fileManaged)},
		"file.missing":   {run: onPath(fileMissing)},
		"file.recurse":   {signature: recurseSignature, run: onPath(fileRecurse)},
		"file.symlink":   {signature: symlinkSignature, run: onPath(fileSymlink)},
	}
}

// onPath runs do only if the state's name is an absolute path.
func onPath(do action) action {
	return func(c call) (outcome, error) {
		if c.name = hostfs.ExpandHome(c.name); !filepath.IsAbs(c.name) {
			return refused("Specified file %s is not an absolute path", c.name), nil
		}
		return do(c)
	}
}

// perms reads user, group and a mode. Under test=True the owners need not exist
// yet, since an earlier state may be going to add them.
func (c call) perms(stated any) (hostfs.Perms, error) {
	mode, err := hostfs.ParseMode(stated)
	perms := hostfs.Perms{User: c.Get("user"), Group: c.Get("group"), Mode: mode}
	var problem strings.Builder
	if _, known := hostfs.UID(perms.User); c.Given("user") && !known {
		problem.WriteString("User " + c.Text("user") + " is not available ")
	}
	if _, known := hostfs.GID(perms.Group); c.Given("group") && !known {
		problem.WriteString("Group " + c.Text("group") + " is not available")
	}
	if problem.Len() > 0 && !c.Test {
		return perms, pycall.Failf("%s", problem.String())
	}
	return perms, err
}

// enforce gives path the permissions perms, or under test=True only finds what differs.
func (c call) enforce(path string, perms hostfs.Perms, followLink bool) (*value.Map, error) {
	if !c.Test {
		return perms.Apply(path, followLink)
	}
	info, err := hostfs.Stat(path, followLink)
	return perms.Differences(info), err
}

// templateVariables lays context over defaults.
func (c call) templateVariables() (*value.Map, error) {
	context, err := c.Map("context")
	if err != nil {
		return nil, pycall.Failf("Context must be formed as a dict")
	}
	defaults, err := c.Map("defaults")
	if err != nil {
		return nil, pycall.Failf("Defaults must be formed as a dict")
	}
	return defaults.Copy().Update(context), nil
}

func fileAbsent(c call) (outcome, error) {
	// A slash at the end would lead through a link, to the folder behind it.
	path := filepath.Clean(c.name)
	info, err := os.Lstat(path)
	switch {
	case path == "/":
		return refused(`Refusing to make "/" absent`), nil
	case os.IsNotExist(err) || errors.Is(err, syscall.ENOTDIR):
		return unchanged("File %s is not present", c.name), nil
	case err != nil:
		return outcome{}, err
	}
	kind, changes := "File", value.NewMap("removed", c.name)
	if info.IsDir() {
		kind = "Directory"
	}
	if c.Test {
		return predicted(changes, "%s %s is set for removal", kind, c.name), nil
	}
	if err := os.RemoveAll(path); err != nil {
		return refused("Could not remove '%s': %s", c.name, hostfs.Describe(err)), nil
	}
	return changed(changes, "Removed %s %s", strings.ToLower(kind), c.name), nil
}

func fileExists(c call) (outcome, error) {
	if !hostfs.Exists(c.name) {
		return refused("Specified path %s does not exist", c.name), nil
	}
	return unchanged("Path %s exists", c.name), nil
}

func fileMissing(c call) (outcome, error) {
	if hostfs.Exists(c.name) {
		return refused("Specified path %s exists", c.name), nil
	}
	return unchanged("Path %s is missing", c.name), nil
}
