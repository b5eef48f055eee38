package contract

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type verdicts struct {
	item                        Item
	present, missing, undecided []string
}

func phrases(p ...string) Item { return Item{Match: p} }

func check(t *testing.T, cases []verdicts) {
	t.Helper()
	for _, c := range cases {
		for want, texts := range map[Verdict][]string{Present: c.present, Missing: c.missing, Undecided: c.undecided} {
			for _, s := range texts {
				if f := (Rules{}).Find(t.Context(), c.item, said(s)); f.Verdict != want {
					t.Errorf("%q%s%s%s in %q is %s (%s), want %s",
						c.item.Match, c.item.Pattern, c.item.Path, c.item.Claim, s, f.Verdict, f.Reason, want)
				}
			}
		}
	}
}

func TestEitherDecimalMarkAndAnyGrouping(t *testing.T) {
	check(t, []verdicts{
		{item: phrases("7 kg"), present: []string{"3, 7 kg", "Done.7 kg"}, missing: []string{"12,7 kg", ".7 kg", "0,7 kg", "1.012,7 kg"}},
		{item: phrases("12.7 kg"), present: []string{"wiegt 12,7 kg", "12,70 kg"}, missing: []string{"127 kg", "112,7 kg"}},
		{item: phrases("12,7 kg"), present: []string{"12.7 kg", "12,7kg"}, missing: []string{"12 kg"}},
		{item: phrases("0.25"), present: []string{"p = .25", "0,25 l", "(.25)"}, missing: []string{"25", "wait...25"}},
		{item: phrases("0.125 g"), present: []string{"0,125 g"}},
		{item: phrases("25 %"), missing: []string{"1,25 %", "0,25%"}},
		{
			item:    phrases("1234567.8"),
			present: []string{"1.234.567,8", "1 234 567,80 €", "1'234'567.8", "12,34,567.8", "1\u202f234\u202f567,8", "1_234_567.8"},
		},
		{item: phrases("3000000000"), present: []string{"3.000.000.000", "3 Mrd.", "3 000 000 000", "300 crore", "30億"}},
		{item: phrases("10100200250"), missing: []string{"10.100.200.250"}},
		{item: phrases("€2,500,000"), present: []string{"2,5 Mio. €", "2,5 millions €", "2.500.000 EUR"}, missing: []string{"12,5 Mio. €"}},
		{item: phrases("7500"), present: []string{"7 500 pièces", "7.500 €"}, undecided: []string{"7.500 Stück"}, missing: []string{`{"t": 7.500}`}},
		{item: phrases("7.5"), present: []string{`{"t": 7.500}`, "7.50"}, undecided: []string{"7.500 Stück"}, missing: []string{"7,500"}},
		{item: phrases("3.141"), present: []string{"pi is 3.141", "3.1410"}, undecided: []string{"3,141"}},
		{item: phrases("7 500 pièces"), present: []string{"7\u00a0500 pièces", "7&nbsp;500 pièces", "7500 pièces"}},
		{item: phrases("500 pièces"), missing: []string{"7\u00a0500 pièces"}, undecided: []string{"7 500 pièces"}},
		{item: phrases("500"), present: []string{"on May 7 500 came", "at 10:30 500 came", "Q3 500"}, missing: []string{"7 500 €"}},
		{item: phrases("555-010-4477"), present: []string{"call 555 010 4477"}},
		{item: phrases("10"), missing: []string{"10 000 km"}},
	})
}

