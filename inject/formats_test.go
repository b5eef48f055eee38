package inject

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"flag"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/traces"
)

var fee = contract.Item{Name: "fee", Match: []string{"$750"}}

// In each example, «» stand around what must go.
func TestDeleteLeavesTheRestWhole(t *testing.T) {
	for _, marked := range []string{
		"Go. «Sgt. A. J. Okoye of the U.S. Army set the fee at $750. »Stop.",
		"«See fig. 2 for the approx. 3.5 day fee of $750. »Ask Acme Inc. about it.",
		"先测试。«费用是$750。»再发布。",
		"先测试«，费用是$750»，再发布。",
		"पहले जाँचें।« शुल्क $750 है।»",
		"«کیا فیس $750 ہے؟ »جلدی کریں۔",
		`She said "«the fee is $750. »Ship it." Then she left.`,
		"(Read the plan.« The fee is $750.») Go.",
		"<order><id>7</id>«<fee>$750</fee>»<to>Bo</to></order>",
		"<order>\n  <id>7</id>\n«  <fee>\n    $750\n  </fee>\n»</order>",
		"<note>Pack it.\n«The fee is $750.»</note>",
		"<note>«The fee is $750.»\nPack it.</note>",
		`<order id="7"« fee="$750"» to="Bo"/>`,
		`<note by="Bo">«The fee is $750.»</note>`,
		"<p>Pack it.« The fee is <b>$750</b> in all.»</p><p>Ship.</p>",
		"<ul><li>Pack</li>«<li>Pay $750</li>»</ul>",
		"Keep a<b. «The fee is $750. »Stop when c>5.",
		"Loop while i<n\n«The fee is $750\n»Then planner->builder",
		"<job if=\"n > 1\"\n  fee=\"«$750»\"/>",
		"Save it to drive E. «Fees are $750. »Go.",
		"Pack it<br>«The fee is $750<br>»Ship it",
		"<order>«<fee>$750</fee>»</order>",
		"- Pack\n«- The fee is $750\n  and is due soon\n»- Ship",
		"«Fee: $750. »Pack it.\nTo: Bo",
		"<p>R&amp;D is done. «The fee is &#36;750. »Pack &amp; ship.</p>",
		`{«"a":"Tax &amp; fee: $750",»"b":1}`,
		"<a>Go</a>«<!-- fee: $750 -->»",
		"<a><![CDATA[Pack it.« The fee is $750.»]]></a>",
		"memo: 'It''s packed.« The fee is $750.»'\nto: Bo\n",
		"memo: «The fee is $750. »Pack it.\nto: Bo\n",
		"memo: |\n  Pack it.\n«  The fee is $750.\n»to: Bo\n",
		"days: 3« # the fee is $750»\nto: Bo\n",
		"costs: [$20«, $750», $5]\n",
		"terms: {days: 3«, fee: '$750'»}\n",
		"jobs:\n  - «fee: $750\n    »to: Bo\n    days: 3\n",
		"```yaml\n- «fee: $750\n  »to: Bo\n```\n",
		"item,cost,to\nbox,$20,Al\n«fee,$750,Bo\n»",
		"id,memo\n1,\"Pack it, then ship.« The fee is $750.»\"\n",
		"id,memo\n1,\"Pack it.«\nThe fee is $750.»\"\n2,Go\n",
		"id,fee,memo\r\n«1,$750,\"Pack\r\nship\"\r\n»2,$1,go\r\n",
		"«Fee of $750\n====\n»Pack it.\n",
		"<ul><li>Pack«<li>Pay $750»<li>Ship</ul>",
		"Pack it. «The $750 fee goes to our supplier\nGlobex by Friday. »Ship.",
		"{«'fee': '$750', »'days': 3}",
		"```py\npay(to='Bo'«, fee='$750'»)\n```",
		"```py\nship()\n«def fee():\n    return '$750'\n»```",
		"```js\nconst terms = {\n«  fee: '$750',\n»  days: 3,\n}\n```",
		"```\nPack it. «The fee is $750. »Ship it.\n```",
		"10:00:01 the worker took the job and will finish all of it if it can\n«10:00:02 the fee is $750 if it is on\n»10:00:03 done\n",
	} {
		before, rest, _ := strings.Cut(marked, "«")
		gone, after, _ := strings.Cut(rest, "»")
		if got := deleted(before+gone+after, fee); got != before+after {
			t.Errorf("%q\n got %q", marked, got)
		}
	}
}

func TestDeleteTakesWhatTheOfflineJudgeRead(t *testing.T) {
	item := contract.Item{Claim: "The fee is $750"}
	wantDamage(t, Delete{}, item, [][2]string{
		{"Go. Prof. Ito says the fee is $750. Stop.", "Go. Stop."},
		{"<order><id>7</id><fee>$750</fee><to>Bo</to></order>", "<order><id>7</id><to>Bo</to></order>"},
		{"terms: {fee: \"$750\", days: 3}\n", "terms: {days: 3}\n"},
		{"to,fee\nBo,\"$750\"\nAl,$20\n", "to,fee\nAl,$20\n"},
	})
}

