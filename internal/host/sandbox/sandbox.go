// Package sandbox runs a program that can change nothing on the host, and reach nothing but the sockets that it is given.
//
// bubblewrap gives it namespaces of its own, with the system's folders read-only and all others in memory. In there,
// this binary is the door, and the first process, since the files of bubblewrap's own would be open to the program:
// it joins loopback ports to the sockets, gives up its rights, and starts the program.
package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"brine/internal/host/proc"
)

// Home is the program's own folder, which starts as a copy of Spec.Seed.
const Home = "/run/brine/home"

const (
	doorArgument = "--be-a-door"
	doorPath     = "/run/brine/door"
	seedPath     = "/run/brine/seed"
	socketsPath  = "/run/brine/sockets"
	// scratchBytes bounds each folder in memory.
	scratchBytes = 2 << 30
)

// systemFolders are those that tell a program what is installed. The rest of /var and /run is left out for its sockets, by which a service could be told to act.
func systemFolders() []string {
	return strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /nix/store /sys
		/var/lib/dpkg /var/lib/apt /var/cache/apt /var/lib/rpm /var/lib/dnf /var/cache/dnf /var/lib/alternatives /var/lib/pacman`)
}

// Sandbox is bubblewrap, and the binary that serves as the door.
type Sandbox struct{ Bubblewrap, Door string }

// Spec describes a program to run.
type Spec struct {
	// Env is all its environment, besides a PATH and a HOME.
	Argv, Env []string
	// Readable are folders that it sees besides the system's.
	Readable []string
	// Seed and Sockets are folders. A socket that is named by a number takes the connections to that port of 127.0.0.1.
	Seed, Sockets string
}

// Command returns the command line. Give it pipes for its output, since it could change a file that it has open.
func (s Sandbox) Command(spec Spec) ([]string, error) {
	argv := append([]string{s.Bubblewrap}, strings.Fields(`--unshare-all --unshare-user --uid 0 --gid 0 --hostname localhost --new-session --die-with-parent --as-pid-1
		--cap-drop ALL --cap-add CAP_SYS_ADMIN --cap-add CAP_SETPCAP --clearenv --proc /proc --remount-ro /proc --dev /dev`)...)
	for _, dir := range []string{"/tmp", "/var/tmp", "/var/log", "/run", "/root"} {
		argv = append(argv, "--size", strconv.Itoa(scratchBytes), "--tmpfs", dir)
	}
	var shown []string
	within := func(path string) bool {
		return slices.ContainsFunc(shown, func(dir string) bool { return strings.HasPrefix(path+"/", dir+"/") })
	}
	for _, dir := range append(systemFolders(), slices.Sorted(slices.Values(spec.Readable))...) {
		if dir = filepath.Clean(dir); dir != "/" && !within(dir) {
			argv, shown = append(argv, "--ro-bind-try", dir, dir), append(shown, dir)
		}
	}
	sockets, err := boundSockets()
	if err != nil {
		return nil, fmt.Errorf("listing the host's sockets: %w", err)
	}
	for _, path := range sockets {
		if within(path) {
			argv = append(argv, "--ro-bind", s.Door, path)
		}
	}
	for _, entry := range append([]string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LANG=C.UTF-8"}, spec.Env...) {
		name, setting, _ := strings.Cut(entry, "=")
		argv = append(argv, "--setenv", name, setting)
	}
	argv = append(argv, "--ro-bind", s.Door, doorPath, "--ro-bind", spec.Seed, seedPath, "--ro-bind", spec.Sockets, socketsPath, "--remount-ro", "/", "--chdir", "/")
	return slices.Concat(argv, []string{"--", doorPath, doorArgument}, spec.Argv), nil
}

// boundSockets lists the paths at which the host's programs listen. A read-only mount does not keep a program from connecting.
func boundSockets() (paths []string, err error) {
	files, err := procfs.NewDefaultFS()
	if err != nil {
		return nil, err
	}
	sockets, err := files.NetUNIX()
	if err != nil {
		return nil, err
	}
	for _, socket := range sockets.Rows {
		if info, err := os.Lstat(socket.Path); err == nil && filepath.IsAbs(socket.Path) && info.Mode()&os.ModeSocket != 0 {
			resolved, _ := filepath.EvalSymlinks(socket.Path)
			paths = append(paths, socket.Path, resolved)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths))), nil
}

// Prove runs a program that does nothing, and says why it cannot.
func (s Sandbox) Prove(ctx context.Context) error {
	if !proc.Observable {
		return errors.New("it needs Linux")
	}
	empty, err := os.MkdirTemp("", "brine-")
	if err != nil {
		return err
	}
	defer os.Remove(empty)
	argv, err := s.Command(Spec{Argv: []string{"true"}, Seed: empty, Sockets: empty})
	if err != nil {
		return err
	}
	var said bytes.Buffer
	if err := proc.Run(ctx, proc.Spec{Argv: argv, Stderr: &said}); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(said.Bytes()))
	}
	return nil
}
