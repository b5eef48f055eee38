package english

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/kljensen/snowball/english"

	"github.com/fumbleprof/fumble/internal/text"
)

var (
	//go:embed cues.txt
	cuesText string
	//go:embed senses.txt
	sensesText string
)

// A cue is a set of parts that a word can play.
type cue uint32

const (
	plain   cue = 1 << iota // carries no topic
	light                   // carries little
	not                     // denies its clause
	without                 // denies only what follows
	until                   // cancels a denial: "not until Friday"
	below                   // bounds the value that follows
	above
	ceiling // bounds a value on either side of it
	floor
	opens     // starts a clause
	condition // its clause asserts nothing
	asks
	planned
	done
	former
	unknown
	corrects   // takes back something said
	interjects // does so at the start of a sentence
	changes    // may do so
	refers
	person
	gap   // says that something is lacking
	wants // may say so
	given // says so when denied
	source
	halts
	requests
	courtesy
	offers
)

// cueNames spells the cues for cues.txt, in their order.
const cueNames = "plain light not without until below above ceiling floor opens condition asks planned done" +
	" former unknown corrects interjects changes refers person gap wants given source halts requests courtesy offers"

// longestPhrase is the most words in an entry of the lexicon.
const longestPhrase = 4

// A meaning is what the lexicon knows of a word or phrase.
type meaning struct {
	stem string
	cues cue
	// senses and fields number the lines of senses.txt that list it, as the same and as related.
	senses, fields []int
}

type lexicon struct {
	cues     map[string]cue     // by the words as written
	meanings map[string]meaning // by their stems
	base     map[string]string
	starts   map[string]bool              // the stems that a phrase starts with
	recent   *lru.Cache[string, *meaning] // stemming is the dearest step in reading a word
}

var vocabulary = sync.OnceValue(func() *lexicon {
	recent, _ := lru.New[string, *meaning](1 << 15) // fails only on a size under 1
	x := &lexicon{
		cues: map[string]cue{}, meanings: map[string]meaning{},
		base: map[string]string{}, starts: map[string]bool{}, recent: recent,
	}
	for n, line := range strings.Split(sensesText, "\n") {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			x.addSense(n, line)
		}
	}
	for names, phrases := range text.ReadLists(cuesText) {
		var cues cue
		for name := range strings.FieldsSeq(names) {
			cues |= 1 << slices.Index(strings.Fields(cueNames), name)
		}
		for _, phrase := range phrases {
			x.cues[phrase] |= cues
			if first, _, several := strings.Cut(phrase, " "); several {
				x.starts[x.stem(first)] = true
			}
		}
	}
	return x
})

func (x *lexicon) addSense(n int, line string) {
	list := strings.Split(strings.TrimLeft(line, "=~! "), ", ")
	for _, phrase := range list {
		switch line[0] {
		case '!':
			x.base[phrase], x.base[phrase+"s"] = phrase+"!", phrase+"!"
			continue
		case '=':
			x.base[phrase] = list[0]
			continue
		}
		stems := strings.Fields(strings.TrimPrefix(phrase, "-"))
		for i, word := range stems {
			stems[i] = x.stem(word)
		}
		if len(stems) > 1 {
			x.starts[stems[0]] = true
		}
		key := strings.Join(stems, " ")
		m := x.meanings[key]
		if line[0] == '~' {
			m.fields = append(m.fields, n)
		} else {
			m.senses = append(m.senses, n)
		}
		if phrase[0] == '-' {
			m.cues |= not
		}
		x.meanings[key] = m
	}
}

func (x *lexicon) stem(word string) string {
	if base, ok := x.base[word]; ok {
		word = base
		if strings.HasSuffix(word, "!") {
			return word
		}
	}
	return english.Stem(word, true)
}

// word looks up one word in lower case.
func (x *lexicon) word(word string) *meaning {
	m, ok := x.recent.Get(word)
	if !ok {
		word = strings.Clone(word) // or the table would keep the whole message
		m, _ = x.phrase(word, x.stem(word))
		x.recent.Add(word, m)
	}
	return m
}

// phrase looks up words as they are written and as stems, and reports whether they make one term.
func (x *lexicon) phrase(written, stems string) (*meaning, bool) {
	m, listed := x.meanings[stems]
	m.stem, m.cues = stems, m.cues|x.cues[written]
	return &m, listed || m.cues&(plain|light) != 0
}

func overlap(a, b []int) bool {
	return slices.ContainsFunc(a, func(n int) bool { return slices.Contains(b, n) })
}
