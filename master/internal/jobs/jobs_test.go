package jobs

import (
	"crypto"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"brine/internal/py/value"
)

func open(t *testing.T, dir string) *Cache {
	t.Helper()
	cache, err := Open(dir, crypto.SHA256, true)
	if err != nil {
		t.Fatal(err)
	}
	return cache
}

func TestARestartWithTheSameClockReusesNoJID(t *testing.T) {
	dir, seen := t.TempDir(), map[string]bool{}
	stopped := func() time.Time { return time.Date(2026, 12, 31, 23, 59, 59, 999998000, time.UTC) }
	for range 2 {
		cache, next := open(t, dir), JIDs(stopped)
		for range 2 {
			jid, err := cache.Claim(next)
			if _, valid := StartTime(jid); err != nil || !valid || seen[jid] {
				t.Fatalf("got %q, %v after %v", jid, err, seen)
			}
			seen[jid] = true
		}
	}
	if !seen["20270101000000000001"] {
		t.Errorf("the jids did not run on into the new year: %v", seen)
	}
}

func TestOfCopiesThatRaceOneIsFirst(t *testing.T) {
	cache := open(t, t.TempDir())
	for _, id := range []string{"web", jidFile, noCacheFile} {
		var firsts atomic.Int32
		var copies sync.WaitGroup
		for range 16 {
			copies.Go(func() {
				first, err := cache.SaveReturn("1", id, value.NewMap("return", true, "out", "nested"))
				if err != nil {
					t.Error(err)
				} else if first {
					firsts.Add(1)
				}
			})
		}
		copies.Wait()
		if firsts.Load() != 1 {
			t.Errorf("%d returns of %s were the first", firsts.Load(), id)
		}
	}
	returns, err := cache.Returns("1")
	if want := value.NewMap("web", value.NewMap("return", true, "out", "nested")); err != nil || !value.Equal(returns, want) {
		t.Errorf("the cache holds %v, %v", returns, err)
	}
}

func TestAReturnAfterExpiryIsKept(t *testing.T) {
	cache := open(t, t.TempDir())
	for _, id := range []string{"early", "late"} {
		if err := cache.Expire(time.Now().Add(time.Hour)); err != nil {
			t.Fatal(err)
		}
		if _, err := cache.SaveReturn("1", id, value.NewMap("return", 1)); err != nil {
			t.Fatal(err)
		}
	}
	if err := cache.Expire(time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	if returns, _ := cache.Returns("1"); returns.Len() != 1 || !returns.Has("late") {
		t.Errorf("the cache holds %v", returns)
	}
}

func TestRecentIsBounded(t *testing.T) {
	recent := NewRecent(2)
	for _, entry := range []string{"a", "b", "c", "d", "e"} {
		recent.Add(entry)
	}
	if recent.Has("a") || !recent.Has("d") || recent.Add("e") {
		t.Error("it must forget the oldest, and keep the last two")
	}
}
