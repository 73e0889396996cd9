package master

import (
	"brine/internal/salt/saltconf"
	"brine/master/internal/api"
)

func (m *Master) configureAPI(config *saltconf.Config) {
	m.api = api.New(config, api.Options{
		NewJID: func() string { return m.nextJID() }, // It is set later.
		Quirks: api.Quirks{ResendWithoutJID: m.quirks[resendWithoutJID], ListenLate: m.quirks[listenAfterPublish]},
		Log:    m.log,
	})
}

func (m *Master) serveAPI() error {
	m.atClose(m.api.Close)
	return m.api.Start(m.requestAddr, m.events.Endpoint())
}
