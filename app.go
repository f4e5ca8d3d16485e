// The API as a CDK app: two stacks for each environment in config/envs.
package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
	"prices-api/internal/lambdacode"
	"prices-api/stacks"
)

func main() { stacks.Main(synth) }

func synth(envs []*config.Env, build *lambdacode.Build) error {
	// Under jsii, a construct's stack trace holds nothing but jsii.
	app := awscdk.NewApp(&awscdk.AppProps{StackTraces: jsii.Bool(false)})
	// Node has started by now, while the code was building.
	code, err := build.Wait()
	if err != nil {
		return err
	}
	for _, env := range envs {
		addStacks(app, env, code)
	}
	app.Synth(nil)
	return nil
}

// addStacks is the place for your own CDK. docs/extending.md has an example.
func addStacks(app awscdk.App, env *config.Env, code lambdacode.Bundles) {
	compute := stacks.NewCompute(app, env, code)
	stacks.NewGateway(app, env, compute)
}