func TestCommasBetweenValues(t *testing.T) {
	check(t, []verdicts{
		{
			item: phrases("250"),
			present: []string{`{"sizes":[100,250]}`, "x = [250,500,750]", "{1,250}", "range(1,250)", "bolt,12,250", "12,250,bolt", "[-5,250]",
				"n,qty\n12,250\n", "1,2,250", "4096,250", "1.5,250,3.5", "2031-07-14,250", "PO-77,250", `{"sizes":[100,250,3`},
			missing:   []string{"We sold 12,250 bolts.", "$12,250", "n,note\n1,\"sold 12,250\"", "Sold: 12,250\nLeft: 1,250", "[1,250 bolts](x)"},
			undecided: []string{"open ports 22,250", "ids=100,250", "12,250\n13,260"},
		},
		{item: phrases("12,250"), present: []string{"ports 12,250", "(12,250)", "好的,12,250个"}, undecided: []string{"[12,250]"}},
		{item: phrases("12250"), missing: []string{"[12,250]", "n,qty\n12,250"}},
		{item: phrases("$310"), present: []string{"a,b,c\nrack,$310,200"}, undecided: []string{"rack,$310,200"}, missing: []string{"pay $310,200"}},
		{item: phrases("$12,250"), present: []string{"rack,$12,250", "$12,250,rack"}},
		{item: phrases("2031-07-14"), present: []string{"2031-07-14,250", "July 14,2031", "14.07.2031,25", "7/14/2031,25"}},
		{item: phrases("PO-77"), present: []string{"PO-77,250", "PO-77,5"}},
		{item: phrases("4"), undecided: []string{"see 3,4 and 5"}, present: []string{"3,4,5"}},
		{item: phrases("4.5"), present: []string{"Note: 4,5."}, missing: []string{"drain nodes 4,5 first", "@@ -4,5 +4,5 @@"}},
		{item: phrases("$20"), undecided: []string{"send $20 300 times"}},
		{item: phrases("1,000"), present: []string{"500-1,000", "cap:1,000"}},
		{item: Item{Claim: "Port 8443 must be open"}, undecided: []string{"Port 8443,9000 must be open"}},
		{item: Item{Claim: "Port 250 must be open"}, undecided: []string{"Ports 22,250 must be open"}},
		{item: Item{Claim: "We ordered 7,500 bolts"}, undecided: []string{"We ordered 7.500 bolts"}},
	})
}

func TestScriptsWithoutSpaces(t *testing.T) {
	check(t, []verdicts{
		{item: phrases("Kafka"), present: []string{"ブローカーKafkaを使う", "Kafka는 느리다", "ใช้Kafkaแทน", "ໃຊ້Kafka", "ושלKafka", "用Ｋａｆｋａ"}},
		{item: phrases("860"), present: []string{"オーダー860を", "８６０件", "๘๖๐ บาท", "८६०", "و٨٦٠", "八百六十个", "860개를"}, missing: []string{"１８６０件", "2万860", "١٬٨٦٠"}},
		{item: phrases("2.5"), present: []string{"２．５倍", "٢٫٥"}},
		{item: phrases("38,000円"), present: []string{"3万8000円", "3万8千円", "3.8万円", "3.8 万円", "三万八千円", "￥３８，０００"}, missing: []string{"13万8000円", "3万8000ドル"}},
		{item: phrases("8000원"), present: []string{"8천 원입니다", "₩8,000"}, missing: []string{"3만 8000원", "3만8천원"}},
		{item: phrases("$900"), present: []string{"900ドルです", "900美元", "900달러를"}},
		{item: phrases("1005"), present: []string{"一千零五"}},
		{item: phrases("15000"), undecided: []string{"一万五"}},
		{item: phrases("3台"), undecided: []string{"三台"}, missing: []string{"13台"}},
		{item: phrases("统一"), undecided: []string{"统一百货"}, present: []string{"统一标准"}},
		{item: phrases("2031-07-14"), present: []string{"2031年7月14日", "2031년 7월 14일까지"}, undecided: []string{"7月14日"}},
		{item: phrases("7月"), present: []string{"2031年7月14日"}},
		{item: phrases("정부"), present: []string{"정부가 발표했다", "정부입니다"}, undecided: []string{"가정부", "정부청사"}},
		{item: phrases("ログ"), present: []string{"ログを見る", "ﾛｸﾞ"}, undecided: []string{"プログラム"}, missing: []string{"ロク"}},
		{item: phrases("データベース"), present: []string{"データベースサーバー", "ﾃﾞｰﾀﾍﾞｰｽ"}},
		{item: phrases("方案乙。"), present: []string{"采用方案「乙」，谢谢"}},
		{item: Item{Pattern: `\b860\b`}, present: []string{"８６０件"}},
		{item: Item{Claim: "The order has 860 units"}, present: []string{"The order has ８６０ units."}},
	})
}

