//go:build !linux

package wiring

import "syscall"

// macOS has only 127.0.0.1, unless someone adds aliases.
const hasLoopbackSources = false

// localPorts is macOS's default range.
func localPorts() int { return 16384 }

func deferPortChoice(string, string, syscall.RawConn) error { return nil }
