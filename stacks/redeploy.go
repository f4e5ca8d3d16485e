package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseventstargets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
)

// addRedeployRule tells upkeep when the gateway's stack has been updated, by whichever tool.
// The stage's snapshot was taken before the clean-up, so a removed route is live until upkeep takes another.
func addRedeployRule(stack awscdk.Stack, env *config.Env, upkeep awslambda.Function) {
	gatewayStack := arn(stack, "cloudformation", "stack/"+env.Names.GatewayStack()+"/")
	awsevents.NewRule(stack, jsii.String("AfterDeploy"), &awsevents.RuleProps{
		EventPattern: &awsevents.EventPattern{
			Source:     jsii.Strings("aws.cloudformation"),
			DetailType: jsii.Strings("CloudFormation Stack Status Change"),
			Detail: &map[string]any{
				"stack-id":       []any{map[string]string{"prefix": gatewayStack}},
				"status-details": map[string]any{"status": []string{"UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE"}},
			},
		},
		Targets: &[]awsevents.IRuleTarget{awseventstargets.NewLambdaFunction(upkeep, nil)},
	})
	upkeep.AddToRolePolicy(allow([]string{"cloudformation:DescribeStacks"}, []string{gatewayStack + "*"}, nil))
	upkeep.AddToRolePolicy(readParameter(stack, env.Names.APIIDParameter()))
}

// grantRedeploy is in ApiGateway because it needs the API's id.
func grantRedeploy(stack awscdk.Stack, env *config.Env, api awsapigateway.RestApi) {
	deployments := gatewayARN(stack, "/restapis/"+*api.RestApiId()+"/deployments")
	grantUpkeepFromGateway(stack, env, allow([]string{"apigateway:POST"}, []string{deployments}, nil))
}

// grantUpkeepFromGateway puts every such grant in one policy, since the gateway's stack is short of room.
func grantUpkeepFromGateway(stack awscdk.Stack, env *config.Env, statements ...awsiam.PolicyStatement) {
	id := jsii.String("UpkeepGatewayPolicy")
	policy, exists := stack.Node().TryFindChild(id).(awsiam.Policy)
	if !exists {
		role := awsiam.Role_FromRoleName(stack, jsii.String("UpkeepRoleByName"), jsii.String(upkeepRole(env)), nil)
		policy = awsiam.NewPolicy(stack, id, &awsiam.PolicyProps{Roles: &[]awsiam.IRole{role}})
	}
	policy.AddStatements(statements...)
}
