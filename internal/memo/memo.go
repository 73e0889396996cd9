// Package memo remembers results that are costly to make again, within a bound.
package memo

import "sync"

// entryWeight is what any entry costs on top of its own weight.
const entryWeight = 128

// Cache is a map, safe for concurrent use, that starts afresh when it is full. A nil *Cache remembers nothing.
type Cache[K comparable, V any] struct {
	mu            sync.RWMutex
	entries       map[K]V
	weight, limit int
}

// New returns a cache for entries that weigh up to limit in all, in rough bytes.
func New[K comparable, V any](limit int) *Cache[K, V] {
	return &Cache[K, V]{entries: map[K]V{}, limit: limit}
}

// Get returns the value under key, if it is still there.
func (c *Cache[K, V]) Get(key K) (v V, ok bool) {
	if c == nil {
		return v, false
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	v, ok = c.entries[key]
	return v, ok
}

// Put stores v, unless it alone would fill the cache.
func (c *Cache[K, V]) Put(key K, v V, weight int) {
	if weight += entryWeight; c == nil || weight > c.limit {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.weight += weight; c.weight > c.limit {
		clear(c.entries)
		c.weight = weight
	}
	c.entries[key] = v
}
