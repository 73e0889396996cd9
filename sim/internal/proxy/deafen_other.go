//go:build !linux

package proxy

import (
	"errors"
	"net"
)

// CanForget is true where Connection.Forget works.
const CanForget = false

func deafen(*net.TCPConn) error { return errors.ErrUnsupported }