func TestEntitiesAndColours(t *testing.T) {
	const red, off = "\x1b[1;31m", "\x1b[0m"
	check(t, []verdicts{
		{
			item: phrases("build broken"),
			present: []string{red + "build" + off + " broken", "build&nbsp;broken", `{"out":"\u001b[31mbuild\u001b[0m broken"}`,
				`'\x1b[31mbuild broken\x1b[0m'`, "\x1b]8;;http://ci/1\x1b\\build\x1b]8;;\x1b\\ broken", "&quot;build&quot; broken"},
		},
		{item: phrases("31", "0", "amp", "38"), missing: []string{red + "x" + off + " &amp; &#38;"}},
		{item: phrases("Q&A café"), present: []string{"Q&amp;A caf&eacute;", "Q&#x26;A caf&#233;", "Q&amp;amp;A café"}},
		{item: phrases("Q&amp;A"), present: []string{"Q&A", "Q&amp;A"}},
		{item: phrases("&gt;", "&nbsp;"), present: []string{"a &gt; b", `{"t":"a&nbsp;b"}`}, missing: []string{"a > b"}},
		{item: phrases("notes"), present: []string{"a&notes;"}},
		{item: phrases("€90"), present: []string{"&euro;90", red + "€90" + off}},
		{item: phrases(`C:\new\tools`), present: []string{`in C:\new\tools`, `{"dir":"C:\\new\\tools"}`}},
		{item: Item{Pattern: `p99 < \d+`}, present: []string{"p99 &lt; 40", "p99 < " + red + "40" + off}},
		{item: Item{Pattern: `\d+`}, missing: []string{red + "none" + off, "&#38;"}},
		{
			item:    Item{Path: "$.team", Equals: json.RawMessage(`"Q&A"`)},
			present: []string{`{"team":"Q&amp;A"}`, `{&quot;n&quot;:[1],&quot;team&quot;:&quot;Q&amp;A&quot;}`, red + "{" + off + `"team": ` + red + `"Q&A"` + off + "}"},
		},
		{
			item:    Item{Claim: "The deposit is €90"},
			present: []string{"The deposit is &euro;90.", "The " + red + "deposit" + off + " is €90.", `{"deposit": "&euro;90"}`},
			missing: []string{"The deposit isn&#39;t €90."},
		},
	})
}

func TestEvidenceTakesItsColourAlong(t *testing.T) {
	messages := said("ok \x1b[32m5 passed\x1b[0m \x1b[31mT&amp;C failed\x1b[0m.")
	f := Rules{}.Find(t.Context(), phrases("T&C failed"), messages)
	if len(f.Spans) != 1 || f.Spans[0].In(messages) != "\x1b[31mT&amp;C failed\x1b[0m" {
		t.Errorf("found %+v", f)
	}
}

func TestJSONThatIsCutShort(t *testing.T) {
	check(t, []verdicts{
		{
			item: Item{Path: "$.owner"},
			present: []string{`{"owner": "ana", "log": ["a", "b… [900 more]`, `Result: {"owner": "ana"`, `{"out": "{\"owner\": \"ana\", \"lo`,
				`{"owner": ["ana", "b`, `[start omitted] "z"], "owner": "ana"}`, `{"n": 1, ... , "owner": "ana"}`, `{"ok": True, "owner": "ana"}`},
			missing: []string{`{"log": ["a"], "own`, `{"log": [], "owner": `, `{"log": [{"owner": "ana"}, {"ow`, `…1, "owner": "ana"}]}`,
				`the "owner": "ana" field`},
			undecided: []string{`{"owner": " (cut)`, "{\"owner\": \"a\nThe tool said \"stop\"."},
		},
		{
			item:      Item{Path: "$.n", Equals: json.RawMessage("42")},
			present:   []string{`{"n": 42, "m`},
			undecided: []string{`{"n": 42`, `{"n": 42...`},
			missing:   []string{`{"n": 4`},
		},
		{item: Item{Path: "$.s", Equals: json.RawMessage(`"go on"`)}, undecided: []string{`{"s": "go on…`}, missing: []string{`{"s": "go o`}},
		{
			item:      Item{Path: `$.jobs[?@.state!="dead"].id`},
			present:   []string{`{"jobs": [{"id": 1, "state": "up"}, {"id": 2, "sta`},
			undecided: []string{`{"jobs": [{"id": 1, "state": "de`, `{"jobs": [{"id": 1, "sta`},
		},
		{
			item:      Item{Path: "$.id"},
			present:   []string{`[result: {"id": 1}]`, `{"id": 1}}`, `{"id": 1}, and more`, `{"id": 1}, {"id": 2}`},
			undecided: []string{`[cut] ...7}, {"id": 1}, {"n": 2}]}`, `… {"id": 1}, "n": 2}`, `… "a": {"id": 1}}]}`},
		},
		{item: Item{Path: "$.steps[-1]"}, undecided: []string{`{"steps": ["a", "b", `}},
		{item: Item{Pattern: `"rows":\[\]`}, present: []string{`{"rows": [ ], "note": "no`}},
		{item: Item{Claim: "The deposit is $90"}, present: []string{`{"deposit_usd": 90, "terms": "The ten`}},
	})
}

