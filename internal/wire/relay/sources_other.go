//go:build !linux

package relay

import "syscall"

// HasLoopbackSources is false, since macOS has only 127.0.0.1, unless someone adds aliases.
const HasLoopbackSources = false

// LocalPorts is macOS's default range.
func LocalPorts() int { return 16384 }

func deferPortChoice(string, string, syscall.RawConn) error { return nil }
