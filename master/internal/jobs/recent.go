package jobs

import (
	"crypto/sha256"
	"strings"
	"sync"
)

// Recent remembers the last few things that it was shown, in bounded memory.
type Recent struct {
	size int

	mu           sync.Mutex
	newer, older map[[16]byte]bool
}

// NewRecent returns a set that holds at least the last size entries.
func NewRecent(size int) *Recent {
	return &Recent{size: size, newer: map[[16]byte]bool{}}
}

// Add remembers the entry that parts name, and reports whether it is new.
func (r *Recent) Add(parts ...string) bool {
	key := keyOf(parts)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer[key] || r.older[key] {
		return false
	}
	if len(r.newer) >= r.size {
		r.older, r.newer = r.newer, map[[16]byte]bool{}
	}
	r.newer[key] = true
	return true
}

// Has reports whether the entry is remembered.
func (r *Recent) Has(parts ...string) bool {
	key := keyOf(parts)
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.newer[key] || r.older[key]
}

func keyOf(parts []string) [16]byte {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return [16]byte(sum[:])
}
