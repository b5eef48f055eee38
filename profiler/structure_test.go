package profiler_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/profiler"
	"github.com/fumbleprof/fumble/tap"
)

// structureOf plays steps such as "a>b text" for a handoff and "b text" for an output.
func structureOf(t *testing.T, edges string, steps ...string) *profiler.Structure {
	r, err := profiler.Profile(t.Context(), profiler.Options{
		Settings: profiler.Settings{Trials: 2}, Survey: true, ConfigText: "edges: {" + edges + "}",
		Workflow: func(ctx context.Context, _ profiler.Env) error {
			var errs []error
			for _, step := range steps {
				who, text, _ := strings.Cut(step, " ")
				if from, to, ok := strings.Cut(who, ">"); ok {
					_, err := tap.Handoff(ctx, from, to, text)
					errs = append(errs, err)
				} else {
					errs = append(errs, tap.Output(ctx, who, text))
				}
			}
			return errors.Join(errs...)
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return r.Structure
}

func TestLoopsAreNotReviewCycles(t *testing.T) {
	for name, c := range map[string]struct {
		steps []string
		loops int
	}{
		"ping-pong":    {[]string{"a>b Yours.", "b>a No, yours.", "a>b Yours!", "b>a no, yours"}, 2},
		"fresh ids":    {[]string{`a>b {"id":"1","t":"x"}`, "b>a y", `a>b {"id":"2","t":"x"}`, "b>a y"}, 2},
		"three agents": {[]string{"a>b x", "b>c y", "c>a z", "a>b x", "b>c y", "c>a z"}, 2},
		"review cycle": {[]string{"a>b Draft 1", "b>a Again.", "a>b Draft 2", "b>a Again.", "a>b Draft 3", "b>a Good."}, 0},
		"one bounce":   {[]string{"a>b x", "b>a x"}, 0},
		"resent":       {[]string{"a>b x", "a>b x", "a>b x"}, 0},
	} {
		if s := structureOf(t, "", c.steps...).Loops; s.Count != c.loops || s.N != 2 || s.Interval == nil {
			t.Errorf("%s: %+v", name, s)
		}
	}
}

func TestTwoOwnersUnlessAFanOutIsDeclared(t *testing.T) {
	both := []string{"a>b x", "a>c x", "b done", "c done"}
	if s := structureOf(t, "a->b: {}", both...); s.TwoOwners != 2 || s.UnclearOwnership.Count != 2 {
		t.Errorf("undeclared: %+v", s)
	}
	if s := structureOf(t, "a->b: {}, a->c: {}", both...); s.TwoOwners != 0 {
		t.Errorf("declared: %+v", s)
	}
	if s := structureOf(t, "", "a>b x", "b done", "a>c x", "c done"); s.TwoOwners != 0 {
		t.Errorf("one after the other: %+v", s)
	}
}