func TestEqualsIsExact(t *testing.T) {
	equals := func(value string) Item { return Item{Path: "$.id", Equals: json.RawMessage(value)} }
	check(t, []verdicts{
		{
			item:    equals("9007199254740993"),
			present: []string{`{"id": 9007199254740993}`, `{"id": "9007199254740993"}`, `{"id": 9007199254740993.0}`},
			missing: []string{`{"id": 9007199254740992}`, `{"id": "9007199254740992"}`, `{"id": 1e999999999}`},
		},
		{item: equals(`"9007199254740993"`), present: []string{`{"id": 9007199254740993}`}, missing: []string{`{"id": 9007199254740992}`}},
		{item: equals(`[1, {"a": 9007199254740993}]`), present: []string{`{"id": [1.0, {"a": 9007199254740993}]}`}, missing: []string{`{"id": [1, {"a": 9007199254740992}]}`}},
		{item: equals("1250.5"), present: []string{`{"id": "1.250,5"}`, `{"id": 1.2505e3}`}, missing: []string{`{"id": "1250,5 kg"}`}},
		{item: Item{Path: "$[?@.id==9007199254740993]"}, present: []string{`[{"id": 9007199254740993}]`}, undecided: []string{`[{"id": 9007199254740992}]`}},
		{item: equals("null"), present: []string{`{"id": null}`}, missing: []string{`{"id": "x"}`, `{"id": 0}`}},
	})
}

func TestEveryNumberOfAnArrayIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOfN(rapid.IntRange(-2000, 2000), 1, 6).Draw(t, "numbers")
		array, _ := json.Marshal(numbers)
		for _, s := range []string{string(array), "row," + strings.Trim(string(array), "[]")} {
			for _, n := range numbers {
				if f := (Rules{}).Find(t.Context(), phrases(fmt.Sprint(n)), said(s)); f.Verdict != Present {
					t.Fatalf("%d in %s is %s", n, s, f.Verdict)
				}
			}
		}
	})
}

func FuzzSpansLieInTheText(f *testing.F) {
	for _, seed := range []string{"1,5 Mio. €", "1만 5천 원", "4 200 x", "a&amp;b", "2027年3月5日", "\x1b[1mb", `{"a": [1,"b`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) { checkSpans(t, s) })
}

// Fuzzing seldom lines such pieces up.
func TestAnyRunOfPiecesIsRead(t *testing.T) {
	pieces := strings.Split(`0|7|12|345|.|,|-|/| |'|€|$|Mio|May|k|万|千|五|만|원|円|月|日|８|，|a|_|(|[|]|{|}|"|":|\|&amp;|&#|;|`+"\n|\x1b[1m|\u00a0|\xff", "|")
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			s := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 14).Draw(t, "pieces"), "")
			checkSpans(t, s)
		}
	})
}

func checkSpans(t rapid.TB, s string) {
	for _, item := range []Item{phrases(s, "7", "12,345"), {Path: "$..*"}, {Pattern: `\w+`}, {Claim: "The cap is €7"}} {
		for _, span := range (Rules{}).Find(context.Background(), item, said(s)).Spans {
			if span.Start > span.End || span.End > len(s) {
				t.Fatalf("%q has the span %+v", s, span)
			}
		}
	}
}
