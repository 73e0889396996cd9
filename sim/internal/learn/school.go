package learn

import (
	"context"
	"fmt"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/channel"
	"brine/internal/wire/crypt"
	"brine/scenarios"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// patience bounds the wait for a daemon to come up, and for one request.
const patience = 2 * time.Minute

// school is a master that serves the user's trees for learning alone, so that the run's own has none of that in its logs, caches and costs.
type school struct {
	deploy.Deployment
	master *deploy.Master
	// key is that of every minion here.
	key *crypt.PrivateKey
	dir string
}

func openSchool(ctx context.Context, config Config) (*school, error) {
	key, err := crypt.GenerateKey()
	if err != nil {
		return nil, err
	}
	own := config.Scenario
	bare := &scenarios.Scenario{Master: scenarios.Master{Count: 1, Config: own.Master.Config}, Files: own.Files, Pillar: own.Pillar}
	deployment, err := config.Target.Start(ctx, deploy.Order{Scenario: bare, Dir: config.Dir, Patience: patience, OnDeath: func(daemon.Death) {}, Quiet: true, WithoutTLS: true})
	if err != nil {
		return nil, fmt.Errorf("starting a master to learn under: %w", err)
	}
	return &school{Deployment: deployment, master: deployment.Masters()[0], key: key, dir: config.Dir}, nil
}

func (s *school) enrol(ctx context.Context, m *member) error {
	return s.Admit(ctx, map[string]string{m.id: s.key.Public().PEM()})
}

// visitor asks in a member's name, with no minion behind it.
type visitor struct{}

func (visitor) SignInPatience() channel.Patience { return channel.Patience{Timeout: patience} }
func (visitor) SignedIn(error)                   {}
func (visitor) Undecodable(error)                {}

func (s *school) visit(ctx context.Context, m *member) (*channel.Session, error) {
	options := saltconf.FromMap(saltconf.Minion, "", m.group.Config)
	line := &channel.Options{
		Transport: s.master.Transport, Shared: &channel.Shared{},
		Cipher:  crypt.Cipher(options.String("encryption_algorithm", string(crypt.OAEPSHA1))),
		Signing: crypt.Signing(options.String("signing_algorithm", string(crypt.PKCS1SHA1))),
	}
	return channel.NewSession(&channel.Identity{ID: m.id, Key: s.key, Trust: &channel.Trust{}}, channel.Address(s.master.Address), line, visitor{}), s.enrol(ctx, m)
}

func (s *school) pillarOf(ctx context.Context, m *member) (pillar *value.Map, err error) {
	session, err := s.visit(ctx, m)
	if err == nil {
		options := m.group.Config
		fields := value.NewMap("grains", m.grains, "saltenv", options.Get("saltenv"), "pillarenv", options.Get("pillarenv"), "pillar_override", value.NewMap(), "ver", "2")
		pillar, err = session.Pillar(ctx, fields, channel.Patience{Timeout: patience})
	}
	if err != nil {
		return nil, fmt.Errorf("fetching the pillar of %s: %w; the master's log is in %s", m.id, err, s.dir)
	}
	return pillar, nil
}

func (s *school) filesFor(ctx context.Context, m *member) (files channel.Files, done func(), err error) {
	session, err := s.visit(ctx, m)
	conn := session.Conn()
	return channel.Files{Send: func(ctx context.Context, cmd string, fields *value.Map) (any, error) {
		return conn.Send(ctx, cmd, fields, channel.Patience{Timeout: patience})
	}}, conn.Close, err
}
