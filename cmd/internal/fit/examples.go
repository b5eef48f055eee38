package main

import (
	"hash/crc32"
	"math/rand/v2"
	"slices"

	"github.com/fumbleprof/fumble/cmd/internal/calibrate"
	"github.com/fumbleprof/fumble/internal/judge/local"
	"github.com/fumbleprof/fumble/internal/text"
)

type example struct {
	pair        local.Pair
	yes, denies bool
	vector      []float32
}

// The kinds of row that would overrule an earlier statement of the claim, and those that would leave it be.
var (
	denying = []string{"negated", "superseded", "correction", "wrong-value", "wrong_value"}
	silent  = []string{"omitted", "deleted"}
)

// examples returns each row as it is, and some again in the other forms that the judge reads.
func examples(task local.Task, rows []calibrate.Row) (all []*example) {
	flat := func(s string) []text.Piece { return text.Flatten(s, task.PassageBytes) }
	for _, row := range rows {
		add := func(pieces []text.Piece, yes, denies bool) {
			if len(pieces) > 0 {
				all = append(all, &example{pair: task.Pair(row.Claim, pieces), yes: yes, denies: denies})
			}
		}
		random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(row.Claim+row.Text))), 0))
		padded := func(own []text.Piece) []text.Piece {
			for size(own) < task.PassageBytes*2/3 {
				other := rows[random.IntN(len(rows))]
				switch {
				case sharesTopic(row.Claim, other.Claim):
				case random.IntN(2) == 0:
					own = slices.Concat(own, flat(other.Text))
				default:
					own = slices.Concat(flat(other.Text), own)
				}
			}
			return own
		}
		own, denies := flat(row.Text), slices.Contains(denying, row.Kind)
		add(own, row.Label, denies)

		// Most passages of a long context are full, and beside the point.
		switch draw := random.IntN(6); {
		case draw == 0:
			add(padded(nil), false, false)
		case draw <= 2 && size(own) < task.PassageBytes*2/3:
			add(padded(own), row.Label, denies)
		}

		isSilent := slices.Contains(silent, row.Kind)
		mayFollow := isSilent || denies && row.Kind != "superseded"
		switch {
		case task != local.Claims || !mayFollow:
		case random.IntN(3) > 0: // a later passage is read after the claim's last statement
			add(slices.Concat(flat(row.Claim), padded(own)), isSilent, denies)
		default: // single sentences are read for evidence
			add(flat(row.Claim), true, false)
			add(padded(nil)[:1], false, false)
		}
	}
	return all
}

func size(pieces []text.Piece) (bytes int) {
	for _, piece := range pieces {
		bytes += len(piece.Text)
	}
	return bytes
}

func sharesTopic(a, b string) bool {
	words := text.Topic(a)
	return slices.ContainsFunc(text.Topic(b), func(word string) bool { return slices.Contains(words, word) })
}
