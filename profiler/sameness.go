package profiler

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/fumbleprof/fumble/traces"
)

// sameness knows, by case, whether all trials are the same word for word.
type sameness map[string]likeness

type likeness struct {
	digest uint64
	trials int
	varied bool
}

func (s *sameness) add(t *traces.Trial) {
	if *s == nil {
		*s = sameness{}
	}
	l := (*s)[t.Case]
	if !l.varied {
		digest := digestOf(t)
		l.varied, l.digest = digest == 0 || l.trials > 0 && digest != l.digest, digest
	}
	l.trials++
	(*s)[t.Case] = l
}

// digestOf sums its texts' hashes, so that the order of parallel calls does not show. A call's history was in earlier ones.
func digestOf(t *traces.Trial) (digest uint64) {
	add := func(messages []traces.Message) {
		for _, m := range messages {
			digest += maphash.String(idSeed, m.Text())
		}
	}
	for _, call := range t.Calls {
		add(call.Context[max(len(call.Context)-1, 0):])
		add(call.Output)
	}
	for _, h := range t.Handoffs {
		add(h.Received)
	}
	for _, o := range t.Outputs {
		digest += maphash.String(idSeed, o.Text)
	}
	return digest
}

// repeated describes the trials that are all the same, or returns "".
func (s sameness) repeated() string {
	names := slices.DeleteFunc(slices.SortedFunc(maps.Keys(s), byNumberOrName), func(name string) bool { return s[name].varied || s[name].trials < 2 })
	switch {
	case len(names) == 0:
		return ""
	case names[0] == "":
		return fmt.Sprintf("all %d trials", s[""].trials)
	case len(names) == 1:
		return "all trials of case " + names[0]
	}
	return fmt.Sprintf("within each of %d cases, such as %s, all trials", len(names), names[0])
}
