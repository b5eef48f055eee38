package stats

import (
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"testing"

	"github.com/fumbleprof/fumble/internal/shared"
)

func table(t *testing.T, name string) []map[string]float64 {
	f, err := os.Open(shared.Path(t, "statistics", name))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	records, err := csv.NewReader(f).ReadAll()
	if err != nil || len(records) < 2 {
		t.Fatalf("%s: %d records, %v", name, len(records), err)
	}
	var rows []map[string]float64
	for _, record := range records[1:] {
		row := map[string]float64{}
		for i, cell := range record {
			row[records[0][i]], _ = strconv.ParseFloat(cell, 64)
		}
		rows = append(rows, row)
	}
	return rows
}

func relative(got Interval, lo, hi, tolerance float64) bool {
	return math.Abs(got.Lo()-lo) <= tolerance*lo && math.Abs(got.Hi()-hi) <= tolerance*hi
}

func absolute(got Interval, lo, hi, tolerance float64) bool {
	return math.Abs(got.Lo()-lo) <= tolerance && math.Abs(got.Hi()-hi) <= tolerance
}

func TestBinomialTable(t *testing.T) {
	for _, r := range table(t, "binomial.csv") {
		if got := Wilson(r["k"], r["n"], r["confidence"]); !relative(got, r["wilson_lo"], r["wilson_hi"], 1e-12) {
			t.Errorf("Wilson = %v for %v", got, r)
		}
		tolerance := 1e-5
		if r["n"] <= 1e3 {
			tolerance = 1e-11
		} else if r["n"] <= 1e6 {
			tolerance = 1e-9
		}
		if got := ClopperPearson(r["k"], r["n"], r["confidence"]); !relative(got, r["cp_lo"], r["cp_hi"], tolerance) {
			t.Errorf("ClopperPearson = %v for %v", got, r)
		}
	}
}

func TestDifferenceTable(t *testing.T) {
	for _, r := range table(t, "difference.csv") {
		if got := Newcombe(r["k1"], r["n1"], r["k2"], r["n2"], r["confidence"]); !absolute(got, r["newcombe_lo"], r["newcombe_hi"], 1e-12) {
			t.Errorf("Newcombe = %v for %v", got, r)
		}
	}
}

func TestGateTable(t *testing.T) {
	for _, r := range table(t, "gate.csv") {
		limit, n := int(r["cap"]), int(r["n"])
		pass := Boundary(r["threshold"], r["alpha_pass"], limit)[n]
		fail := n - Boundary(1-r["threshold"], r["alpha_fail"], limit)[n]
		if pass != int(r["pass_at_most"]) || fail != int(r["fail_at_least"]) {
			t.Errorf("pass %d, fail %d for %v", pass, fail, r)
		}
	}
}

func TestWorkedExamples(t *testing.T) {
	k, n := Sample{{0, 2}: 1, {0, 1}: 2, {3, 4}: 1, {0, 3}: 1, {1, 5}: 1}.Effective()
	if math.Abs(n-6.831461) > 1e-6 || !absolute(Wilson(k, n, .95), .065058, .614905, 1e-6) ||
		!absolute(ClopperPearson(k, n, .95), .024180, .684744, 1e-6) {
		t.Errorf("effective counts %v of %v", k, n)
	}
	if k, n := (Sample{{1, 1}: 61, {0, 1}: 439}).Effective(); k != 61 || n != 500 {
		t.Errorf("independent handoffs count as %v of %v", k, n)
	}
	d, i := PairedSample{{1, 0, 1}: 30, {0, 1, 1}: 2, {0, 0, 1}: 18}.Difference(.95)
	if d != .56 || !absolute(i, .374501, .702423, 1e-6) {
		t.Errorf("paired difference %v %v", d, i)
	}
	for threshold, want := range map[float64]int{.1: 36, .05: 72, .02: 183, .01: 368} {
		if got := TrialsToPass(threshold, .95); got != want {
			t.Errorf("TrialsToPass(%v) = %d, want %d", threshold, got, want)
		}
	}
}
