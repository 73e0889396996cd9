package state

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/hostfs"
)

const symlinkSignature = "target, force=False, makedirs=False, user=None, group=None, mode=None"

func fileSymlink(c call) (outcome, error) {
	perms, err := c.linkPerms()
	if err != nil {
		return outcome{}, err
	}
	parent, target := filepath.Dir(c.name), c.Text("target")
	absent := "Directory " + parent + " for symlink is not present"
	if c.Test {
		result := c.predictLink(perms)
		if c.Bool("makedirs") {
			absent = parent + " will be created"
		}
		if !hostfs.IsDir(parent) {
			result.comment += "\n" + absent
		}
		return result, nil
	}
	if !hostfs.IsDir(parent) && !c.Bool("makedirs") {
		return refused("%s", absent), nil
	}
	if err := perms.MkdirAll(parent); err != nil {
		return outcome{}, err
	}
	if held, err := os.Readlink(c.name); err != nil || filepath.Clean(held) != filepath.Clean(target) {
		return c.makeLink(perms)
	}
	changes, err := perms.Apply(c.name, false)
	owner := fmt.Sprint(perms.User, ":", perms.Group)
	if changes.Len() == 0 {
		return unchanged("Symlink %s is present and owned by %s", c.name, owner), err
	}
	return changed(value.NewMap("ownership", owner), "Set ownership of symlink %s to %s", c.name, owner), err
}

// linkPerms gives a link to the minion's own user unless told otherwise. The mode is for new parents.
func (c call) linkPerms() (hostfs.Perms, error) {
	mode, err := hostfs.ParseMode(c.Get("mode"))
	perms := hostfs.Perms{User: c.Get("user"), Group: c.Get("group"), Mode: mode}
	if perms.User == nil {
		perms.User = hostfs.UserName(os.Geteuid())
	}
	if perms.Group == nil {
		perms.Group = hostfs.PrimaryGroup(perms.User)
	}
	var problems []string
	if _, known := hostfs.UID(perms.User); !known {
		problems = append(problems, fmt.Sprintf("User %v does not exist", perms.User))
	}
	if _, known := hostfs.GID(perms.Group); !known {
		problems = append(problems, fmt.Sprintf("Group %v does not exist", perms.Group))
	}
	if len(problems) > 0 {
		return perms, pycall.Failf("%s%s", strings.Join(problems, ". "), strings.Repeat(".", len(problems)-1))
	}
	return perms, err
}

func (c call) predictLink(perms hostfs.Perms) outcome {
	target := c.Text("target")
	info, err := hostfs.Stat(c.name, false)
	held, _ := os.Readlink(c.name)
	switch {
	case err != nil:
		return predicted(value.NewMap("new", c.name), "Symlink %s to %s is set for creation", c.name, target)
	case !info.IsLink() && c.Bool("force"):
		return predicted(nil, "The file or directory %s is set for removal to make way for a new symlink targeting %s", c.name, target)
	case !info.IsLink():
		return refused("File or directory exists where the symlink %s should be. Did you mean to use force?", c.name)
	case held != target:
		return predicted(value.NewMap("change", c.name), "Link %s target is set to be changed to %s", c.name, target)
	case perms.Differences(info).Len() > 0:
		owner := fmt.Sprint(hostfs.UserName(int(info.Uid)), ":", hostfs.GroupName(int(info.Gid)))
		return predicted(value.NewMap("ownership", owner),
			"The symlink %s is present, but the ownership of the symlink would be changed from %s to %v:%v", c.name, owner, perms.User, perms.Group)
	}
	return unchanged("The symlink %s is present", c.name)
}

func (c call) makeLink(perms hostfs.Perms) (outcome, error) {
	target := c.Text("target")
	if hostfs.Exists(c.name) && !hostfs.IsLink(c.name) && !c.Bool("force") {
		if hostfs.IsDir(c.name) {
			return refused("Directory exists where the symlink %s should be", c.name), nil
		}
		return refused("File exists where the symlink %s should be", c.name), nil
	}
	// As in Salt, even force does not remove a folder.
	err := syscall.Unlink(c.name)
	if err == nil || os.IsNotExist(err) {
		err = os.Symlink(target, c.name)
	}
	if err != nil {
		return refused("Unable to create new symlink %s -> %s: %s: %s", c.name, target, hostfs.Describe(err), value.Repr(c.name)), nil
	}
	_, err = perms.Apply(c.name, false)
	return changed(value.NewMap("new", c.name), "Created new symlink %s -> %s", c.name, target), err
}
