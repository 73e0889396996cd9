//go:build !linux

package sandbox

// ServeDoor returns at once, since there is no sandbox without Linux.
func ServeDoor() {}
