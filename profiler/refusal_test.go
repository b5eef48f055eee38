package profiler

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fumbleprof/fumble/tap"
)

// send writes a request as given, and returns the reply's status and body.
func send(t *testing.T, host, target string, length int, body string) string {
	t.Helper()
	conn, err := net.Dial("tcp", host)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	go fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", target, host, length, body)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(text))
}

func TestTheProxyRefusesWhatIsNotItsTrialsOrIsOverALimit(t *testing.T) {
	var strays atomic.Int64
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, "from the upstream")
	}))
	defer model.Close()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer other.Close()

	const handoff = `{"from":"a","to":"b","message":"nothing"}`
	deep := strings.Repeat("[", 1_000_000) + strings.Repeat("]", 1_000_000)
	finished := ""
	r, err := Profile(t.Context(), Options{
		ConfigText: "items: {x: {match: cap}}\nedges: {a->b: {requires: [x]}}", Upstream: map[string]string{"openai": model.URL},
		Jobs: 1, Settings: Settings{Trials: 2, NoInject: true},
		Workflow: func(ctx context.Context, env Env) error {
			own, _ := url.Parse(env.Getenv("FUMBLE_URL"))
			api, _ := url.Parse(env.Getenv("OPENAI_BASE_URL"))
			if _, err := tap.Handoff(ctx, "a", "b", "the cap"); env.Trial == 1 {
				finished = own.Path
				return err
			}
			if !net.ParseIP(own.Hostname()).IsLoopback() {
				t.Errorf("the proxy is at %s", own.Host)
			}
			for _, c := range []struct {
				target, body string
				length       int
				want         string
			}{
				{finished + "/handoff", handoff, 0, "404"},
				{"/t/WRONG/handoff", handoff, 0, "404"},
				{other.URL + "/", "", 0, "404"},
				{other.URL + api.Path + "/models", "", 0, "from the upstream"},
				{api.Path + "/../admin", "", 0, "400"},
				{api.Path + "/chat/completions", "", 1 << 30, "limit of 128 MiB"},
				{own.Path + "/handoff", `{"from":"a","to":"b","message":` + deep + "}", 0, "depth"},
				{api.Path + "/chat/completions", `{"model":"m","messages":` + deep + "}", 0, "from the upstream"},
			} {
				if got := send(t, own.Host, c.target, max(c.length, len(c.body)), c.body); !strings.Contains(got, c.want) {
					t.Errorf("%s: got %.200q, want %q", c.target, got, c.want)
				}
			}
			return nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	if e := r.Edges[0]; e.Handoffs != 2 || e.Lost > 0 || strays.Load() > 0 || r.ModelCalls.Live > 0 {
		t.Errorf("%+v, %d stray requests, calls %+v", e.Loss, strays.Load(), r.ModelCalls)
	}
	if warnings := strings.Join(r.Warnings, "\n"); strings.Count(warnings, "(in 1 trials)") != 3 {
		t.Errorf("the report should name three unread requests:\n%s", warnings)
	}
}
