package modules

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"brine/internal/py/pycall"
	"brine/internal/py/pyre"
	"brine/internal/py/value"
	"brine/minion/internal/hostfs"
)

func fileModule() module {
	const stat, owned = "path, follow_symlinks=True", ", user=None, group=None, mode=None"
	return module{
		"file.append":           {"path, *lines, args=None", "Add lines to a file.", onPath(fileAppend)},
		"file.basename":         {"path", "Return what follows the last slash.", fileBasename},
		"file.chown":            {"path, user, group", "Set the owner and group.", onPath(fileChown)},
		"file.contains":         {"path, text", "Say whether a file holds the text.", onPath(fileContains)},
		"file.copy":             {"src, dst, !recurse=False", "Copy a file with its owner and mode.", fileCopy},
		"file.directory_exists": {"path", "Say whether the path is a folder.", pathTest(hostfs.IsDir)},
		"file.dirname":          {"path", "Return what comes before the last slash.", fileDirname},
		"file.file_exists":      {"path", "Say whether the path is a file.", pathTest(hostfs.IsFile)},
		"file.get_gid":          {stat, "Return the group's number.", field("gid", onPath(fileStats))},
		"file.get_group":        {stat, "Return the group's name.", field("group", onPath(fileStats))},
		"file.get_hash":         {"path, form='sha256'", "Return a file's digest.", onPath(fileGetHash)},
		"file.get_mode":         {stat, "Return the mode.", field("mode", onPath(fileStats))},
		"file.get_uid":          {stat, "Return the owner's number.", field("uid", onPath(fileStats))},
		"file.get_user":         {stat, "Return the owner's name.", field("user", onPath(fileStats))},
		"file.is_link":          {"path", "Say whether the path is a symbolic link.", pathTest(hostfs.IsLink)},
		"file.join":             {"*parts", "Join the parts of a path.", fileJoin},
		"file.makedirs":         {"path" + owned, "Create the folder that is to hold the path.", onPath(fileMakedirs)},
		"file.mkdir":            {"dir_path" + owned, "Create a folder and its parents.", fileMkdir},
		"file.read":             {"path, binary=False", "Return the content of a file.", onPath(fileRead)},
		"file.readdir":          {"path", "List a folder.", onPath(fileReaddir)},
		"file.readlink":         {"path, !canonicalize=False", "Return the target of a link.", onPath(fileReadlink)},
		"file.remove":           {"path", "Remove a file, or a folder with all that it holds.", onPath(fileRemove)},
		"file.rename":           {"src, dst", "Rename a file or folder.", fileRename},
		"file.search":           {"path, pattern, *, ignore_if_missing=False, multiline=False", "Say whether a regular expression is found in a file.", onPath(fileSearch)},
		"file.set_mode":         {"path, mode", "Set the mode.", onPath(fileSetMode)},
		"file.stats":            {"path, hash_type=None, follow_symlinks=True", "Return the owner, mode, size, times and type.", onPath(fileStats)},
		"file.symlink":          {"src, path, !force=False", "Make path a link to src.", onPath(fileSymlink)},
		"file.touch":            {"name", "Create a file, or set its times to now.", fileTouch},
		"file.write":            {"path, *lines, args=None", "Replace the content of a file by lines.", onPath(fileWrite)},
	}
}

func onPath(do func(path string, a pycall.Args) (any, error)) handler {
	return func(_ *session, a pycall.Args) (any, error) { return do(hostfs.ExpandHome(a.Text("path")), a) }
}

func pathTest(holds func(path string) bool) handler {
	return onPath(func(path string, _ pycall.Args) (any, error) { return holds(path), nil })
}

func fileBasename(_ *session, a pycall.Args) (any, error) {
	_, name := filepath.Split(a.Text("path"))
	return name, nil
}

