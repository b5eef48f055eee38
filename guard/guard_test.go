package guard_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/fumbleprof/fumble/guard"
)

func Example() {
	g, err := guard.Load("testdata/fumble.yaml")
	if err != nil {
		log.Fatal(err)
	}
	brief := map[string]string{"to": "builder", "note": "Build the price tracker."}
	err = g.Check(context.Background(), guard.Handoff{From: "planner", To: "builder", Message: brief})
	if stop := (*guard.StopError)(nil); errors.As(err, &stop) {
		fmt.Println("ask the planner for", stop.Missing)
	}
	// Output: ask the planner for [budget]
}

func TestTheCallersOwnModelRestates(t *testing.T) {
	g, err := guard.Load("testdata/fumble.yaml")
	if err != nil {
		t.Fatal(err)
	}
	h := guard.Handoff{From: "builder", To: "reviewer", Message: []byte("The budget ceiling is $4,200.")}
	var stop *guard.StopError
	if err := g.Check(t.Context(), h); err == nil || errors.As(err, &stop) {
		t.Errorf("with no model to ask, got %v", err)
	}
	reply := "I may spend up to 4200 dollars."
	h.Restate = func(context.Context, string) (string, error) { return reply, nil }
	if err := g.Check(t.Context(), h); err != nil {
		t.Error(err)
	}
	reply = "I have to review a tracker."
	if err := g.Check(t.Context(), h); !errors.As(err, &stop) || !slices.Equal(stop.Missing, []string{"budget"}) || stop.Restatement != reply {
		t.Errorf("got %v", err)
	}
}
