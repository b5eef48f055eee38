package local

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"sync"
)

// A Head scores a vector: near 1 for yes, and near -1 for no.
type Head struct {
	Bias    float32   `json:"bias"`
	Weights []float32 `json:"weights"`
}

// Score applies the head.
func (h Head) Score(vector []float32) float32 {
	sum := h.Bias
	for i, weight := range h.Weights {
		sum += weight * vector[i]
	}
	return sum
}

// Heads are what `go run ./cmd/internal/fit` writes.
type Heads struct {
	// States says that a passage holds a claim, and Denies that it negates, withdraws or replaces it.
	States Head `json:"states"`
	Denies Head `json:"denies"`
	// Notices says that an agent's output misses the claim.
	Notices Head `json:"notices"`
	// Probe is the vector of ProbePair, by which other weights are told from those that the heads fit.
	Probe []float32 `json:"probe"`
}

// ProbePair is any pair.
var ProbePair = Pair{"Spend no more than 4.2k, and have it done by Friday.", "The budget is $4,200."}

//go:embed heads.json
var headsFile []byte

// Fitted returns the heads that are built in.
var Fitted = sync.OnceValue(func() (h Heads) {
	if err := json.Unmarshal(headsFile, &h); err != nil {
		panic(err)
	}
	return h
})

// Version changes with anything that could change a pair's scores.
var Version = sync.OnceValue(func() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(revision+layers+script+string(headsFile))))
})

// Fits reports whether a vector of ProbePair is from the right weights. Rounding moves it by a few percent.
func (h Heads) Fits(vector []float32) bool {
	var distance, size float32
	for i, want := range h.Probe {
		distance, size = distance+(vector[i]-want)*(vector[i]-want), size+want*want
	}
	return distance < 0.04*size // a fifth of its length
}
