package contract

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"github.com/fumbleprof/fumble/traces"
)

func said(text string) []traces.Message { return []traces.Message{traces.Say(traces.User, text)} }

func TestRules(t *testing.T) {
	check(t, []verdicts{
		{
			item: phrases("$4,200"),
			present: []string{"4200 USD", "4.2k dollars", "up to **$4200.00**.", "USD 4,200", `{"budget": 4200}`, `\$4,200`,
				"four thousand two hundred dollars", `{"a": "{\"b\": \"line\\n$4,200\"}"}`, `{"budget": 4200, "note": "cut of`},
			missing: []string{"14,200", "$14,200", "4,200,000", "$4,200,000", "port 4200", "$4,200.50", "€4,200", "$4,200k",
				"4200 CAD", `{"note": "port 4200"}`, `{"4200": 1}`, ""},
		},
		{
			item:    phrases("cron-job design"),
			present: []string{"the Cron Job\n design", "cronjob design", "cron‑job design"},
			missing: []string{"cron-job designs", "a cron job. Design it", "anacron job design"},
		},
		{item: phrases("vendor_prices"), present: []string{"`vendor_prices`", "Vendor prices"}, missing: []string{"vendor_prices_v2", "old_vendor_prices"}},
		{item: phrases("INV-2041"), present: []string{"inv 2041", "INV2041"}, missing: []string{"INV-20410", "INV-2042"}},
		{item: phrases("June", "2021", "USD"), present: []string{"from June 1, 2020", "2021-03-15", "4,200 USD"}, missing: []string{"July 1, 2020", "$20,210"}},
		{item: phrases("cap 4200"), present: []string{"cap: $4,200", "cap 4.2k dollars"}, missing: []string{"cap $4,200,000"}},
		{item: phrases("200"), missing: []string{"$4,200", "four thousand two hundred dollars"}},
		{item: phrases("C++"), present: []string{"in c++."}, missing: []string{"in C."}},
		{item: phrases("15%"), present: []string{"15 percent", "15.0 %"}, missing: []string{"15 days", "115%", "-15%"}},
		{item: phrases("预算"), present: []string{"我们的预算是"}, missing: []string{"预计"}},
		{
			item:      phrases("2027-03-05"),
			present:   []string{"March 5th, 2027", "5 Mar 2027", "05.03.2027", "2027/3/5"},
			missing:   []string{"March 15, 2027", "March 5, 2026", "2027-05-03"},
			undecided: []string{"by March 5", "03/05/2027"},
		},
		{item: phrases("March 15"), present: []string{"2027-03-15", "3/15/2027"}, missing: []string{"March 1"}},
		{item: phrases("03/05/2027"), present: []string{"3/5/2027"}, missing: []string{"03/06/2027"}, undecided: []string{"May 3, 2027"}},
		{
			item:    Item{Pattern: `"rows":\[\]`},
			present: []string{`{"rows":[]}`, `3. out: {"output": "{\"rows\": [ ]}"}`},
			missing: []string{`{"rows": [1]}`},
		},
		{
			item:    Item{Path: "$.to"},
			present: []string{`{"to":"builder"}`, "see ```json\n{\"to\": 0}\n```", `{"args":"{\"to\":\"b\"}"}`},
			missing: []string{`{"to":" "}`, `{"to":null}`, `{"to":[]}`, `{"x":{"to":"b"}}`, "to: builder"},
		},
		{
			item:    Item{Path: "$.steps[*].cost", Equals: json.RawMessage(`"4200"`)},
			present: []string{`{"steps":[{"cost":1},{"cost":4200.0}]}`, `{"steps":[{"cost":"4200"}]}`},
			missing: []string{`{"steps":[{"cost":420}]}`},
		},
	})
}

func TestEvidenceIsEveryCopyInTheOriginalText(t *testing.T) {
	messages := append(said("Spend $4,200."), said(`{"brief": "a\n\"b\" 4.2k dollars"}`)...)
	var got []string
	for _, span := range (Rules{}).Find(t.Context(), Item{Match: []string{"$4,200"}}, messages).Spans {
		got = append(got, span.In(messages))
	}
	if !slices.Equal(got, []string{"$4,200", "4.2k dollars"}) {
		t.Errorf("evidence %q", got)
	}
}

func TestAttachments(t *testing.T) {
	for media, want := range map[string]Verdict{"image/png": Present, "image/jpeg": Missing, "image/*": Undecided, "application/pdf": Missing} {
		messages := []traces.Message{{Parts: []traces.Part{{Kind: traces.Attachment, Media: media}}}}
		if f := (Rules{}).Find(t.Context(), Item{Attachment: "image/png"}, messages); f.Verdict != want {
			t.Errorf("%s is %s, want %s", media, f.Verdict, want)
		}
	}
}

func TestFillEscapesPatternsAndNamesEmptyValues(t *testing.T) {
	item := Item{Claim: "Cap {{cap}}", Pattern: `cap {{ cap }}`, Match: []string{"{{cap}}"}}
	filled, empty := item.Fill(map[string]string{"cap": "$4.5"})
	if filled.Pattern != `cap \$4\.5` || filled.Match[0] != "$4.5" || empty != nil || item.Match[0] != "{{cap}}" {
		t.Errorf("filled %+v, empty %v", filled, empty)
	}
	if _, empty := item.Fill(map[string]string{"cap": " "}); !slices.Equal(empty, []string{"cap"}) {
		t.Errorf("empty %v", empty)
	}
}

func TestValidateNamesTheField(t *testing.T) {
	for field, item := range map[string]Item{
		"claim": {}, "match": {Match: []string{"?!"}}, "pattern": {Pattern: "a*"}, "noticed": {Claim: "c", Noticed: "(?=x)"},
		"path": {Path: "to"}, "equals": {Claim: "c", Equals: json.RawMessage("1")}, "attachment": {Attachment: "png"},
	} {
		var fault *FieldError
		if err := item.Validate(); !errors.As(err, &fault) || fault.Field != field {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
