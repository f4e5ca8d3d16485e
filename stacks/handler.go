package stacks

import (
	"maps"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"

	"prices-api/config"
	"prices-api/config/names"
	"prices-api/internal/lambdacode"
)

// addHandler adds the function behind the user's routes.
func addHandler(stack awscdk.Stack, env *config.Env, code lambdacode.Bundles) awslambda.Function {
	// The parameter's name, not the plan's id: the id would make Compute depend on ApiGateway.
	variables := map[string]string{names.PlanIDVariable: env.Names.PlanIDParameter()}
	maps.Copy(variables, env.Settings.HandlerEnvironment)

	handler := addFunction(stack, env, code, function{
		id:          "ApiHandler",
		program:     env.HandlerProgram(),
		memoryMB:    512,
		variables:   variables,
		concurrency: env.Settings.HandlerConcurrency,
		tracing:     awslambda.Tracing_ACTIVE,
	})
	handler.AddToRolePolicy(readParameter(stack, env.Names.PlanIDParameter()))
	return handler
}
