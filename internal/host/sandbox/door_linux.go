package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/elastic/go-seccomp-bpf"
	"golang.org/x/sys/unix"
)

// ServeDoor does not return if this process was started as a sandbox's door.
func ServeDoor() {
	if len(os.Args) < 3 || os.Args[0] != doorPath || os.Args[1] != doorArgument {
		return
	}
	// Rights belong to a thread, and the program inherits those of the one that starts it.
	runtime.LockOSThread()
	err := cmp.Or(os.CopyFS(Home, os.DirFS(seedPath)), openPorts(), sealDevices(), giveUpRights())
	if err == nil {
		program := exec.Command(os.Args[2], os.Args[3:]...)
		program.Stdout, program.Stderr = os.Stdout, os.Stderr
		err = program.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "in the sandbox:", err)
		unix.Exit(1)
	}
	unix.Exit(0)
}

func openPorts() error {
	sockets, err := os.ReadDir(socketsPath)
	for _, socket := range sockets {
		listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", socket.Name()))
		if err != nil {
			return err
		}
		go func() {
			for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
				go join(near, filepath.Join(socketsPath, socket.Name()))
			}
		}()
	}
	return err
}

func join(near net.Conn, socket string) {
	defer near.Close()
	far, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, near)
	}()
	_, _ = io.Copy(near, far)
}

// sealDevices keeps root from changing the mode or times of /dev/null and its like, which are the host's own.
func sealDevices() error {
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		var mount unix.Statfs_t
		path := "/dev/" + name
		if err := unix.Statfs(path, &mount); err != nil {
			return err
		}
		kept := uintptr(mount.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
		if err := unix.Mount("", path, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|kept, ""); err != nil {
			return fmt.Errorf("making %s read-only: %w", path, err)
		}
	}
	return nil
}

// giveUpRights also keeps the program from looking into this process.
func giveUpRights() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err == unix.EINVAL {
			break
		} else if err != nil {
			return fmt.Errorf("dropping capabilities: %w", err)
		}
	}
	none := [2]unix.CapUserData{}
	if err := cmp.Or(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	// A virtual machine's sockets to its host are in no namespace, and io_uring could open one.
	vsock := seccomp.NameWithConditions{Name: "socket", Conditions: []seccomp.Condition{{Argument: 0, Operation: seccomp.Equal, Value: unix.AF_VSOCK}}}
	return seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Policy: seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{
		{Action: seccomp.ActionErrno, Names: []string{"io_uring_setup"}, NamesWithCondtions: []seccomp.NameWithConditions{vsock}},
	}}})
}
