package readers

import (
	"slices"
	"strings"
	"time"

	"github.com/fumbleprof/fumble/traces"
)

func byStart(a, b *traces.Call) int { return a.Start.Compare(b.Start) }

// breakTies orders calls that began and ended at one instant by whose reply another holds. It reports whether that was enough.
func breakTies(calls []*traces.Call) (ordered bool) {
	const most = 200 // each is compared with each
	slices.SortStableFunc(calls, byStart)
	ordered = true
	for len(calls) > 0 {
		n := 1
		for n < len(calls) && calls[n].Start.Equal(calls[0].Start) && !calls[n].End.After(calls[n].Start) {
			n++
		}
		tied := calls[:n]
		for calls = calls[n:]; len(tied) > 1 && len(tied) <= most; tied = tied[1:] {
			isFirst := func(call *traces.Call) bool {
				return !slices.ContainsFunc(tied, func(other *traces.Call) bool { return other != call && follows(call, other) })
			}
			i := slices.IndexFunc(tied, isFirst)
			if i < 0 || slices.ContainsFunc(tied[i+1:], isFirst) {
				break
			}
			tied[0], tied[i] = tied[i], tied[0]
		}
		ordered = ordered && len(tied) == 1
	}
	return ordered
}

func follows(call, earlier *traces.Call) bool {
	return slices.ContainsFunc(earlier.Output, func(reply traces.Message) bool {
		said := strings.TrimSpace(reply.Text())
		return said != "" && slices.ContainsFunc(call.Context, func(m traces.Message) bool { return strings.Contains(m.Text(), said) })
	})
}

// putInOrder sorts and numbers calls, and mends what coarse or missing clocks do to them.
func putInOrder(calls []*traces.Call) {
	slices.SortStableFunc(calls, byStart)
	for i, call := range calls {
		call.Seq = i + 1
		if i > 0 {
			before := calls[i-1]
			// JavaScript cuts a start to the millisecond, so a call can seem to begin before the last one ended.
			overlap := before.End.Sub(call.Start)
			cutShort := overlap > 0 && overlap < time.Millisecond && call.Start.Nanosecond()%1e6 == 0
			if cutShort && call.Start.After(before.Start) {
				before.End = call.Start
			}
			if !call.Start.After(before.Start) {
				call.Start = before.Start.Add(1)
			}
		}
		if call.End.Before(call.Start) {
			call.End = call.Start
		}
	}
}
