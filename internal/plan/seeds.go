package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/fumbleprof/fumble/internal/config"
)

// stream returns randomness that depends on the seed and its own name alone, so that -j cannot change it.
func stream(seed int64, name string, n int) [32]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%d/%s/%d", seed, name, n))
}

// TrialSeed fits in 31 bits, which every language's generator accepts.
func (p *Plan) TrialSeed(number int) int64 {
	key := stream(p.Seed, "trial", number)
	return int64(binary.BigEndian.Uint32(key[:]) >> 1)
}

// A Deck deals the cases in rounds, each shuffled by the seed. It is safe for concurrent use.
type Deck struct {
	Cases []config.Case
	Seed  int64

	mu    sync.Mutex
	round int
	order []int
}

// Deal returns a trial's case, or nil if there are none.
func (d *Deck) Deal(number int) *config.Case {
	if len(d.Cases) == 0 {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if round := (number - 1) / len(d.Cases); d.order == nil || round != d.round {
		d.round, d.order = round, rand.New(rand.NewChaCha8(stream(d.Seed, "round", round))).Perm(len(d.Cases))
	}
	return &d.Cases[d.order[(number-1)%len(d.Cases)]]
}
