package channel_test

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"brine/internal/control"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/client/clienttest"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/channel"
	"brine/internal/wire/crypt"
)

type signInCounter struct{ count int }

func (*signInCounter) SignInPatience() channel.Patience { return channel.Patience{} }
func (c *signInCounter) SignedIn(error)                 { c.count++ }
func (*signInCounter) Undecodable(error)                {}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestOnlyASoundPublishForOthersIsPassedOver(t *testing.T) {
	master := salttest.NewMaster(t, salttest.Latest, salttest.MasterOptions{})
	master.StartBrine(t)
	ctx, cancel := context.WithTimeout(t.Context(), salttest.Patience)
	defer cancel()
	options := &channel.Options{Cipher: crypt.OAEPSHA1, Signing: crypt.PKCS1SHA1, Shared: &channel.Shared{}}
	identity := &channel.Identity{ID: "web", Key: crypt.NewWeakKeys().For("web"), Trust: &channel.Trust{}}
	session := channel.NewSession(identity, channel.Address{Host: realsalt.Loopback, RetPort: master.RetPort}, options, &signInCounter{})
	subscription := must(session.Subscribe(ctx))
	context.AfterFunc(ctx, subscription.Close)
	must(clienttest.Of(t, master).Publish(ctx, client.Job{Target: "web", Function: "test.ping"}))
	sound := must(subscription.Receive())
	damaged := slices.Clone(sound)
	damaged[bytes.Index(damaged, []byte("load"))+30]++

	wanted, unwanted := func(*channel.Publish) bool { return true }, func(*channel.Publish) bool { return false }
	if session.PassOver(sound, wanted) || session.PassOver(damaged, unwanted) {
		t.Error("a publish that is wanted, or damaged, was passed over")
	}
	if !session.PassOver(sound, unwanted) || session.PassOver(sound, unwanted) {
		t.Error("a publish for others was not passed over exactly once")
	}
	if _, err := session.Open(ctx, sound); !errors.Is(err, channel.ErrReplayed) {
		t.Errorf("its second copy gave %v", err)
	}
}

func TestAPublishThatARotationOvertakes(t *testing.T) {
	socket := filepath.Join(salttest.TempDir(t), "control")
	master := salttest.NewMaster(t, salttest.Latest, salttest.MasterOptions{Config: value.NewMap("brine_control_socket", socket)})
	master.StartBrine(t)
	local := clienttest.Of(t, master)
	identity := &channel.Identity{ID: "web", Key: must(crypt.GenerateKey()), Trust: &channel.Trust{}}
	ctx, cancel := context.WithTimeout(t.Context(), salttest.Patience)
	defer cancel()

	for _, finish := range []bool{false, true} {
		signIns := &signInCounter{}
		options := &channel.Options{Cipher: crypt.OAEPSHA1, Signing: crypt.PKCS1SHA1, Shared: &channel.Shared{}, FinishOldKey: finish}
		session := channel.NewSession(identity, channel.Address{Host: realsalt.Loopback, RetPort: master.RetPort}, options, signIns)
		subscription := must(session.Subscribe(ctx))
		context.AfterFunc(ctx, subscription.Close)
		next := func() []byte {
			must(local.Publish(ctx, client.Job{Target: "web", Function: "test.ping"}))
			return must(subscription.Receive())
		}
		first, second := next(), next()
		if err := errors.Join(control.Client(socket).RotateKey(ctx), session.SignIn(ctx)); err != nil {
			t.Fatal(err)
		}
		_, err := session.Open(ctx, first)
		if finish && (err != nil || signIns.count != 2) || !finish && (!errors.Is(err, channel.ErrUndecodable) || signIns.count != 3) {
			t.Errorf("with FinishOldKey %v, opening it gave %v, after %d sign-ins", finish, err, signIns.count)
		}
		must(session.Open(ctx, next()))
		if _, err := session.Open(ctx, second); !errors.Is(err, channel.ErrUndecodable) {
			t.Errorf("with FinishOldKey %v, the old key after the new one gave %v", finish, err)
		}
	}
}
