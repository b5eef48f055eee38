package judge

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fumbleprof/fumble/internal/judge/local"
)

// A localModel scores pairs by the worker, each distinct one once. It is safe for concurrent use.
type localModel struct {
	cache    *cache[scores]
	spending Spending

	turn   chan struct{} // held by whoever uses the rest
	worker local.Worker
	// failure stands for the rest of the run, so that no more time goes on starting workers.
	failure error
	crashes int // in a row
	read    int
	told    time.Time
}

// scores are what each head makes of a pair.
type scores struct{ States, Denies, Notices float32 }

const (
	// batchPairs take some seconds, which a twin that is waiting on its fault may have to wait.
	batchPairs  = 8
	mostCrashes = 3
	tellEvery   = 15 * time.Second
)

func newLocalModel(folder string, o Options) *localModel {
	return &localModel{
		cache: newCache[scores](o.CacheDir), turn: make(chan struct{}, 1),
		worker: local.Worker{Folder: folder, Note: o.note}, told: time.Now(),
	}
}

func localKey(pair local.Pair) string { return local.Version() + "\x00" + pair[0] + "\x00" + pair[1] }

func (m *localModel) score(ctx context.Context, pairs []local.Pair) (all []scores, err error) {
	isKnown := func(pair local.Pair) bool {
		_, known := m.cache.known(localKey(pair))
		return known
	}
	for batch := range slices.Chunk(pairs, batchPairs) {
		if unknown := slices.DeleteFunc(slices.Clone(batch), isKnown); len(unknown) > 0 {
			// Another trial may have asked the same while this one waited.
			err = m.inTurn(ctx, func() error { return m.ask(ctx, slices.DeleteFunc(unknown, isKnown)) })
		}
		if err != nil {
			return nil, err
		}
		for _, pair := range batch {
			s, _ := m.cache.known(localKey(pair))
			all = append(all, s)
		}
	}
	return all, nil
}

// inTurn has the worker to itself for work, which it does again if the worker crashes.
func (m *localModel) inTurn(ctx context.Context, work func() error) error {
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return errStopped
	}
	for m.failure == nil {
		switch err := work(); {
		case ctx.Err() != nil:
			return errStopped
		case !errors.As(err, new(local.Failure)):
			m.crashes = 0
			return err
		case errors.Is(err, local.ErrCrashed) && m.crashes+1 < mostCrashes:
			m.crashes++
			m.worker.Note("the local judge's worker died or hung, and is started again")
		default:
			m.failure = err
		}
	}
	return m.failure
}

func (m *localModel) ask(ctx context.Context, pairs []local.Pair) error {
	slices.SortFunc(pairs, func(a, b local.Pair) int { return slices.Compare(a[:], b[:]) })
	if pairs = slices.Compact(pairs); len(pairs) == 0 {
		return nil
	}
	if err := m.spending.admit(ctx); err != nil {
		return err
	}
	vectors, tokens, err := m.worker.Encode(ctx, pairs)
	m.spending.addTokens(local.Model, tokens, 0)
	heads := local.Fitted()
	for i, v := range vectors {
		m.cache.keep(localKey(pairs[i]), scores{heads.States.Score(v), heads.Denies.Score(v), heads.Notices.Score(v)})
	}
	if m.read += len(vectors); time.Since(m.told) > tellEvery {
		m.told = time.Now()
		m.worker.Note("passages that the local judge has read so far: %d", m.read)
	}
	return err
}

func (m *localModel) start(ctx context.Context) error {
	return m.inTurn(ctx, func() error { return m.worker.Start(ctx) })
}

func (m *localModel) close() {
	m.turn <- struct{}{}
	m.worker.Close()
	<-m.turn
}
