package managed

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"brine/internal/host/atomicfile"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/internal/wire/crypt"
	"brine/scenarios"
	"brine/sim/internal/deploy"
)

// keyring admits minions to masters that are private.
type keyring struct {
	// daemonKey is that of every real minion and syndic.
	daemonKey func() (*crypt.PrivateKey, error)
	// behind has the master of each minion that is behind a syndic.
	behind map[string]*master
	// held has the ids whose keys stay pending, each with the key that was accepted before.
	held    map[string]string
	holding *sync.Mutex
}

func newKeyring() keyring {
	return keyring{daemonKey: sync.OnceValues(crypt.GenerateKey), behind: map[string]*master{}, held: map[string]string{}, holding: new(sync.Mutex)}
}

// private is true of masters that may hold the user's secrets, which any local user can reach, and of one that others can.
func (t *target) private() bool {
	return t.flags.FileRoot+t.flags.PillarRoot+t.flags.MasterOverlay+t.flags.MasterListen != ""
}

// refuseStrangers turns off each way in which Salt accepts a key by itself.
func refuseStrangers(options *value.Map) {
	options.Set("auto_accept", false).Delete("open_mode")
	options.Delete("autosign_file")
}

// holdGuests has every other key accepted by a pattern.
func (d *deployment) holdGuests(m *master, options *value.Map) error {
	options.Set("auto_accept", false).Set("autosign_file", m.autosignFile())
	return d.writeAutosign(m)
}

func (m *master) autosignFile() string { return filepath.Join(m.daemon.Root.Dir, "autosign") }

func (d *deployment) writeAutosign(m *master) error {
	held := []string{deploy.GuestPrefix}
	for id := range d.held {
		held = append(held, regexp.QuoteMeta(id)+"$")
	}
	return atomicfile.Write(m.autosignFile(), []byte("(?!"+strings.Join(held, "|")+").*\n"), 0o600)
}

func (d *deployment) HoldKeys(ids []string, held bool) (err error) {
	d.holding.Lock()
	defer d.holding.Unlock()
	for _, id := range ids {
		if held {
			key, _ := os.ReadFile(filepath.Join(d.masters[0].pkiDir, "minions", id)) // Another fault may have taken it.
			d.held[id] = cmp.Or(d.held[id], string(key))
			continue
		}
		// A private master would leave it pending, if it were offered only later.
		if d.private() && d.held[id] != "" {
			err = cmp.Or(err, d.Admit(context.Background(), map[string]string{id: d.held[id]}))
		}
		delete(d.held, id)
	}
	for _, m := range d.masters {
		err = cmp.Or(err, d.writeAutosign(m))
	}
	return err
}

// Admit files the keys as accepted. A master reads its folder afresh for each sign-in.
func (d *deployment) Admit(ctx context.Context, keys map[string]string) error {
	for id, key := range keys {
		masters := d.masters
		if lower := d.behind[id]; lower != nil {
			masters = []*master{lower}
		}
		for _, m := range masters {
			if err := m.accept(id, key); err != nil {
				return fmt.Errorf("accepting the key of %s: %w", id, err)
			}
		}
		if ctx.Err() != nil {
			break
		}
	}
	return ctx.Err()
}

func (m *master) accept(id, key string) error {
	dir := filepath.Join(m.pkiDir, "minions")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, id), []byte(key), 0o644)
}

// admitDaemon gives a real minion or a syndic a key that private masters know.
func (d *deployment) admitDaemon(root realsalt.Root, id string) error {
	if !d.private() {
		return nil
	}
	key, err := d.daemonKey()
	if err != nil {
		return err
	}
	if err := realsalt.WriteKey(root, "minion", key); err != nil {
		return err
	}
	return d.Admit(context.Background(), map[string]string{id: key.Public().PEM()})
}

func (d *deployment) admitAbsent(ctx context.Context) error {
	count := d.order.Scenario.Master.AbsentKeys
	if count == 0 {
		return nil
	}
	key, err := crypt.GenerateKey()
	if err != nil {
		return err
	}
	keys, public := make(map[string]string, count), key.Public().PEM()
	for _, id := range (scenarios.Group{IDStyle: deploy.AbsentPrefix + "{n}", Count: count}).IDs() {
		keys[id] = public
	}
	return d.Admit(ctx, keys)
}
