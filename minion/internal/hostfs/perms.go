package hostfs

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
)

// Mode is permission bits as Salt writes them, such as "0644". Empty means any.
type Mode string

// ParseMode reads octal digits, which YAML may have made a decimal number of.
func ParseMode(v any) (Mode, error) {
	if v == nil {
		return "", nil
	}
	digits := strings.TrimPrefix(strings.Trim(value.Str(v), `"'`), "0o")
	bits, err := strconv.ParseUint(digits, 8, 12)
	if err != nil {
		return "", pycall.Invalidf("Invalid mode %s: it must be octal, such as 0644", value.Repr(v))
	}
	return ModeOf(int64(bits)), nil
}

// ModeOf returns the permission bits of an st_mode.
func ModeOf(stMode int64) Mode { return Mode(fmt.Sprintf("%04o", stMode&0o7777)) }

// Bits returns m as a number.
func (m Mode) Bits() uint32 {
	bits, _ := strconv.ParseUint(string(m), 8, 12)
	return uint32(bits)
}

// Searchable returns the mode for a folder that holds files of mode m.
func (m Mode) Searchable() Mode {
	if m == "" {
		return ""
	}
	bits := m.Bits() & 0o777
	for shift := 0; shift < 9; shift += 3 {
		if bits>>shift&7 != 0 {
			bits |= 1 << shift
		}
	}
	return ModeOf(int64(bits))
}

// Perms is what a path should have. User and Group are a name, a number, or nil for any.
type Perms struct {
	User, Group any
	Mode        Mode
}

// Differences returns the parts of p that a file lacks, keyed as in a state's changes.
func (p Perms) Differences(info Info) *value.Map {
	changes := value.NewMap()
	if uid, known := UID(p.User); p.User != nil && (!known || uid != int(info.Uid)) {
		changes.Set("user", p.User)
	}
	if gid, known := GID(p.Group); p.Group != nil && (!known || gid != int(info.Gid)) {
		changes.Set("group", p.Group)
	}
	if p.Mode != "" && p.Mode != info.Perm() && !info.IsLink() {
		changes.Set("mode", string(p.Mode))
	}
	return changes
}

// Apply gives path the permissions p and returns what it changed.
func (p Perms) Apply(path string, followLink bool) (*value.Map, error) {
	info, err := Stat(path, followLink)
	if err != nil {
		return nil, err
	}
	changes := p.Differences(info)
	if changes.Has("user") || changes.Has("group") {
		if err := p.chown(path, info); err != nil {
			return nil, err
		}
	}
	if changes.Len() == 0 || info.IsLink() {
		return changes, nil
	}
	// Even an unchanged mode is set again, because a change of owner clears setuid.
	if p.Mode == "" {
		p.Mode = info.Perm()
	}
	if err := unix.Chmod(path, p.Mode.Bits()); err != nil {
		return nil, &fs.PathError{Op: "chmod", Path: path, Err: err}
	}
	return changes, nil
}

func (p Perms) chown(path string, info Info) error {
	uid, gid := int(info.Uid), int(info.Gid)
	var known bool
	if p.User != nil {
		if uid, known = UID(p.User); !known {
			return pycall.Failf("User %v is not available", p.User)
		}
	}
	if p.Group != nil {
		if gid, known = GID(p.Group); !known {
			return pycall.Failf("Group %v is not available", p.Group)
		}
	}
	if info.IsLink() {
		return os.Lchown(path, uid, gid)
	}
	return os.Chown(path, uid, gid)
}

// MkdirAll creates dir and its missing parents, each with the permissions p.
func (p Perms) MkdirAll(dir string) error {
	dir = filepath.Clean(dir)
	if IsDir(dir) {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := p.MkdirAll(parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(dir, 0o777); err != nil && !IsDir(dir) {
		return err
	}
	_, err := p.Apply(dir, false)
	return err
}
