// Package rlimit reads and lowers the resource limits of other processes.
package rlimit

// Resource is something of which the kernel limits each process's use.
type Resource int

// The resources.
const (
	OpenFiles Resource = iota
	// FileSize is in bytes.
	FileSize
	// Memory is the private writable memory in bytes, which leaves out address space that is only reserved.
	Memory
	// Processes counts all the processes and threads of the user, and does not bind root.
	Processes
)
