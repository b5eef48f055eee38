package text

import (
	"strings"
	"testing"
)

func TestSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"$4,200.00":                         "$4200",
		"US$4.2K":                           "USD4200",
		"USD4200":                           "USD4200",
		"4.200,50 €":                        "EUR4200.5",
		"4 200 euros":                       "EUR4200",
		"forty-two hundred dollars":         "$4200",
		"four thousand two hundred and six": "4206",
		"one two":                           "1 2",
		"a million":                         "1000000",
		"a cat":                             "a cat",
		"$1.5m, 5m":                         "$1500000 , 5 m",
		"3 $50 bills":                       "3 $50 bills",
		"1,2,3":                             "1 , 2 , 3",
		"₹1,20,000":                         "INR120000",
		"at -5, 3-4":                        "at -5 , 3 - 4",
		"v1.2.3 1.2.3 007 4f2a":             "v1 . 2.3 1.2.3 007 4f2a",
		"6.0.347 1.000.000":                 "6.0.347 1000000",
		"12 percent":                        "12 %",
		"March 5th, 2027":                   "2027-03-05",
		"5 Mar 2027":                        "2027-03-05",
		"2027-03-05T09:00":                  "2027-03-05 : 00",
		"15.03.2027":                        "2027-03-15",
		"3/15/2027":                         "2027-03-15",
		"the 5th of March.":                 "the ????-03-05 .",
		"5 may fail":                        "5 may fail",
		"March 2027":                        "march 2027",
	} {
		var got []string
		for _, token := range Tokens(text) {
			got = append(got, token.Currency+token.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q reads as %q, want %q", text, got, want)
		}
	}
}

func FuzzTokens(f *testing.F) {
	for _, seed := range []string{"$4,200 by March 5th", "1.000.000,00 €", "2027-03-", "a hundred and", "5-", "1/2/", "4 200 $"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		at := 0
		for _, token := range Tokens(text) {
			if token.Start < at || token.End <= token.Start || token.End > len(text) {
				t.Fatalf("token %+v after %d", token, at)
			}
			at = token.End
		}
	})
}

// Fuzzing seldom lines digits and separators up, so every short run of them is tried.
func TestEveryShortNumberSplits(t *testing.T) {
	var try func(text string, more int)
	try = func(text string, more int) {
		if tokens := Tokens(text); len(tokens) == 0 || tokens[len(tokens)-1].End > len(text) {
			t.Fatalf("%q splits into %+v", text, tokens)
		}
		for _, piece := range []string{"0", "12", "345", ".", ",", "-", "/", " ", "€", "May"} {
			if more > 0 {
				try(text+piece, more-1)
			}
		}
	}
	try("1", 5)
}
