//go:build !linux

package grains

import (
	"runtime"

	"brine/internal/py/value"
)

// platform names the system only: the release, processor and memory grains are unsupported outside Linux.
func platform() *value.Map {
	name := kernel().Get("kernel")
	if runtime.GOOS == "darwin" {
		name = "MacOS"
	}
	return value.NewMap("os", name, "os_family", name)
}
