package stacks

import (
	"encoding/json"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
	"prices-api/config/routing"
	"prices-api/internal/yamlfile"
)

// accessLogFields holds nothing that a caller writes, so no key or token can end up in the log.
// $context.identity.apiKey would be the key itself.
var accessLogFields = map[string]string{
	"requestId": "$context.requestId",
	"time":      "$context.requestTime",
	"address":   "$context.identity.sourceIp",
	"verb":      "$context.httpMethod",
	"route":     "$context.resourcePath",
	"status":    "$context.status",
	"latencyMs": "$context.responseLatency",
	"keyId":     "$context.identity.apiKeyId",
	"principal": "$context.authorizer.principalId",
	"refusal":   "$context.error.responseType",
}

func stageOptions(env *config.Env, accessLog awslogs.ILogGroup) *awsapigateway.StageOptions {
	format, _ := json.Marshal(accessLogFields) // strings always encode
	stageDefault := methodSettings(env, routing.Route{Throttle: env.StageThrottle()})
	perMethod := map[string]*awsapigateway.MethodDeploymentOptions{}
	for _, route := range env.Routes {
		perMethod[route.Path+"/"+route.Verb] = methodSettings(env, route)
	}
	stage := &awsapigateway.StageOptions{
		StageName:            &env.Name,
		TracingEnabled:       jsii.Bool(true),
		AccessLogDestination: awsapigateway.NewLogGroupLogDestination(accessLog),
		AccessLogFormat:      awsapigateway.AccessLogFormat_Custom(jsii.String(string(format))),
		CacheClusterEnabled:  &env.Settings.CacheEnabled,
		ThrottlingRateLimit:  stageDefault.ThrottlingRateLimit,
		ThrottlingBurstLimit: stageDefault.ThrottlingBurstLimit,
		CachingEnabled:       stageDefault.CachingEnabled,
		MetricsEnabled:       stageDefault.MetricsEnabled,
		LoggingLevel:         stageDefault.LoggingLevel,
		MethodOptions:        &perMethod,
	}
	if env.Settings.CacheEnabled {
		stage.CacheClusterSize = jsii.String(yamlfile.Decimal(env.Settings.CacheSizeGB))
	}
	return stage
}

// methodSettings states every value, because a method's entry does not inherit from the stage's.
func methodSettings(env *config.Env, route routing.Route) *awsapigateway.MethodDeploymentOptions {
	ttl := 0
	if env.Settings.CacheEnabled {
		ttl = route.CacheTTL
	}
	return &awsapigateway.MethodDeploymentOptions{
		ThrottlingRateLimit:  jsii.Number(route.Throttle.Rate),
		ThrottlingBurstLimit: jsii.Number(route.Throttle.Burst),
		CachingEnabled:       jsii.Bool(ttl > 0),
		CacheTtl:             awscdk.Duration_Seconds(jsii.Number(ttl)),
		CacheDataEncrypted:   jsii.Bool(ttl > 0),
		MetricsEnabled:       &env.Settings.MethodMetricsEnabled,
		// Execution logs can hold headers, and so keys and tokens. The access log says enough.
		LoggingLevel:     awsapigateway.MethodLoggingLevel_OFF,
		DataTraceEnabled: jsii.Bool(false),
	}
}
