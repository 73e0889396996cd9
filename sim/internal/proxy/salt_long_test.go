//go:build long

package proxy

import (
	"testing"

	"brine/internal/realsalt/salttest"
	"brine/internal/transport"
)

func TestSaltOfOlderProtocolsThroughTheProxy(t *testing.T) {
	t.Run("version 2 over TCP", func(t *testing.T) { checkSaltThroughTheProxy(t, salttest.LTS, transport.TCP) })
	t.Run("version 1", func(t *testing.T) { checkSaltThroughTheProxy(t, salttest.Python2, transport.ZeroMQ) })
}
