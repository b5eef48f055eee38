package text

import (
	"context"
	"sync"
)

type cacheKey struct{}

// WithCache returns a context under which each message is read once. Clients resend their history
// with every call, so without one the work on a trial grows with the square of its length.
//
// The cache has no bound and lives as long as the context, so make one for each trial.
// It is safe for concurrent use.
func WithCache(ctx context.Context) context.Context {
	return context.WithValue(ctx, cacheKey{}, new(sync.Map))
}

// Cached returns what compute returned for the key under the context's cache. With no cache it
// calls compute. As with context values, each use has a key type of its own. The result is shared,
// and must not be changed.
func Cached[K comparable, V any](ctx context.Context, key K, compute func() V) V {
	cache, ok := ctx.Value(cacheKey{}).(*sync.Map)
	if !ok {
		return compute()
	}
	value, ok := cache.Load(key)
	if !ok {
		value, _ = cache.LoadOrStore(key, compute())
	}
	return value.(V)
}

// Memo returns read, made to run once for each text. Under a cache, all with one key share their results.
func Memo[K comparable, V any](ctx context.Context, key K, read func(string) V) func(string) V {
	results := Cached(ctx, key, func() *table[V] { return &table[V]{values: map[string]V{}} })
	return func(s string) V {
		results.RLock()
		value, ok := results.values[s]
		results.RUnlock()
		if !ok {
			value = read(s)
			results.Lock()
			results.values[s] = value
			results.Unlock()
		}
		return value
	}
}

type table[V any] struct {
	sync.RWMutex
	values map[string]V
}
