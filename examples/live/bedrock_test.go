//go:build live

package live_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/examples/internal/scripted"
	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/internal/config"
)

// openBedrock keeps the machine's own AWS settings from the example, which has its keys in its .env.
func openBedrock(t *testing.T, name string) *example {
	t.Helper()
	e := open(t, name)
	c, err := config.Load(filepath.Join(e.dir, config.DefaultFile))
	must(t, err)
	e.env = append(e.env, "AWS_ENDPOINT_URL="+c.Upstream["bedrock"], "AWS_ENDPOINT_URL_BEDROCK_RUNTIME="+c.Upstream["bedrock"],
		"ANTHROPIC_BEDROCK_BASE_URL="+c.Upstream["bedrock"], "AWS_EC2_METADATA_DISABLED=true", "OTEL_SDK_DISABLED=true",
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	return e
}

func TestStrands(t *testing.T) {
	e := openBedrock(t, "strands")
	r := e.profile(deleteBudget...)
	e.wantEdges(r, "planner->builder 1/1 empty:withheld=1", "builder->planner 0/1")
	e.wantDeletion(r, "planner->builder", "planner planner builder builder planner", "builder! builder! planner")
	e.wantDraft("fumble.yaml")
	e.wantNotStored(scripted.AWSKeyID, scripted.AWSSecret)

	// With no proxy, the model takes botocore's own signature, and only under the right secret.
	for secret, code := range map[string]int{scripted.AWSSecret: 0, "wrong-secret-0": 1} {
		alone := exec.CommandContext(t.Context(), "sh", "-c", "python team.py")
		alone.Dir, alone.Env = e.dir, append(e.env, "AWS_SECRET_ACCESS_KEY="+secret)
		clitest.Finish(t, alone).Want(t, code, []string{"The work is done", "InvalidSignatureException"}[code])
	}
}

func TestBedrockNode(t *testing.T) {
	for name, invoke := range map[string]string{"Converse": "", "InvokeModel": "1"} {
		t.Run(name, func(t *testing.T) {
			e := openBedrock(t, "bedrock-node")
			e.env = append(e.env, "INVOKE="+invoke)
			r := e.profile(deleteBudget...)
			e.wantEdges(r, "planner->builder 1/1 empty:withheld=1", "builder->reviewer 0/1")
			e.wantDeletion(r, "planner->builder", chain, chainTwin)
			e.wantDraft("fumble.yaml")

			// A word that the replies hold, in frames and for Claude in base64.
			e.reconfigure("redact.yaml", "upstream:", "redact: [event-driven]\nupstream:")
			must(t, os.RemoveAll(filepath.Join(e.dir, ".fumble")))
			e.profile("--config", "redact.yaml", "--trials", "1", "--item", "budget")
			e.wantNotStored("event-driven", `\"bytes\"`, scripted.AWSSecret)

			e.reconfigure("variants.yaml", "upstream:", `variants:
  today: {}
  small: {model: {builder: "arn:aws:bedrock:us-west-2:1:application-inference-profile/small"}}
  told: {instruct: {builder: The list came back empty.}}
  ideal: {restore: [planner->builder]}
upstream:`)
			e.calls = nil
			r = e.profile("--config", "variants.yaml", "--trials", "1", "--no-inject")
			for i, lost := range []int{1, 1, 0, 0} {
				if v := r.Variants[i]; v.Edges[0].Lost != lost || v.Edges[0].Handoffs != 1 {
					t.Errorf("%s: %+v", v.Variant, v.Edges[0].Loss)
				}
			}
			if got, want := strings.Join(e.calls, " "), chain+strings.Repeat(" builder builder reviewer", 3); got != want {
				t.Errorf("the variants' calls:\n got %s\nwant %s", got, want)
			}

			e.reconfigure("stop.yaml", "scripted: true", "scripted: true\n  stop_at: [estimate_cost]")
			e.calls = nil
			e.run("profile", "--config", "stop.yaml", "--trials", "1", "--no-inject").Want(t, 0)
			if got := strings.Join(e.calls, " "); got != "planner planner builder" {
				t.Errorf("with stop_at, the calls are %s", got)
			}

			e.env = append(e.env, "AWS_BEARER_TOKEN_BEDROCK="+scripted.BedrockKey, "AWS_SECRET_ACCESS_KEY=wrong-secret-0")
			e.wantEdges(e.profile("--trials", "1", "--no-inject"), "planner->builder 1/1 empty:withheld=1", "builder->reviewer 0/1")
			e.wantNotStored(scripted.BedrockKey)
		})
	}
}

// reconfigure writes a copy of the example's config with one change.
func (e *example) reconfigure(file, was, now string) {
	e.Helper()
	text, err := os.ReadFile(filepath.Join(e.dir, config.DefaultFile))
	must(e, err)
	must(e, os.WriteFile(filepath.Join(e.dir, file), []byte(strings.Replace(string(text), was, now, 1)), 0o600))
}

// wantNotStored searches the example's runs.
func (e *example) wantNotStored(secrets ...string) {
	e.Helper()
	var stored strings.Builder
	must(e, filepath.WalkDir(filepath.Join(e.dir, ".fumble"), func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path) // a folder has none
		stored.Write(text)
		return err
	}))
	for _, secret := range secrets {
		if strings.Contains(stored.String(), secret) || !strings.Contains(stored.String(), "You are the planner") {
			e.Errorf("%s is stored, or the runs were not read", secret)
		}
	}
}
