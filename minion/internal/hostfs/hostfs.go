// Package hostfs holds the file operations that the file module and the file states share.
package hostfs

import (
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/internal/wire/crypt"
)

// MaxRead bounds a file that has to be held in memory.
const MaxRead = 64 << 20

// Info is the result of stat.
type Info struct{ unix.Stat_t }

// Stat describes path. A dangling link is described itself, even with followLink.
func Stat(path string, followLink bool) (Info, error) {
	var info Info
	if followLink && unix.Stat(path, &info.Stat_t) == nil {
		return info, nil
	}
	if unix.Lstat(path, &info.Stat_t) != nil {
		return info, pycall.Failf("Path not found: %s", path)
	}
	return info, nil
}

// Perm returns the permission bits.
func (i Info) Perm() Mode { return ModeOf(int64(i.Mode)) }

// IsLink reports whether i describes a symbolic link.
func (i Info) IsLink() bool { return i.Mode&unix.S_IFMT == unix.S_IFLNK }

// Exists reports whether path, or what it links to, exists.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsFile reports whether path is, or links to, a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsDir reports whether path is, or links to, a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsLink reports whether path is a symbolic link.
func IsLink(path string) bool {
	info, err := Stat(path, false)
	return err == nil && info.IsLink()
}

// Read returns a file of at most MaxRead bytes.
func Read(path string) (string, error) {
	text, err := File(path).head(MaxRead + 1)
	if len(text) > MaxRead {
		return "", pycall.Failf("%s is larger than %d MiB, which is the most that brine reads into memory", path, MaxRead>>20)
	}
	return text, err
}

// Append adds lines to a file, after ending its last line if that is open.
func Append(path string, lines []string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	text := JoinLines(lines)
	if size, _ := file.Seek(0, io.SeekEnd); size > 0 {
		var last [1]byte
		if _, err := file.ReadAt(last[:], size-1); err == nil && last[0] != '\n' {
			text = "\n" + text
		}
	}
	// One write, so that the lines of jobs that append at once do not mix.
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// Touch creates an empty file if there is none.
func Touch(path string) error {
	if Exists(path) {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return file.Close()
}

// Hex returns the digest of what was written to sum.
func Hex(sum hash.Hash) string { return hex.EncodeToString(sum.Sum(nil)) }

// Digest returns the hex digest of content.
func Digest(content Content, hashType string) (string, error) {
	algorithm, err := crypt.HashType(hashType)
	if err != nil {
		return "", pycall.Invalidf("Invalid hash type: %s", hashType)
	}
	sum := algorithm.New()
	err = content.copyTo(sum)
	return Hex(sum), err
}

// Describe words an error of the operating system as Python does.
func Describe(err error) string {
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		return err.Error()
	}
	reason := errno.Error()
	text := fmt.Sprintf("[Errno %d] %s", errno, strings.ToUpper(reason[:1])+reason[1:])
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		text += ": " + value.Repr(failure.Path)
	}
	return text
}

// Resolve follows path while it is a link, even to where nothing is yet.
func Resolve(path string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}
