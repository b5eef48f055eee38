package contract

import (
	"context"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/internal/text"
)

// wantSameHits requires that reading only near a phrase's words finds what reading everything does.
func wantSameHits(ctx context.Context, t *testing.T, sought, s string) {
	whole, split := newPhrase(sought)
	for _, l := range layersOf(ctx, s) {
		if got, want := places(whole.anyway(l, whole.near(l), split)), places(whole.anyway(l, l.wording(), split)); !maps.Equal(got, want) {
			t.Errorf("%q in %q: got %v, want %v", sought, l.Text, got, want)
		}
	}
}

// places says of each whether it is sure.
func places(hits []hit) map[[2]int]bool {
	all := map[[2]int]bool{}
	for _, h := range hits {
		all[[2]int{h.start, h.end}] = all[[2]int{h.start, h.end}] || h.doubt == ""
	}
	return all
}

var filler = strings.Repeat("plain words that mean little here ", 30)

func TestReadingNearAPhraseFindsAllOfIt(t *testing.T) {
	pieces := strings.Split("$|4,200|4200|4.2k|4 200|4.200|forty-two hundred|four thousand|two hundred|and|a thousand|1,000|1e3|USD|dollars|cents|14|200|"+
		"cron|job|CronJob|cron_job|—|,|.|\n|a,b\n|March|5th|2027|2027-03-05|05|４２００|四千二百|INV|INV2041|2041|%|percent|15|fifteen|-|(|)|design|0.5|50|half|"+filler, "|")
	phrases := []string{"$4,200", "4200", "cron-job", "cronjob design", "1000", "15%", "INV-2041", "March 5, 2027", "5", "$0.50", "200 dollars", "4,200", "job 14"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 1500 {
		s := filler
		for range 12 {
			s += pieces[random.IntN(len(pieces))] + []string{" ", " ", ""}[random.IntN(3)]
		}
		ctx := text.WithCache(t.Context())
		for _, sought := range phrases {
			wantSameHits(ctx, t, sought, s+filler)
		}
	}
}

func FuzzReadingNearAPhrase(f *testing.F) {
	f.Add("$4,200", "forty-two hundred USD")
	f.Add("cronjob 5", "Cron--job five")
	f.Fuzz(func(t *testing.T, sought, s string) { wantSameHits(t.Context(), t, sought, filler+s+" "+filler) })
}
