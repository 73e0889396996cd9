package swarm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"brine/internal/host/cachedir"
	"brine/internal/wire/crypt"
)

// weakKeys finds its primes once for all the runs of a process.
var weakKeys = sync.OnceValue(crypt.NewWeakKeys)

// WeakKey is the key of the simulated minion with this id, on masters that serve one run alone.
func WeakKey(id string) *crypt.PrivateKey { return weakKeys().For(id) }

// poolSize is how many ordinary keys the minions share. It decides which one an id has, so it must never change.
const poolSize = 4

type pooledKey struct {
	once sync.Once
	key  *crypt.PrivateKey
	err  error
}

// keyOf gives each id the same key every time.
func (s *Swarm) keyOf(id string) (*crypt.PrivateKey, error) {
	if s.config.Key != nil {
		return s.config.Key, nil
	}
	if s.config.OwnMaster {
		return WeakKey(id), nil
	}
	// A hash makes a file name of any id.
	sum := sha256.Sum256([]byte(id))
	name := hex.EncodeToString(sum[:16])
	keys, err := cachedir.Dir("keys")
	if err != nil {
		return nil, err
	}
	// A master may have accepted the key that an earlier release made for this id alone.
	own := filepath.Join(keys, name[:2])
	if _, err := os.Stat(filepath.Join(own, name+".pem")); !errors.Is(err, fs.ErrNotExist) {
		return crypt.LoadOrCreateKey(own, name, crypt.KeyBits)
	}
	slot := int(sum[0]) % poolSize
	pooled := &s.pool[slot]
	pooled.once.Do(func() {
		var dir string
		if dir, pooled.err = cachedir.Dir("keys", "pool"); pooled.err == nil {
			pooled.key, pooled.err = crypt.LoadOrCreateKey(dir, strconv.Itoa(slot), crypt.KeyBits)
		}
	})
	return pooled.key, pooled.err
}

// assignKeys gives the members their keys, on every core.
func (s *Swarm) assignKeys(ctx context.Context, members []*Member) error {
	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, member := range members {
		if working.Err() != nil {
			break
		}
		workers.Go(func() error {
			key, err := s.keyOf(member.id)
			if err != nil {
				return fmt.Errorf("the key of %s: %w", member.id, err)
			}
			member.key.Store(key)
			simulated := member.group.simulator.New(member.id, key, member.grains(), member.observe)
			simulated.Replay(s.config.Repertoires[member.id], member.group.StartCold)
			member.minion.Store(simulated)
			s.keyed.Add(1)
			return nil
		})
	}
	if err := cmp.Or(workers.Wait(), ctx.Err()); err != nil || s.config.Admit == nil || len(members) == 0 {
		return err
	}
	keys := make(map[string]string, len(members))
	for _, member := range members {
		keys[member.id] = member.Key().Public().PEM()
	}
	return s.config.Admit(ctx, keys)
}
