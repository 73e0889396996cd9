package hostfs

import (
	"os"
	"os/user"
	"strconv"
	"strings"

	"brine/internal/py/value"
)

// UID resolves a user given by name or by number.
func UID(name any) (int, bool) {
	if id, ok := name.(int64); ok {
		return int(id), true
	}
	account, err := user.Lookup(value.Str(name))
	if err != nil {
		return 0, false
	}
	id, err := strconv.Atoi(account.Uid)
	return id, err == nil
}

// GID resolves a group given by name or by number.
func GID(name any) (int, bool) {
	if id, ok := name.(int64); ok {
		return int(id), true
	}
	group, err := user.LookupGroup(value.Str(name))
	if err != nil {
		return 0, false
	}
	id, err := strconv.Atoi(group.Gid)
	return id, err == nil
}

// UserName returns a user's name, or the number itself if it has none.
func UserName(uid int) any {
	if account, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		return account.Username
	}
	return int64(uid)
}

// GroupName returns a group's name, or the number itself if it has none.
func GroupName(gid int) any {
	if group, err := user.LookupGroupId(strconv.Itoa(gid)); err == nil {
		return group.Name
	}
	return int64(gid)
}

// PrimaryGroup names a user's own group, or the minion's if the user is unknown.
func PrimaryGroup(name any) any {
	gid := os.Getegid()
	uid, known := UID(name)
	if account, err := user.LookupId(strconv.Itoa(uid)); known && err == nil {
		gid, _ = strconv.Atoi(account.Gid)
	}
	return GroupName(gid)
}

// ExpandHome replaces a leading ~ or ~user with that home folder.
func ExpandHome(path string) string {
	first, _, _ := strings.Cut(path, "/")
	name, ok := strings.CutPrefix(first, "~")
	if !ok {
		return path
	}
	if name == "" {
		if home, err := os.UserHomeDir(); err == nil {
			return home + path[len(first):]
		}
		name = value.Str(UserName(os.Geteuid()))
	}
	if account, err := user.Lookup(name); err == nil {
		return account.HomeDir + path[len(first):]
	}
	return path
}
