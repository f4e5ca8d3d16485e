package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
)

// minCompressedBytes spares replies that fit in one packet anyway.
const minCompressedBytes = 1024

func addAPI(stack awscdk.Stack, env *config.Env, accessLog awslogs.ILogGroup) awsapigateway.RestApi {
	api := awsapigateway.NewRestApi(stack, jsii.String("Api"), &awsapigateway.RestApiProps{
		RestApiName:               jsii.String(env.Names.APIName()),
		EndpointTypes:             &[]awsapigateway.EndpointType{awsapigateway.EndpointType_REGIONAL},
		DisableExecuteApiEndpoint: unlessZero(!env.Settings.DefaultURLEnabled),
		DeployOptions:             stageOptions(env, accessLog),
		// An account has one logging role per region, and the last environment deployed sets it.
		// Retaining it means that deleting one environment does not stop another's logs.
		CloudWatchRole:              jsii.Bool(true),
		CloudWatchRoleRemovalPolicy: awscdk.RemovalPolicy_RETAIN,

		BinaryMediaTypes:   binaryMediaTypes(env),
		MinCompressionSize: awscdk.Size_Bytes(jsii.Number(minCompressedBytes)),
	})
	publish(stack, "ApiGatewayIdParam", env.Names.APIIDParameter(), api.RestApiId())
	publish(stack, "ApiUrlParam", env.Names.URLParameter(), workingURL(env, api))
	return api
}

// publish makes a value readable by name, for Compute and for pricesctl.
func publish(stack awscdk.Stack, id, name string, value *string) {
	awsssm.NewStringParameter(stack, &id, &awsssm.StringParameterProps{ParameterName: &name, StringValue: value})
}

func binaryMediaTypes(env *config.Env) *[]*string {
	if types := env.BinaryMediaTypes(); len(types) > 0 {
		return jsii.Strings(types...)
	}
	return nil
}
