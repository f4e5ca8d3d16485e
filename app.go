// The prices API as a CDK app: two stacks for each environment in config/envs.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"

	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
	"prices-api/internal/lambdacode"
	"prices-api/stacks"
)

// options are the values given with `cdk -c name=value`.
type options struct {
	Env       string `json:"env"`
	ConfigDir string `json:"configDir"`
}

func main() {
	if err := synth(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func synth() error {
	defer jsii.Close()

	// Asking the App for its context would start Node, and a bad config should not wait for that.
	opts := options{ConfigDir: config.DefaultDir}
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv("CDK_CONTEXT_JSON"), "{}")), &opts); err != nil {
		return fmt.Errorf("reading the CDK context: %w", err)
	}
	envs, err := config.Check(opts.ConfigDir, opts.Env)
	if err != nil {
		return err
	}
	for _, notice := range config.Notices(envs) {
		fmt.Fprintln(os.Stderr, "note:", notice)
	}

	build := lambdacode.Start(envs)
	defer build.Close()
	return stacks.Synth(envs, build.Wait)
}
