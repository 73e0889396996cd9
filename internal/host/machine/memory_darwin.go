package machine

import "golang.org/x/sys/unix"

// Memory returns the machine's memory in bytes, or 0 if that is not known.
func Memory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize")
	return int64(size)
}
