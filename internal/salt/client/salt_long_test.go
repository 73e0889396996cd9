//go:build long

package client_test

import (
	"testing"

	"brine/internal/salt/bus"
	"brine/internal/salt/realsalt/salttest"
)

func TestSaltOfTheNewestReleaseServesOurClients(t *testing.T) {
	checkServes(t, salttest.Latest, "zeromq", "cherrypy", bus.Prefixed)
}

func TestSaltOnPython2ServesOurClients(t *testing.T) {
	checkServes(t, salttest.Python2, "zeromq", "cherrypy", bus.Bare)
}
