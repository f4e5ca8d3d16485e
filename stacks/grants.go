package stacks

import (
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"
)

// conditions maps an IAM condition key to the value that it must equal.
type conditions = map[string]any

func allow(actions, resources []string, equal conditions) awsiam.PolicyStatement {
	props := &awsiam.PolicyStatementProps{Actions: jsii.Strings(actions...), Resources: jsii.Strings(resources...)}
	if equal != nil {
		props.Conditions = &map[string]any{"StringEquals": equal}
	}
	return awsiam.NewPolicyStatement(props)
}

func readParameter(stack awscdk.Stack, name string) awsiam.PolicyStatement {
	return allow([]string{"ssm:GetParameter"}, []string{arn(stack, "ssm", "parameter"+name)}, nil)
}

func readSecrets(stack awscdk.Stack, names ...string) awsiam.PolicyStatement {
	arns := make([]string, len(names))
	for i, name := range names {
		// Secrets Manager appends six characters. A * here would let v1 match v10.
		arns[i] = arn(stack, "secretsmanager", "secret:"+name+"-??????")
	}
	return allow([]string{"secretsmanager:GetSecretValue"}, arns, nil)
}

func arn(stack awscdk.Stack, service, resource string) string {
	return fmt.Sprintf("arn:%s:%s:%s:%s:%s", *stack.Partition(), service, *stack.Region(), *stack.Account(), resource)
}

// gatewayARN names a path of API Gateway's own API. Those carry no account.
func gatewayARN(stack awscdk.Stack, path string) string {
	return fmt.Sprintf("arn:%s:apigateway:%s::%s", *stack.Partition(), *stack.Region(), path)
}
