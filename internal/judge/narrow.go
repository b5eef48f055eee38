package judge

import (
	"context"
	"slices"
)

// narrow takes excerpts that state the claim, and returns the least of each that does.
func (q localQuestion) narrow(ctx context.Context, excerpts []excerpt) (least []excerpt, err error) {
	for _, e := range excerpts {
		units := e.units()
		if len(units) < 2 {
			least = append(least, e)
			continue
		}
		stating, err := q.statingAlone(ctx, units)
		if stating == nil && err == nil {
			units, err = q.trim(ctx, units)
			stating = []excerpt{units}
		}
		if err != nil {
			return nil, err
		}
		least = append(least, stating...)
	}
	return least, nil
}

// statingAlone returns the units that state the claim by themselves, in order. A short one can seem to by
// chance, so they are taken from the likeliest down, for as long as what is left plainly states it.
func (q localQuestion) statingAlone(ctx context.Context, units excerpt) (stating []excerpt, err error) {
	all, err := q.score(ctx, q.pairs(slices.Collect(slices.Chunk(units, 1))))
	if err != nil {
		return nil, err
	}
	least := float32(cut)
	if !units.asserts(q.claim) { // then the whole was no evidence
		least = plainCut
	}
	rest, taken := units, make([]bool, len(units))
	for len(rest) > 0 {
		best := -1
		for i, s := range all {
			if !taken[i] && s.States > least && (best < 0 || s.States > all[best].States) {
				best = i
			}
		}
		if best < 0 {
			break
		}
		if len(rest) < len(units) {
			left, err := q.score(ctx, q.pairs([]excerpt{rest}))
			if err != nil {
				return nil, err
			}
			if left[0].States < plainCut {
				break
			}
		}
		taken[best] = true
		rest = slices.DeleteFunc(slices.Clone(rest), func(p placed) bool { return p.span() == units[best].span() })
	}
	for i := range units {
		if taken[i] {
			stating = append(stating, units[i:i+1])
		}
	}
	return stating, nil
}

// lastWord reads a passage that contradicts the claim sentence by sentence. It returns those that do so, and
// the passage from where it goes on to state the claim after all, if it does: the model may miss that in the whole.
func (q localQuestion) lastWord(ctx context.Context, passage excerpt) (denying, corrected excerpt, err error) {
	alone := slices.Collect(slices.Chunk(passage, 1))
	rulings, err := q.read(ctx, alone)
	denying = slices.Concat(only(alone, rulings, denied)...)
	for i := len(rulings) - 1; i > 0 && err == nil; i-- {
		if rulings[i] == stated && slices.Contains(rulings[:i], denied) {
			rest, err := q.read(ctx, []excerpt{passage[i:]})
			if err == nil && rest[0] == stated {
				corrected = passage[i:]
			}
			return denying, corrected, err
		}
	}
	return denying, nil, err
}

// trim drops units from each end for as long as the rest state the claim. None does alone.
func (q localQuestion) trim(ctx context.Context, e excerpt) (excerpt, error) {
	for _, front := range []int{1, 0} {
		for len(e) > 2 {
			shorter := e[front : len(e)-1+front]
			rulings, err := q.read(ctx, []excerpt{shorter})
			if err != nil {
				return nil, err
			}
			if rulings[0] != stated {
				break
			}
			e = shorter
		}
	}
	return e, nil
}
