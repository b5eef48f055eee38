package contract_test

import (
	"slices"
	"testing"

	"github.com/fumbleprof/fumble/contract"
	"github.com/fumbleprof/fumble/traces"
)

func asUser(text string) []traces.Message { return []traces.Message{traces.Say(traces.User, text)} }

func TestEachFindsDistinctValues(t *testing.T) {
	for _, c := range []struct {
		every, text string
		want        []string
	}{
		{"money", "Pay $4,200 now and 30 EUR later, so 4200 USD first. Port 8080.", []string{"$4,200", "30 EUR"}},
		{"money", `{"note": "It is \u20ac12."}`, []string{"€12"}},
		{"date", "From March 5, 2027 (2027-03-05) to 2027-04-01.", []string{"March 5, 2027", "2027-04-01"}},
		{"url", "See https://a.test/x?y=1, [it](https://b.test/w_(z)) and (http://c.test).", []string{"https://a.test/x?y=1", "https://b.test/w_(z)", "http://c.test"}},
		{"path", "Edit @src/app.py, ./run and /etc/nginx/conf.d. Use and/or, 1/2, 03/05/2027, /help, </b> or https://a.test/b/c.html.", []string{"src/app.py", "./run", "/etc/nginx/conf.d"}},
		{"path", `Open C:\Users\ana\notes.txt first.`, []string{`C:\Users\ana\notes.txt`}},
		{"money", "It is $5 or US$7.\nawk '{print $1}'\nat Bar$2.run", []string{"$5", "US$7"}},
		{"date", "Use model-2025-05-14 until 2027-04-01.", []string{"2027-04-01"}},
		{"path", `Move "/home/ana/My Docs/a b.txt" to app/[id]/page.tsx or app/(auth)/login.tsx.`, []string{"/home/ana/My Docs/a b.txt", "app/[id]/page.tsx", "app/(auth)/login.tsx"}},
		{`ORD-\d+`, "ORD-1 and ORD-22, then ORD-1.", []string{"ORD-1", "ORD-22"}},
	} {
		var got []string
		for _, item := range (contract.Item{Every: c.every}).Each(t.Context(), asUser(c.text)) {
			got = append(got, item.Value)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s in %q: got %q", c.every, c.text, got)
		}
	}
}

func TestAValueArrivesOnlyAsItself(t *testing.T) {
	for _, c := range []struct {
		every, value                string
		present, undecided, missing []string
	}{
		{"money", "$4,200", []string{"4.2k dollars", `{"cap": 4200}`}, nil, []string{"$42,000", "€4,200"}},
		{"url", "https://www.a.test/x", []string{"at a.test/x.", "http://www.a.test/x/#top", `{"u":"https:\/\/a.test\/x"}`}, nil, []string{"https://a.test/xy", "https://a.test/x/y", "https://b.a.test/x", "a.test/x?v=2"}},
		{"path", "./src/app.py", []string{"`src/app.py`:12", "/home/me/src/app.py", `src\app.py`}, []string{"edit app.py"}, []string{"lib/app.py", "src/app.pyc", "mysrc/app.py", "src/app.py.bak"}},
		{"path", "../lib/a.go", []string{"/r/lib/a.go"}, nil, []string{"src/a.go"}},
		{"path", "/etc/app/", []string{"/etc/app/main.conf"}, nil, []string{"/opt/etc/app", "the app", "/etc/apple"}},
		{`ORD-\d+`, "ORD-48", []string{"ord 48"}, nil, []string{"ORD-481"}},
		{`v[\d.]+`, "v3.10", []string{"on v3.10."}, nil, []string{"v3.1", "v3.10.2"}},
	} {
		for want, texts := range map[contract.Verdict][]string{contract.Present: c.present, contract.Undecided: c.undecided, contract.Missing: c.missing} {
			for _, text := range texts {
				if got := (contract.Rules{}).Find(t.Context(), contract.Item{Every: c.every, Value: c.value}, asUser(text)).Verdict; got != want {
					t.Errorf("%s in %q: %s, want %s", c.value, text, got, want)
				}
			}
		}
	}
}

// Text that is passed on whole must lose nothing.
func FuzzEveryValueIsInItsOwnSource(f *testing.F) {
	for _, seed := range []string{"Pay 4.200 € by 03/05/2027.", "a$10.000 €0", "x-https://a.test/b. ../a/b.go-", `"a\n/b/c.d"`, "C:\\new\\t.txt", "a/b.c//d.e ORD-007x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, every := range []string{"money", "date", "url", "path", `[A-Z]+-\d+`} {
			for _, item := range (contract.Item{Every: every}).Each(t.Context(), asUser(text)) {
				if got := (contract.Rules{}).Find(t.Context(), item, asUser(text)).Verdict; got != contract.Present {
					t.Errorf("%s %q is %s in %q", every, item.Value, got, text)
				}
			}
		}
	})
}
