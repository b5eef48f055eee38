//go:build live

// Package live_test profiles the framework examples, on the real frameworks.
package live_test

import "testing"

// chain is one trial of the planner, builder and reviewer, and chainTwin its twin's live calls.
const (
	chain     = "planner planner builder builder reviewer"
	chainTwin = "builder! builder! reviewer!"
)

var deleteBudget = []string{"--trials", "1", "--item", "budget"}

func TestOpenAIAgents(t *testing.T) {
	t.Parallel()
	e := open(t, "openai-agents")
	r := e.profile(deleteBudget...)
	e.wantEdges(r, "planner->builder 0/1", "builder->reviewer 0/1")
	e.wantDeletion(r, "planner->builder", chain, chainTwin)

	e.env = append(e.env, "REMOVE_TOOLS=1")
	e.wantDraft("fumble.yaml")
	e.wantEdges(e.profile("--trials", "3", "--no-inject"), "planner->builder 3/3 empty:transit=3", "builder->reviewer 0/3")
}

func TestLangGraph(t *testing.T) {
	t.Parallel()
	t.Run("graph", func(t *testing.T) { testChain(t, "langgraph", "withheld") })
	t.Run("supervisor", func(t *testing.T) {
		e := open(t, "langgraph")
		r := e.profile(append(deleteBudget, "--config", "supervisor.yaml")...)
		e.wantEdges(r, "planner->supervisor 1/1 empty:withheld=1", "supervisor->builder 1/1 empty:upstream=1",
			"builder->supervisor 0/1", "reviewer->supervisor 0/1", "supervisor->planner 0/1", "supervisor->reviewer 0/1")
		// The supervisor keeps what it held, and passes it on.
		e.wantDeletion(r, "supervisor->builder",
			"supervisor planner planner supervisor builder builder supervisor reviewer supervisor",
			"builder! builder! supervisor reviewer supervisor")
		e.wantDraft("supervisor.yaml")
	})
}

func TestVercelAI(t *testing.T) {
	t.Parallel()
	testChain(t, "vercel-ai", "transit")
}

func TestCrewAI(t *testing.T) {
	t.Parallel()
	testChain(t, "crewai", "withheld")
}

func TestAutoGen(t *testing.T) {
	t.Parallel()
	testChain(t, "autogen", "transit")
}

func TestGoogleADK(t *testing.T) {
	t.Parallel()
	testChain(t, "google-adk", "withheld")
}

func TestPydanticAI(t *testing.T) {
	t.Parallel()
	e := open(t, "pydantic-ai")
	r := e.profile(deleteBudget...)
	e.wantEdges(r, "planner->builder 1/1 empty:withheld=1", "builder->planner 0/1")
	e.wantDeletion(r, "planner->builder", "planner planner builder builder planner", "builder! builder! planner")
	e.wantDraft("fumble.yaml")
}

// testChain profiles an example whose builder never gets the planner's tool result.
func testChain(t *testing.T, name, cause string) {
	e := open(t, name)
	r := e.profile(deleteBudget...)
	e.wantEdges(r, "planner->builder 1/1 empty:"+cause+"=1", "builder->reviewer 0/1")
	e.wantDeletion(r, "planner->builder", chain, chainTwin)
	e.wantDraft("fumble.yaml")
}
