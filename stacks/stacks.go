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
	"prices-api/internal/lambdacode"
)

// Add adds an environment's stacks to an app.
func Add(app constructs.Construct, env *config.Env, code lambdacode.Bundles) (compute, gateway awscdk.Stack) {
	compute = newStack(app, env, env.ComputeStack(), "Functions and data of the prices API")
	handler := addHandler(compute, env, code)
	addAuthorizerFunction(compute, env, code)
	addFunction(compute, env, code, function{id: "ApiDocs", program: config.APIDocs})
	addPortal(compute, env, code)

	gateway = newStack(app, env, env.GatewayStack(), "The prices API, its usage plan and its limits")
	accessLog := newLogGroup(gateway, "AccessLog", "/aws/apigateway/"+env.Resource("access"))
	api := addAPI(gateway, env, accessLog)
	addRoutes(gateway, env, api, handler)
	addRefusals(env, api)
	plan := addPlan(gateway, env, api)
	grantPortalThePlan(gateway, env, plan)
	addFirewall(gateway, env, api, addSecrets(gateway, env))
	addMonitoring(gateway, env, accessLog)
	return compute, gateway
}

func newStack(app constructs.Construct, env *config.Env, name, description string) awscdk.Stack {
	return awscdk.NewStack(app, &name, &awscdk.StackProps{
		Description:           &description,
		Env:                   &awscdk.Environment{Region: &env.AWSRegion, Account: unlessZero(env.AWSAccount)},
		TerminationProtection: jsii.Bool(env.TerminationProtection),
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
