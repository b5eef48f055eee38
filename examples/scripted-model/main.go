// Command scripted-model serves the model that the framework examples call, until it is interrupted.
package main

import (
	"flag"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/fumbleprof/fumble/examples/internal/scripted"
)

func main() {
	address := flag.String("listen", scripted.Address, "`address` to listen on; each example's upstream must name it")
	flag.Parse()
	log.SetFlags(0)
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatalf("%v; choose another address with -listen", err)
	}
	log.Printf("the scripted model is at http://%s", listener.Addr())
	server := &http.Server{Handler: &scripted.Model{}, ReadHeaderTimeout: time.Minute}
	log.Fatal(server.Serve(listener))
}
