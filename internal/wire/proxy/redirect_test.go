package proxy

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fumbleprof/fumble/traces"
)

const editable = `{"messages":[{"role":"user","content":"aXb"}]}`

func TestAnEditGoesThroughARedirect(t *testing.T) {
	cut := func(*traces.Call) Action {
		return Action{Edits: []traces.Edit{{Span: traces.Span{Start: 1, End: 2}}}}
	}
	s := open(t, cut, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/moved") {
			http.Redirect(w, r, "/moved", http.StatusPermanentRedirect)
			return
		}
		_, _ = io.Copy(w, r.Body)
	})
	if _, got := post(t, s.chat(), editable); strings.Contains(got, "X") || len(s.Close().Calls) != 1 {
		t.Errorf("the model got %s", got)
	}
}

func TestARedirectToAnotherServerIsTheClients(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(echo))
	defer other.Close()
	s := open(t, nil, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
	})
	post(t, s.chat(), editable)
	if got := s.Close(); len(got.Unread) != 1 || got.Calls[0].Error == "" {
		t.Errorf("got %+v", got)
	}
}

func TestTheWorkflowsOwnAuthorityIsTrusted(t *testing.T) {
	upstream := httptest.NewTLSServer(http.HandlerFunc(echo))
	defer upstream.Close()
	path := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: upstream.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for bundle, want := range map[string]int{path: http.StatusOK, "": http.StatusBadGateway} {
		t.Setenv("CURL_CA_BUNDLE", bundle)
		server, err := Start(Options{Upstream: map[string]string{"openai": upstream.URL}})
		if err != nil {
			t.Fatal(err)
		}
		if status, _ := post(t, server.Open(nil, nil, func() {}).chat(), editable); status != want {
			t.Errorf("with %q: status %d", bundle, status)
		}
		server.Close()
	}
}
