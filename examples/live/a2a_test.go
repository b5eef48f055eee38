//go:build live

package live_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/internal/clitest"
	"github.com/fumbleprof/fumble/profiler"
)

// servePricing starts the example's remote agent on a free port, and points the config at it.
func servePricing(e *example) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(e, err)
	address := free.Addr().(*net.TCPAddr)
	must(e, free.Close())
	path := filepath.Join(e.dir, "fumble.yaml")
	config, err := os.ReadFile(path)
	must(e, err)
	must(e, os.WriteFile(path, []byte(strings.Replace(string(config), "127.0.0.1:9461", address.String(), 1)), 0o600))

	e.env = append(e.env, "OTEL_SDK_DISABLED=true")
	agent := exec.CommandContext(e.Context(), "sh", "-c", fmt.Sprint("exec python agent.py ", address.Port))
	agent.Dir, agent.Env, agent.Stderr = e.dir, append(os.Environ(), e.env...), os.Stderr
	must(e, agent.Start())
	e.Cleanup(func() { _ = agent.Wait() })
	for range 1200 {
		if connection, err := net.Dial("tcp", address.String()); err == nil {
			_ = connection.Close()
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	e.Fatal("the agent did not start")
}

func TestA2A(t *testing.T) {
	e := open(t, "a2a")
	servePricing(e)
	r := e.profile("--trials", "1", "--no-inject")
	if out, back := clitest.Edge(t, r, "desk->pricing"), clitest.Edge(t, r, "pricing->desk"); out.Items[0].Missing != 0 || out.Items[1].Missing != 1 || back.Handoffs != 1 || back.Lost != 0 {
		t.Errorf("only the metadata should be lost: %+v\n%+v", out, back)
	}
	for _, options := range []string{"--stream", "--binding HTTP+JSON", "--version 0.3", "--version 0.3 --binding HTTP+JSON --stream"} {
		e.env = append(e.env, "DESK_OPTIONS=--keep-metadata "+options)
		var noticed []string
		r := e.profile("--trials", "3")
		for _, edge := range r.Edges {
			for _, item := range edge.Items {
				if item.Missing > 0 || item.Handoffs != 3 || item.Detection.Injected != 1 {
					t.Fatalf("%s: %+v, %+v", options, item, item.Detection)
				}
				noticed = append(noticed, fmt.Sprint(item.Item, " ", item.Detection.Outcomes[profiler.Noticed]))
			}
		}
		if got := strings.Join(noticed, ", "); got != "budget 1, region 0, quote 0" {
			t.Errorf("%s: noticed %s", options, got)
		}
	}
}
