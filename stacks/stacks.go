// Package stacks turns an environment into its two CloudFormation stacks.
//
// Compute holds functions and data. ApiGateway holds the API and everything that limits it, and
// depends on Compute. Compute never refers back: it reads what it needs by name at run time.
//
// Construct ids decide logical ids, and a new logical id replaces a deployed resource.
// ids_test.go lists those that must never change, and why.
package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
)

func newStack(app constructs.Construct, env *config.Env, name, description string) awscdk.Stack {
	return awscdk.NewStack(app, &name, &awscdk.StackProps{
		Tags:        stringMap(env.Settings.StackTags),
		Description: &description,
		Env: &awscdk.Environment{
			Region:  &env.Settings.AWSRegion,
			Account: unlessZero(env.Settings.AWSAccount),
		},
		TerminationProtection: jsii.Bool(env.Settings.TerminationProtection),
	})
}

// unlessZero leaves a property out when its setting is.
func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// stringMap converts a map to jsii's form, leaving an empty one out.
func stringMap(values map[string]string) *map[string]*string {
	if len(values) == 0 {
		return nil
	}
	converted := map[string]*string{}
	for name, value := range values {
		converted[name] = &value
	}
	return &converted
}
