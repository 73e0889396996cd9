// Package self finds the binary that serves as brine's child processes.
package self

import "os"

// Executable returns the path of the binary that serves brine's child roles.
func Executable() (string, error) {
	return os.Executable()
}
