package proxy

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestATrialMayEndDuringACallOverHTTP2(t *testing.T) {
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	defer transport.CloseIdleConnections()
	arrived := make(chan struct{})
	server := open(t, nil, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		arrived <- struct{}{}
		<-r.Context().Done()
	}).server
	for range 300 {
		s := server.Open(nil, http.NotFoundHandler(), func() {})
		go func() {
			if response, err := (&http.Client{Transport: transport}).Post(s.chat(), "application/json", strings.NewReader(question)); err == nil {
				response.Body.Close()
			}
		}()
		<-arrived
		if calls := s.Close().Calls; len(calls) != 1 || calls[0].Error == "" {
			t.Fatalf("%+v", calls)
		}
	}
}
