package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awswafv2"

	"prices-api/config"
)

// grantUpkeepHolds lets upkeep read what was deployed, and change the addresses that are on hold.
func grantUpkeepHolds(stack awscdk.Stack, env *config.Env, upkeep awslambda.Function, sets []awswafv2.CfnIPSet) {
	gatewayStack := arn(stack, "cloudformation", "stack/"+env.Names.GatewayStack()+"/*")
	upkeep.AddToRolePolicy(allow([]string{"cloudformation:GetTemplate"}, []string{gatewayStack}, nil))
	for _, set := range sets {
		upkeep.AddToRolePolicy(allow([]string{"wafv2:GetIPSet", "wafv2:UpdateIPSet"}, []string{*set.AttrArn()}, nil))
	}
	for _, version := range ipVersions {
		upkeep.AddToRolePolicy(readParameter(stack, env.Names.HeldAddressesParameter(version)))
	}
}

// grantUpkeepThrottles is in ApiGateway because it needs the ids of the API and the free plan.
func grantUpkeepThrottles(
	stack awscdk.Stack,
	env *config.Env,
	api awsapigateway.RestApi,
	plan awsapigateway.UsagePlan,
) {
	throttled := []string{
		gatewayARN(stack, "/restapis/"+*api.RestApiId()+"/stages/"+env.Name),
		gatewayARN(stack, "/usageplans/"+*plan.UsagePlanId()),
	}
	grantUpkeepFromGateway(stack, env, allow([]string{"apigateway:GET", "apigateway:PATCH"}, throttled, nil))
}
