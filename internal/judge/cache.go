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
type cache struct {
	dir    string
	recent *lru.Cache[string, outcome]
	asking sync.Map // a channel for each key, closed once it is answered
}

type outcome struct {
	answer answer
	err    error
}

func newCache(dir string) *cache {
	recent, _ := lru.New[string, outcome](1 << 16) // fails only on a size under 1
	return &cache{dir: dir, recent: recent}
}

// get returns the answer about a text of that length, from ask if it is not known.
func (c *cache) get(ctx context.Context, key string, length int, ask func() (answer, error)) (answer, error) {
	name := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %s", length, key)))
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
			return answer{}, errStopped
		}
	}
	defer c.asking.Delete(name)

	if o, ok := c.recent.Get(name); ok {
		return o.answer, o.err
	}
	a, ok := c.load(name)
	var err error
	if !ok || !a.fits(length) {
		if a, err = ask(); err == nil {
			c.store(name, a)
		}
	}
	// A useless reply was paid for, and would be the same again. It is not stored, so that a repaired server is asked.
	if err == nil || errors.Is(err, errNoVerdict) || errors.Is(err, errCut) {
		c.recent.Add(name, outcome{a, err})
	}
	return a, err
}

func (c *cache) path(name string) string { return filepath.Join(c.dir, name[:2], name[2:]+".json") }

func (c *cache) load(name string) (a answer, ok bool) {
	if c.dir == "" {
		return a, false
	}
	data, err := os.ReadFile(c.path(name))
	return a, err == nil && json.Unmarshal(data, &a) == nil
}

// store ignores errors: a file that is missing or half written only means that the question is asked again.
func (c *cache) store(name string, a answer) {
	if c.dir != "" && os.MkdirAll(filepath.Dir(c.path(name)), 0o700) == nil {
		data, _ := json.Marshal(a)
		_ = os.WriteFile(c.path(name), data, 0o600)
	}
}
