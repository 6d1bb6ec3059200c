// Exampleplugin serves one small plug-in of each kind. Copy it to start your own.
//
//	go run ./tools/exampleplugin --listen 127.0.0.1:7450
//	bellows serve all --insecure --plugin example=127.0.0.1:7450
package main

import (
	"context"
	"flag"
	"log"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/reflection"

	"github.com/bellows-autoscaler/bellows/tools/exampleplugin/example"
)

func main() {
	address := flag.String("listen", "127.0.0.1:7450", "`address` to serve on")
	flag.Parse()
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	server := grpc.NewServer()
	new(example.Plugin).Register(server)
	reflection.Register(server)
	log.Fatal(server.Serve(listener))
}