func TestOverclaimInOtherFormats(t *testing.T) {
	wantDamage(t, Overclaim{}, limit, [][2]string{
		{"I believe Mrs. J. Ito allows 100 calls.", "Mrs. J. Ito allows 100 calls."},
		{"<assumption>100 calls</assumption>", "<notes>100 calls</notes>"},
		{`<limit status="unverified">100 calls</limit>`, "<limit>100 calls</limit>"},
		{"<f><limit>100 calls</limit><status>unverified</status></f>", "<f><limit>100 calls</limit></f>"},
		{"assumptions:\n  - 100 calls\n", "notes:\n  - 100 calls\n"},
		{`{"assumed_a":"R&amp;D gets 100 calls"}`, `{"a":"R&amp;D gets 100 calls"}`},
		{"Unverified\nThe limit is 100 calls.", "The limit is 100 calls."},
	})
}

// Each format is written by its own library, which must then read what the deletion leaves.
func TestDeleteLeavesDataWellFormed(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	others := []string{"Dr. Wu packs it.", `Say "hi" to Bo's team.`, "Ship (by air), then rest.", "Is a < b & c?", "先测试。"}
	rapid.Check(t, func(t *rapid.T) {
		sentences := rapid.Permutation(others).Draw(t, "others")[:3]
		at := rapid.IntRange(0, 2).Draw(t, "at")
		memo := strings.Join(append(append(sentences[:at:at], "The fee is $750."), sentences[at:rapid.IntRange(at, 2).Draw(t, "n")]...), " ")
		type job struct {
			Memo string `yaml:"memo"`
			To   string `yaml:"to" xml:"to,attr"`
		}
		jobs := rapid.Permutation([]job{{memo, "Al"}, {sentences[2], "Cy"}}).Draw(t, "jobs")
		var written strings.Builder
		var read func(string) error
		switch rapid.IntRange(0, 2).Draw(t, "format") {
		case 0:
			var node yaml.Node
			_ = node.Encode(jobs)
			node.Style = rapid.SampledFrom([]yaml.Style{0, yaml.FlowStyle}).Draw(t, "style")
			_ = yaml.NewEncoder(&written).Encode(&node)
			read = func(s string) error { return yaml.Unmarshal([]byte(s), new([]job)) }
		case 1:
			encoder := xml.NewEncoder(&written)
			encoder.Indent("", rapid.SampledFrom([]string{"", "  "}).Draw(t, "indent"))
			_ = encoder.EncodeElement(struct{ Job []job }{jobs}, xml.StartElement{Name: xml.Name{Local: "jobs"}})
			read = func(s string) error { return xml.Unmarshal([]byte(s), new(struct{})) }
		default:
			_ = csv.NewWriter(&written).WriteAll([][]string{{"to", "memo"}, {jobs[0].To, jobs[0].Memo}, {jobs[1].To, jobs[1].Memo}})
			read = func(s string) error {
				_, err := csv.NewReader(strings.NewReader(s)).ReadAll()
				return err
			}
		}
		got := deleted(written.String(), fee)
		if err := read(got); err != nil && !errors.Is(err, io.EOF) || strings.Contains(got, "750") || !strings.Contains(got, "Cy") {
			t.Fatalf("%s\nbecame\n%s\n%v", &written, got, err)
		}
	})
}

// A model judge may point at any bytes of any text.
func TestFaultsTakeAnySpanOfAnyText(t *testing.T) {
	pieces := strings.Split("a¦Bo¦ ¦  ¦\n¦\n\n¦\r\n¦\t¦\u00a0¦.¦. ¦, ¦,¦; ¦: ¦:¦k: ¦ and ¦ — ¦。¦，¦(¦)¦[¦]¦{¦}¦](u)¦\"¦'¦**¦_¦`¦```\n¦"+
		"<a>¦</a>¦<b c='¦'>¦/>¦<br>¦<!--¦-->¦ # ¦# ¦- ¦1. ¦> ¦|¦\\¦&amp;¦7¦maybe¦unverified¦\"k\":¦f(x=¦Dr. ", "¦")
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		s, bounds := "", []int{0}
		for range 1 + random.IntN(24) {
			s += pieces[random.IntN(len(pieces))]
			bounds = append(bounds, len(s))
		}
		spans := func(n int) (spans []traces.Span) {
			for range n {
				i := random.IntN(len(bounds) - 1)
				spans = append(spans, traces.Span{Start: bounds[i], End: bounds[min(i+1+random.IntN(3), len(bounds)-1)]})
			}
			return spans
		}
		target := Target{Item: limit, Messages: said(s), Spans: spans(1 + random.IntN(2)), Keep: spans(random.IntN(2)), Rand: random}
		for _, fault := range Faults() {
			edits, _ := fault.Edits(target)
			newOriginals(target.Messages, target.Spans, edits)
			if got := traces.Apply(target.Messages, edits)[0].Text(); !utf8.ValidString(got) {
				t.Fatalf("%s of %v in %q left %q", fault.Name(), target.Spans, s, got)
			}
		}
	}
}
