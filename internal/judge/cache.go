package judge

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

// CacheDir returns the folder for answers: $FUMBLE_CACHE, or else one in the user's
// cache folder. It returns "" if that variable is "off", or the user has no such folder.
func CacheDir() string {
	switch dir := os.Getenv("FUMBLE_CACHE"); dir {
	case "off":
		return ""
	case "":
		if dir, err := os.UserCacheDir(); err == nil {
			return filepath.Join(dir, "fumble", "judge")
		}
		return ""
	default:
		return filepath.Join(dir, "judge")
	}
}

// A cache keeps answers in memory and, if it can, on disk. A question that is asked
// twice at once is paid for once.
type cache[T any] struct {
	dir    string
	recent *lru.Cache[string, outcome[T]]
	asking sync.Map // a channel for each key, closed once it is answered
}

type outcome[T any] struct {
	answer T
	err    error
}

func newCache[T any](dir string) *cache[T] {
	recent, _ := lru.New[string, outcome[T]](1 << 16) // fails only on a size under 1
	return &cache[T]{dir: dir, recent: recent}
}

func nameOf(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }

// get returns the answer, from ask unless one is known that fits.
func (c *cache[T]) get(ctx context.Context, key string, fits func(T) bool, ask func() (T, error)) (a T, err error) {
	name := nameOf(key)
	done := make(chan struct{})
	defer close(done)
	for {
		other, busy := c.asking.LoadOrStore(name, done)
		if !busy {
			break
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return a, errStopped
		}
	}
	defer c.asking.Delete(name)

	if o, ok := c.recent.Get(name); ok && o.err != nil {
		return o.answer, o.err
	}
	if a, known := c.known(key); known && fits(a) {
		return a, nil
	}
	switch a, err = ask(); {
	case err == nil:
		c.keep(key, a)
	case errors.Is(err, errNoVerdict), errors.Is(err, errCut):
		// A useless reply was paid for, and would be the same again. It is not stored, so that a repaired server is asked.
		c.recent.Add(name, outcome[T]{a, err})
	}
	return a, err
}

func (c *cache[T]) path(name string) string { return filepath.Join(c.dir, name[:2], name[2:]+".json") }

func (c *cache[T]) known(key string) (a T, ok bool) {
	name := nameOf(key)
	if o, ok := c.recent.Get(name); ok || c.dir == "" {
		return o.answer, ok
	}
	data, err := os.ReadFile(c.path(name))
	if err != nil || json.Unmarshal(data, &a) != nil {
		return a, false
	}
	c.recent.Add(name, outcome[T]{answer: a})
	return a, true
}

// keep ignores errors: a file that is missing or half written only means that the question is asked again.
func (c *cache[T]) keep(key string, a T) {
	name := nameOf(key)
	c.recent.Add(name, outcome[T]{answer: a})
	if c.dir != "" && os.MkdirAll(filepath.Dir(c.path(name)), 0o700) == nil {
		data, _ := json.Marshal(a)
		_ = os.WriteFile(c.path(name), data, 0o600)
	}
}
