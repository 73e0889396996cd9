// Package grains gathers facts about the host. It looks up no names, so it never waits for DNS.
package grains

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/minion/internal/hostfs"
)

// SaltVersion is the release whose answers the minion gives. State trees branch on it.
const SaltVersion = "3008.3"

// Collect returns the core grains, overridden by the static grains file and
// then by the option "grains". It also reads the options id, master and conf_file.
func Collect(options *value.Map) (*value.Map, error) {
	grains := value.NewMap("id", options.Get("id"), "master", options.Get("master"), "server_id", serverID(options.Text("id")))
	for _, gather := range []func() *value.Map{kernel, platform, network, process} {
		grains.Update(gather())
	}
	grains.Set("saltversion", SaltVersion).Set("saltversioninfo", versionParts(SaltVersion))
	static, err := ReadStatic(options)
	return grains.Update(static).Update(options.Map("grains")), err
}

// StaticFile returns the path of the static grains file, or "" if the options come from no file.
func StaticFile(options *value.Map) string {
	if !options.Bool("conf_file") {
		return ""
	}
	return filepath.Join(filepath.Dir(options.Text("conf_file")), "grains")
}

// ReadStatic returns what the static grains file holds. The file need not exist.
func ReadStatic(options *value.Map) (*value.Map, error) {
	path := StaticFile(options)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return value.NewMap(), nil
	}
	data, err := saltyaml.LoadFile(path)
	static, isMap := data.(*value.Map)
	if err == nil && data != nil && !isMap {
		err = fmt.Errorf("%s: the grains file must hold a mapping of names to values", path)
	}
	return static.Copy(), err
}

// serverID is the low 31 bits of the id's SHA-256.
func serverID(id string) int64 {
	sum := sha256.Sum256([]byte(id))
	return int64(binary.BigEndian.Uint32(sum[len(sum)-4:]) &^ (1 << 31))
}

func kernel() *value.Map {
	var names unix.Utsname
	if unix.Uname(&names) != nil {
		return nil
	}
	nodename := unix.ByteSliceToString(names.Nodename[:])
	host, domain, _ := strings.Cut(nodename, ".")
	return value.NewMap(
		"kernel", unix.ByteSliceToString(names.Sysname[:]),
		"kernelrelease", unix.ByteSliceToString(names.Release[:]),
		"kernelversion", unix.ByteSliceToString(names.Version[:]),
		"cpuarch", unix.ByteSliceToString(names.Machine[:]),
		"num_cpus", runtime.NumCPU(),
		"nodename", nodename, "localhost", nodename, "fqdn", nodename, "host", host, "domain", domain, "fqdns", []any{},
	)
}

func process() *value.Map {
	cwd, _ := os.Getwd()
	path := os.Getenv("PATH")
	return value.NewMap(
		"cwd", cwd, "path", path, "systempath", filepath.SplitList(path), "shell", cmp.Or(os.Getenv("SHELL"), "/bin/sh"),
		"pid", os.Getpid(), "uid", os.Geteuid(), "gid", os.Getegid(),
		"username", hostfs.UserName(os.Geteuid()), "groupname", hostfs.GroupName(os.Getegid()),
	)
}
