package swarm

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"brine/internal/host/cachedir"
	"brine/internal/wire/crypt"
)

// A master that has accepted a swarm's keys must know them after brine is upgraded.
// The fixture is the cache of the release that first wrote format 1, and is never written again.
func TestAStoredKeyIsFoundByItsID(t *testing.T) {
	cache := t.TempDir()
	t.Setenv(cachedir.Variable, cache)
	if err := os.CopyFS(cache, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	stored := must(os.ReadFile(must(filepath.Glob("testdata/format1/keys/*/*.pub"))[0]))
	if !must((&Swarm{}).keyOf("sim-0")).Public().Equal(must(crypt.ParsePublicKey(string(stored)))) {
		t.Error("sim-0 got a new key")
	}
}

func TestNewIDsShareAFewOrdinaryKeysThatLast(t *testing.T) {
	t.Setenv(cachedir.Variable, t.TempDir())
	first, later, distinct := &Swarm{}, &Swarm{}, map[string]bool{}
	for i := range 100 {
		id := fmt.Sprint("sim-", i)
		key := must(first.keyOf(id)).Public()
		if distinct[key.PEM()] = true; !key.Equal(must(later.keyOf(id)).Public()) || key.Equal(WeakKey(id).Public()) {
			t.Fatalf("the key of %s changed, or is weak", id)
		}
	}
	if len(distinct) != 4 {
		t.Errorf("there are %d keys", len(distinct))
	}
}
