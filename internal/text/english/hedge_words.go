package english

import (
	"regexp"
	"strings"
	"sync"

	"github.com/fumbleprof/fumble/internal/text"
)

const (
	checked = `(?:verif(?:y|ied)|confirm(?:ed)?|check(?:ed)?|test(?:ed)?|validated?|proven?|measured?|reproduced?|sure|certain)`
	// Groups name the phrases that stand for a verb, which a plain statement still needs.
	hedgeWords = `(?i)\b(?:` +
		`(?:(?:i|we|they)(?:['’](?:m|re|d|ve)| am| are| have)? (?:\w+ly |just |still |only )?` +
		`(?:assum(?:e|ed|ing)|th(?:ink|ought)|believed?|suspect(?:ed)?|guess(?:ed|ing)?|expect|presume|suppose|reckon|estimated?)` +
		`|(?:my|our|the) (?:best |working |current )?(?:guess|assumption|hypothesis|hunch|theory|suspicion) is` +
		`|it(?: is|['’]s) (?:assumed|likely|possible|believed|thought)|it (?:seems|appears|looks)(?: like| as if| that))(?: that)?` +
		`|(?P<be>(?:may|might|could)(?: well)? be|(?:seems?|appears?) to be)` +
		`|(?:(?:assumed|believed|thought|presumed|said|suspected|expected|estimated|supposed|likely) to be)` +
		`|(?P<will>might|may|(?:seems?|appears?) to)` +
		`|(?:not|never|nobody|no one|nothing|none|cannot|\w+n['’]t|without|yet to)(?: (?:yet|been|be|has|have|had|is|was|of|this|these|it|below|above|here|able|to|\w+ly))* ` + checked + `(?: yet)?` +
		`|(?:needs?|needing|pending|awaiting|requires?|subject to) (?:to be )?(?:verif|confirm|check|validat)\w+|to be (?:verified|confirmed|checked)|to (?:verify|confirm)` +
		`|(?:verified|confirmed|checked)"?\s*[:=] *"?(?:false|no)` +
		`|as far as (?:i|we) (?:know|can tell)|assum(?:e|ing)(?: that)?|(?:most |very )?likely|low confidence|in theory` +
		`|(?:working )?(?:assum(?:ed|ptions?)|hypothes[ie]s)|un(?:verified|confirmed|tested|checked|proven|validated|certain|sure)` +
		`|probabl[ey]|possibly|presum(?:ably|ed)|perhaps|maybe|apparently|reportedly|supposedly|allegedly|seemingly|seems?` +
		`|tentative(?:ly)?|provisional(?:ly)?|suspected|speculati(?:ve|on)|guess(?:es)?|hunch|hearsay|tbc|afaik` +
		`)\b`

	// filler is what an aside such as "though I have not verified this myself" has beside its hedge.
	filler = " actually although anyone anything caveat confidence currently d everything far following however independently items" +
		" list m myself note now ourselves please point points re really remains status still t though treat ve yet below above "
)

var hedge = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(hedgeWords) })

// in returns the hedges in text[start:end], each with the plain words that can stand for it.
func in(text string, start, end int) []Hedge {
	var marks []Hedge
	// In a key such as assumed_limit, the underscore parts words.
	for _, at := range hedge().FindAllStringSubmatchIndex(strings.ReplaceAll(text[start:end], "_", " "), -1) {
		m := Hedge{Start: start + at[0], End: start + at[1]}
		phrase := text[m.Start:m.End]
		if phrase == "May" || phrase == "may" && strings.HasSuffix(strings.ToLower(text[start:m.Start]), "you ") { // the month, or leave to act
			continue
		}
		switch has := func(group string) bool { return at[2*hedge().SubexpIndex(group)] >= 0 }; {
		case has("be") && plural(text[start:m.Start]):
			m.Plain = "are"
		case has("be"):
			m.Plain = "is"
		case has("will"):
			m.Plain = "will"
		case strings.HasPrefix(phrase, "seem") && !strings.Contains(phrase, " "):
			m.Plain = map[bool]string{true: "is", false: "are"}[phrase == "seems"]
		}
		marks = append(marks, m)
	}
	return marks
}

func plural(subject string) bool {
	subject = strings.TrimSpace(subject)
	return strings.HasSuffix(subject, "s") && !strings.HasSuffix(subject, "ss") && !strings.HasSuffix(subject, "is") && !strings.HasSuffix(subject, "us")
}

// bare reports whether text[start:end] is about nothing but its hedges, and so must be about its neighbour.
func bare(s string, start, end int, marks []Hedge) bool {
	var rest strings.Builder
	for _, m := range marks {
		rest.WriteString(s[start:m.Start] + " ")
		start = m.End
	}
	for _, t := range text.Tokens(rest.String() + s[start:end]) {
		if t.Kind != text.Symbol && !text.Common(t.Text) && !strings.Contains(filler, " "+t.Text+" ") {
			return false
		}
	}
	return len(marks) > 0
}
