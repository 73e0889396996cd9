package swarm

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"brine/internal/host/cachedir"
	"brine/internal/wire/crypt"
)

// weakKeys finds its primes once for all the runs of a process.
var weakKeys = sync.OnceValue(crypt.NewWeakKeys)

// keyring gives each id the same key every time.
type keyring struct {
	// weak is nil for a master that brine did not start.
	weak *crypt.WeakKeys
}

func newKeyring(ownMaster bool) *keyring {
	if ownMaster {
		return &keyring{weak: weakKeys()}
	}
	return &keyring{}
}

func (k *keyring) keyOf(id string) (*crypt.PrivateKey, error) {
	if k.weak != nil {
		return k.weak.For(id), nil
	}
	// A hash makes a file name of any id.
	sum := sha256.Sum256([]byte(id))
	name := hex.EncodeToString(sum[:16])
	dir, err := cachedir.Dir("keys", name[:2])
	if err != nil {
		return nil, err
	}
	return crypt.LoadOrCreateKey(dir, name, crypt.KeyBits)
}

// KeyOf returns the key that the minion with this id has, or would have if it were started here.
func (s *Swarm) KeyOf(id string) (*crypt.PrivateKey, error) { return s.keys.keyOf(id) }

// equip gives the members their keys, on every core.
func (s *Swarm) equip(ctx context.Context, members []*Member) error {
	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, member := range members {
		if working.Err() != nil {
			break
		}
		workers.Go(func() error {
			key, err := s.keys.keyOf(member.id)
			if err == nil {
				err = s.announce(member.id, key.Public())
			}
			if err != nil {
				return fmt.Errorf("the key of %s: %w", member.id, err)
			}
			member.key.Store(key)
			member.minion.Store(member.group.simulator.New(member.id, key, member.group.GrainsOf(member.index), member.observe))
			s.keyed.Add(1)
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func (s *Swarm) announce(id string, key *crypt.PublicKey) error {
	if s.config.BeforeSignIn == nil {
		return nil
	}
	s.announcing.Lock()
	defer s.announcing.Unlock()
	return s.config.BeforeSignIn(id, key.PEM())
}
