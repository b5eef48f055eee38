//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

var latencyCases = []struct {
	name      string
	kilobytes int
	stream    bool
}{
	{"added latency, 4 KB request", 4, false}, {"added latency, 400 KB request", 400, false},
	{"added time to the first streamed chunk", 4, true},
}

// latency runs one trial whose workflow calls the model by each route in turn. Every proxy is a process of its own.
func (b bench) latency() {
	model := scriptedModel(0)
	defer model.Close()
	bare, stopBare := serve(func(address string) *exec.Cmd {
		return exec.Command(b.self, "as-bare-proxy", address, model.URL)
	})
	defer stopBare()
	routes, names := []string{model.URL, bare}, []string{"fumble", "direct", "bare proxy"}
	if mitmdump, err := exec.LookPath("mitmdump"); err == nil {
		mitm, stop := serve(func(address string) *exec.Cmd {
			return exec.Command(mitmdump, "-q", "--set", "confdir="+b.dir, "--mode", "reverse:"+model.URL+"@"+address)
		})
		defer stop()
		routes, names = append(routes, mitm), append(names, "mitmproxy")
	}
	results := filepath.Join(b.dir, "latency.json")
	command := must(json.Marshal(append([]string{b.self, "as-latency-client", results}, routes...)))
	measure(b.profile(string(command), model.URL, "--trials", "1", "--no-inject"), 4)

	var medians [][]time.Duration
	check(json.Unmarshal(must(os.ReadFile(results)), &medians))
	for i, c := range latencyCases {
		added := func(route int) float64 { return (medians[i][route] - medians[i][1]).Seconds() * 1000 }
		text := fmt.Sprintf("%.2f ms, %.2f times the bare proxy", added(0), added(0)/added(2))
		for route := 2; route < len(names); route++ {
			text += fmt.Sprintf("; %s %.2f ms", names[route], added(route))
		}
		row(c.name, "%s", text)
	}
}

// serve starts a server process on a free loopback port, and waits for it.
func serve(command func(address string) *exec.Cmd) (url string, stop func()) {
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	address := free.Addr().String()
	check(free.Close())
	cmd := command(address)
	check(cmd.Start())
	stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	for range 600 {
		if connection, err := net.Dial("tcp", address); err == nil {
			check(connection.Close())
			return "http://" + address, stop
		}
		time.Sleep(100 * time.Millisecond)
	}
	stop()
	log.Panicf("%s did not start", cmd)
	return "", nil
}

func bareProxy(args []string) {
	relay := httputil.NewSingleHostReverseProxy(must(url.Parse(args[1])))
	server := http.Server{Addr: args[0], ReadHeaderTimeout: time.Minute}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise the server may close the request's body under the transport, which now and then cuts a stream.
		check(http.NewResponseController(w).EnableFullDuplex())
		relay.ServeHTTP(w, r)
	})
	check(server.ListenAndServe())
}

func latencyClient(args []string) {
	routes := append([]string{os.Getenv("OPENAI_BASE_URL")}, args[1:]...)
	var medians [][]time.Duration
	for _, c := range latencyCases {
		var history []string
		for i := range c.kilobytes {
			history = append(history, fmt.Sprint(i, strings.Repeat(" word", 194)))
		}
		body, times := request("planner", c.stream, history...), make([][]time.Duration, len(routes))
		for round := range 300 {
			for i := range routes {
				route := (i + round) % len(routes) // no route always follows the same one
				times[route] = append(times[route], call(routes[route], body, c.stream))
				// An agent waits between calls too. Without this, one route's later work would be billed to the next.
				time.Sleep(time.Duration(1+c.kilobytes/40) * time.Millisecond)
			}
		}
		var row []time.Duration
		for _, route := range times {
			row = append(row, median(route))
		}
		medians = append(medians, row)
	}
	check(os.WriteFile(args[0], must(json.Marshal(medians)), 0o600))
}
