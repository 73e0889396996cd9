package proc

import "golang.org/x/sys/unix"

// MachineMemory returns the machine's memory in bytes, or 0 if that is not known.
func MachineMemory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize")
	return int64(size)
}
