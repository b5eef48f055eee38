// Package memo remembers recent results by the text that they were computed from.
package memo

import (
	"hash/maphash"
	"sync"
)

// A Table holds at most twice its size in entries. It keeps a 128-bit hash of
// each text, not the text, so long messages are not held in memory.
type Table[V any] struct {
	mu         sync.Mutex
	size       int
	seeds      [2]maphash.Seed
	young, old map[[2]uint64]V
}

// New returns a table that keeps at least the size most recent entries.
func New[V any](size int) *Table[V] {
	return &Table[V]{size: size, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}
}

func (t *Table[V]) key(text string) [2]uint64 {
	return [2]uint64{maphash.String(t.seeds[0], text), maphash.String(t.seeds[1], text)}
}

// Get returns the value stored for text.
func (t *Table[V]) Get(text string) (V, bool) {
	key := t.key(text)
	t.mu.Lock()
	defer t.mu.Unlock()
	value, ok := t.young[key]
	if !ok {
		if value, ok = t.old[key]; ok {
			t.put(key, value)
		}
	}
	return value, ok
}

// Put stores the value for text.
func (t *Table[V]) Put(text string, value V) {
	key := t.key(text)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.put(key, value)
}

func (t *Table[V]) put(key [2]uint64, value V) {
	if t.young == nil || len(t.young) >= t.size {
		t.old, t.young = t.young, map[[2]uint64]V{}
	}
	t.young[key] = value
}