func fileDirname(_ *session, a pycall.Args) (any, error) {
	dir, _ := filepath.Split(a.Text("path"))
	if trimmed := strings.TrimRight(dir, "/"); trimmed != "" {
		return trimmed, nil
	}
	return dir, nil
}

// fileJoin cleans nothing, and starts again at an absolute part, as Python does.
func fileJoin(_ *session, a pycall.Args) (any, error) {
	path := ""
	for _, part := range pycall.Texts(a.Rest) {
		switch {
		case path == "" || filepath.IsAbs(part):
			path = part
		case strings.HasSuffix(path, "/"):
			path += part
		default:
			path += "/" + part
		}
	}
	return path, nil
}

func fileRead(path string, a pycall.Args) (any, error) {
	text, err := hostfs.Read(path)
	if a.Bool("binary") {
		return text, err
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err
}

func fileContains(path string, a pycall.Args) (any, error) {
	if !hostfs.IsFile(path) {
		return false, nil
	}
	text, err := hostfs.Read(path)
	return strings.Contains(text, strings.TrimSpace(a.Text("text"))), err
}

func fileSearch(path string, a pycall.Args) (any, error) {
	search, err := pyre.Compile(a.Text("pattern"), pyre.Multiline)
	switch {
	case err != nil:
		return nil, pycall.Invalidf("%v", err)
	case !hostfs.Exists(path) && a.Bool("ignore_if_missing"):
		return false, nil
	case !hostfs.Exists(path):
		return nil, pycall.Invalidf("File not found: %s", path)
	}
	text, err := hostfs.Read(path)
	if err != nil {
		return nil, err
	}
	return search.Matches(text)
}

func fileGetHash(path string, a pycall.Args) (any, error) {
	return hostfs.Digest(hostfs.File(path), a.Text("form"))
}

func fileReaddir(path string, _ pycall.Args) (any, error) {
	if !filepath.IsAbs(path) {
		return nil, pycall.Invalidf("Dir path must be absolute.")
	}
	if !hostfs.IsDir(path) {
		return nil, pycall.Invalidf("A valid directory was not specified: %s", path)
	}
	entries, err := os.ReadDir(path)
	names := []string{".", ".."}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func fileReadlink(path string, _ pycall.Args) (any, error) {
	if !filepath.IsAbs(path) {
		return nil, pycall.Invalidf("Path to link must be absolute: %s", path)
	}
	if !hostfs.IsLink(path) {
		return nil, pycall.Invalidf("A valid link was not specified: %s", path)
	}
	return os.Readlink(path)
}

func fileStats(path string, a pycall.Args) (any, error) {
	info, err := hostfs.Stat(path, a.Bool("follow_symlinks"))
	if err != nil {
		return nil, err
	}
	seconds := func(t unix.Timespec) float64 { return float64(t.Sec) + float64(t.Nsec)*1e-9 }
	stats := value.NewMap(
		"inode", info.Ino, "uid", int64(info.Uid), "gid", int64(info.Gid),
		"group", hostfs.GroupName(int(info.Gid)), "user", hostfs.UserName(int(info.Uid)),
		"atime", seconds(info.Atim), "mtime", seconds(info.Mtim), "ctime", seconds(info.Ctim),
		"size", info.Size, "mode", string(info.Perm()),
	)
	if a.Bool("hash_type") {
		sum, err := hostfs.Digest(hostfs.File(path), a.Text("hash_type"))
		if err != nil {
			return nil, err
		}
		stats.Set("sum", sum)
	}
	types := map[int]string{
		unix.S_IFREG: "file", unix.S_IFDIR: "dir", unix.S_IFLNK: "link", unix.S_IFCHR: "char",
		unix.S_IFBLK: "block", unix.S_IFIFO: "pipe", unix.S_IFSOCK: "socket",
	}
	target, err := filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(target); err == nil && a.Bool("follow_symlinks") {
		target = resolved
	}
	return stats.Set("type", types[int(info.Mode&unix.S_IFMT)]).Set("target", target), err
}
