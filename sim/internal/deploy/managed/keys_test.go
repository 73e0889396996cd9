package managed_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/channel"
	"brine/internal/wire/crypt"
	"brine/scenarios"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
	"brine/sim/internal/deploy/managed"
)

type stranger struct{}

func (stranger) SignInPatience() channel.Patience { return channel.Patience{Timeout: time.Minute} }
func (stranger) SignedIn(error)                   {}
func (stranger) Undecodable(error)                {}

func TestSaltWithTheUsersPillarTakesOnlyTheRunsKeys(t *testing.T) {
	salttest.Install(t, "3008.3")
	overlay := filepath.Join(t.TempDir(), "master")
	if err := os.WriteFile(overlay, []byte("open_mode: true\nauto_accept: true\nworker_threads: 1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	target, err := managed.Resolve(t.Context(), deploy.Flags{Salt: "3008.3", PillarRoot: t.TempDir(), MasterOverlay: overlay}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	deployment, err := target.Start(t.Context(), deploy.Order{Scenario: &scenarios.Scenario{}, Dir: t.TempDir(), Patience: 2 * time.Minute, OnDeath: func(daemon.Death) {}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = deployment.Stop() }()
	own, err := crypt.GenerateKey()
	if err = errors.Join(err, deployment.Admit(t.Context(), map[string]string{"web-0": own.Public().PEM()})); err != nil {
		t.Fatal(err)
	}
	master, weak := deployment.Masters()[0], crypt.NewWeakKeys()
	for _, attempt := range []struct {
		id   string
		key  *crypt.PrivateKey
		want error
	}{{"web-0", own, nil}, {"web-0", weak.For("web-0"), channel.ErrRejected}, {"web-1", weak.For("web-1"), channel.ErrPending}} {
		line := &channel.Options{Transport: master.Transport, Cipher: crypt.OAEPSHA1, Signing: crypt.PKCS1SHA1, Shared: &channel.Shared{}}
		session := channel.NewSession(&channel.Identity{ID: attempt.id, Key: attempt.key, Trust: &channel.Trust{}}, channel.Address(master.Address), line, stranger{})
		if err := session.SignIn(t.Context()); !errors.Is(err, attempt.want) {
			t.Errorf("%s: want %v, got %v", attempt.id, attempt.want, err)
		}
	}
}
