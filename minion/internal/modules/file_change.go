package modules

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"brine/internal/py/pycall"
	"brine/minion/internal/hostfs"
)

func linesArgument(a pycall.Args) []string {
	if a.Given("args") {
		return a.Texts("args")
	}
	return pycall.Texts(a.Rest)
}

func fileAppend(path string, a pycall.Args) (any, error) {
	lines := linesArgument(a)
	return fmt.Sprintf(`Wrote %d lines to "%s"`, len(lines), path), hostfs.Append(path, lines)
}

func fileWrite(path string, a pycall.Args) (any, error) {
	lines := linesArgument(a)
	return fmt.Sprintf(`Wrote %d lines to "%s"`, len(lines), path), os.WriteFile(path, []byte(hostfs.JoinLines(lines)), 0o666)
}

func fileTouch(_ *session, a pycall.Args) (any, error) {
	path, now := hostfs.ExpandHome(a.Text("name")), time.Now()
	if err := hostfs.Touch(path); err != nil {
		return nil, pycall.Failf("%s", hostfs.Describe(err))
	}
	return true, os.Chtimes(path, now, now)
}

func fileRemove(path string, _ pycall.Args) (any, error) {
	if !filepath.IsAbs(path) {
		return nil, pycall.Invalidf("File path must be absolute: %s", path)
	}
	if path = filepath.Clean(path); path == "/" {
		return nil, pycall.Invalidf("Refusing to remove /")
	}
	existed := hostfs.Exists(path) || hostfs.IsLink(path)
	if err := os.RemoveAll(path); err != nil {
		return nil, pycall.Failf("Could not remove '%s': %s", path, hostfs.Describe(err))
	}
	return existed, nil
}

func fileMkdir(_ *session, a pycall.Args) (any, error) {
	return true, makeFolders(hostfs.ExpandHome(a.Text("dir_path")), a)
}

func fileMakedirs(path string, a pycall.Args) (any, error) {
	switch dir := filepath.Dir(path); {
	case hostfs.IsDir(dir):
		return fmt.Sprintf("Directory '%s' already exists", dir), nil
	case hostfs.Exists(dir):
		return fmt.Sprintf("The path '%s' already exists and is not a directory", dir), nil
	default:
		return nil, makeFolders(dir, a)
	}
}

func makeFolders(dir string, a pycall.Args) error {
	mode, err := hostfs.ParseMode(a.Get("mode"))
	if err != nil {
		return err
	}
	return hostfs.Perms{User: a.Get("user"), Group: a.Get("group"), Mode: mode}.MkdirAll(dir)
}

func fileSetMode(path string, a pycall.Args) (any, error) {
	mode, err := hostfs.ParseMode(a.Get("mode"))
	if err != nil {
		return nil, err
	}
	if !hostfs.Exists(path) {
		return nil, pycall.Failf("%s: File not found", path)
	}
	_, err = hostfs.Perms{Mode: mode}.Apply(path, true)
	return string(mode), err
}

// fileChown does not go through Perms, which would keep the setuid bit that chown clears.
func fileChown(path string, a pycall.Args) (any, error) {
	uid, userKnown := hostfs.UID(a.Get("user"))
	gid, groupKnown := hostfs.GID(a.Get("group"))
	problems := ""
	if !userKnown {
		problems += "User does not exist\n"
	}
	if !groupKnown {
		problems += "Group does not exist\n"
	}
	if !hostfs.Exists(path) {
		problems += "File not found"
	}
	if problems != "" {
		return problems, nil
	}
	return nil, os.Chown(path, uid, gid)
}

func fileSymlink(path string, a pycall.Args) (any, error) {
	held, err := os.Readlink(path)
	switch {
	case !filepath.IsAbs(path):
		return nil, pycall.Invalidf("Link path must be absolute: %s", path)
	case err == nil && filepath.Clean(held) == filepath.Clean(a.Text("src")):
		return true, nil
	case err == nil:
		return nil, pycall.Failf("Found existing symlink: %s", path)
	case hostfs.Exists(path):
		return nil, pycall.Failf("Existing path is not a symlink: %s", path)
	case os.Symlink(a.Text("src"), path) != nil:
		return nil, pycall.Failf("Could not create '%s'", path)
	}
	return true, nil
}

func sourceAndDestination(a pycall.Args) (src, dst string, err error) {
	src, dst = hostfs.ExpandHome(a.Text("src")), hostfs.ExpandHome(a.Text("dst"))
	if !filepath.IsAbs(src) {
		err = pycall.Invalidf("File path must be absolute.")
	}
	return src, dst, err
}

func fileRename(_ *session, a pycall.Args) (any, error) {
	src, dst, err := sourceAndDestination(a)
	if err == nil && os.Rename(src, dst) != nil {
		err = pycall.Failf("Could not rename '%s' to '%s'", src, dst)
	}
	return true, err
}

func fileCopy(_ *session, a pycall.Args) (any, error) {
	src, dst, err := sourceAndDestination(a)
	info, _ := hostfs.Stat(src, true)
	switch {
	case err != nil:
		return nil, err
	case !hostfs.Exists(src):
		return nil, pycall.Failf("No such file or directory '%s'", src)
	case hostfs.IsDir(src) || hostfs.IsDir(dst):
		return nil, pycall.Invalidf("Cannot copy overwriting a directory without recurse flag set to true!")
	case !hostfs.IsFile(src) || !hostfs.IsDir(filepath.Dir(dst)) || place(dst, hostfs.File(src), 0o600) != nil:
		return nil, pycall.Failf("Could not copy '%s' to '%s'", src, dst)
	}
	perms := hostfs.Perms{Mode: info.Perm()}
	if os.Geteuid() == 0 {
		perms.User, perms.Group = int64(info.Uid), int64(info.Gid)
	}
	_, err = perms.Apply(dst, true)
	return true, err
}
