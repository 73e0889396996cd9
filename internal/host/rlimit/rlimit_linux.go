package rlimit

import "golang.org/x/sys/unix"

func (r Resource) number() int {
	return [...]int{OpenFiles: unix.RLIMIT_NOFILE, FileSize: unix.RLIMIT_FSIZE, Memory: unix.RLIMIT_DATA, Processes: unix.RLIMIT_NPROC}[r]
}

// Get returns a process's soft limit. It needs Linux.
func Get(pid int, resource Resource) (uint64, error) {
	var limit unix.Rlimit
	err := unix.Prlimit(pid, resource.number(), nil, &limit)
	return limit.Cur, err
}

// Set sets a process's soft limit, and returns what it was. The hard one stays, since only root could raise it again. It needs Linux.
func Set(pid int, resource Resource, soft uint64) (before uint64, _ error) {
	var limit unix.Rlimit
	if err := unix.Prlimit(pid, resource.number(), nil, &limit); err != nil {
		return 0, err
	}
	return limit.Cur, unix.Prlimit(pid, resource.number(), &unix.Rlimit{Cur: min(soft, limit.Max), Max: limit.Max}, nil)
}
