// Sandbox runs a synthesized environment's front door on loopback.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"prices-api/internal/sandbox"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	options := sandbox.Options{Log: os.Stderr}
	flag.StringVar(&options.Assembly, "assembly", "cdk.out", "the `folder` that cdk synth wrote")
	flag.StringVar(&options.Env, "env", "", "the `name` of the environment to run")
	flag.StringVar(&options.Listen, "listen", "127.0.0.1:0", "a loopback `address`; port 0 takes a free one")
	flag.StringVar(&options.HandlerURL, "handler-url", "", "send the API's routes to the backend at this `URL`")
	flag.StringVar(&options.AccessLog, "access-log", "", "append the access log to this `file`")
	flag.Func("handler-env", "give the handler these `NAME=VALUE` pairs, separated by spaces", options.AddHandlerEnv)
	flag.Func("ignore", "go on without the resources or firewall rules with these `ids`", options.AddIgnore)
	asJSON := flag.Bool("json", false, "print one line of JSON instead of the welcome")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; see --help", flag.Arg(0))
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s, err := sandbox.Start(ctx, options)
	if err != nil {
		return err
	}
	if !*asJSON {
		s.Welcome(os.Stdout)
	} else if err := s.PrintJSON(os.Stdout); err != nil {
		return err
	}
	<-ctx.Done()
	return s.Close()
}
