package stacks

import (
	"encoding/json"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseventstargets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
	"prices-api/config/names"
	"prices-api/internal/lambdacode"
)

// addUpkeep adds the function that does timed work, and its schedule.
func addUpkeep(
	stack awscdk.Stack,
	env *config.Env,
	code lambdacode.Bundles,
	table awsdynamodb.CfnTable,
) awslambda.Function {
	encodedEnv, _ := json.Marshal(env.Names) // strings always encode
	topic := arn(stack, "sns", env.Names.AlarmTopic())
	upkeep := addFunction(stack, env, code, function{
		id:       "Upkeep",
		program:  names.Upkeep,
		memoryMB: 512,
		roleName: upkeepRole(env),
		variables: map[string]string{
			names.UpkeepEnvVariable:   string(encodedEnv),
			names.UpkeepTopicVariable: topic,
		},
	})
	// One run ends before the next begins.
	timeout := names.UpkeepInterval - time.Minute
	upkeep.Node().DefaultChild().(awslambda.CfnFunction).SetTimeout(jsii.Number(timeout.Seconds()))

	awsevents.NewRule(stack, jsii.String("UpkeepSchedule"), &awsevents.RuleProps{
		Schedule: awsevents.Schedule_Rate(awscdk.Duration_Minutes(jsii.Number(names.UpkeepInterval.Minutes()))),
		Targets:  &[]awsevents.IRuleTarget{awseventstargets.NewLambdaFunction(upkeep, nil)},
	})
	return upkeep
}

// upkeepRole includes the region because role names are global.
func upkeepRole(env *config.Env) string {
	return env.Names.Resource("upkeep-" + env.Settings.AWSRegion)
}
