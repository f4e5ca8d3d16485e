// Pricesctl checks, deploys and operates the prices API.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"prices-api/internal/ctl"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first Ctrl-C lets a command clean up, and a second one kills it.
	context.AfterFunc(ctx, stop)
	os.Exit(ctl.Run(ctx, ctl.Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Now: time.Now}, os.Args[1:]))
}
