package machine

import "github.com/KimMachineGun/automemlimit/memlimit"

// Memory returns the bytes that the machine has, or that this process's container may use if that is less. It is 0 if not known.
func Memory() int64 {
	size, _ := memlimit.FromSystem()
	if limit, err := memlimit.FromCgroup(); err == nil {
		size = min(size, limit)
	}
	return int64(size)
}
