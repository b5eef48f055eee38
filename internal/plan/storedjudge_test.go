package plan

import (
	"os"
	"testing"

	"github.com/fumbleprof/fumble/internal/config"
)

func TestAStoredRunCannotChooseWhereAKeyGoes(t *testing.T) {
	t.Chdir(t.TempDir())
	const text = "judge: {model: m, base_url: 'https://judge.example/v1'}"
	remote := &config.Judge{BaseURL: "https://judge.example/v1"}
	write := func(path string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Mkdir("run", 0o700); err != nil {
		t.Fatal(err)
	}
	write("run/own.yaml")
	run := Manifest{Dir: "run", ConfigPath: "run/own.yaml"}
	if run.CheckJudge(remote) == nil {
		t.Error("a config inside the run vouched for it")
	}
	if err := run.CheckJudge(&config.Judge{BaseURL: "http://127.0.0.1:8080/v1"}); err != nil {
		t.Errorf("a judge on loopback: %v", err)
	}
	write(config.DefaultFile)
	if err := run.CheckJudge(remote); err != nil {
		t.Errorf("a judge that the user's config names: %v", err)
	}
}
