package stacks

import (
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
	"prices-api/config/limits"
)

func addDashboard(stack awscdk.Stack, env *config.Env, accessLog awslogs.ILogGroup) {
	latency := gatewaySeries(env, "Latency")
	latency.statistic = "p99"
	awscloudwatch.NewDashboard(stack, jsii.String("Dashboard"), &awscloudwatch.DashboardProps{
		DashboardName: jsii.String(env.Names.Resource("limits")),
	}).AddWidgets(
		graph("Refusals by cause", refusalsByCause(env)...),
		graph(
			"Requests",
			gatewaySeries(env, "Count"),
			publicRequestsMetric.in(env),
			gatewaySeries(env, "CacheHitCount"),
		),
		graph("Our problems", gatewaySeries(env, "5XXError"), internalThrottledMetric.in(env)),
		graph("Latency, 99th percentile", latency),
	)
	saveQuery(stack, env, accessLog, "most-limited-keys", `status = "429" and keyId != "-"`, "keyId")
	saveQuery(stack, env, accessLog, "most-limited-addresses", `status = "429" or refusal = "WAF_FILTERED"`, "address")
}

func refusalsByCause(env *config.Env) (causes []series) {
	for _, refusal := range env.Refusals() {
		switch {
		case refusal.Code == limits.CodeAddressLimited:
			causes = append(causes, series{
				namespace: "AWS/WAFV2",
				name:      "BlockedRequests",
				label:     refusal.Code,
				dimensions: map[string]string{
					"WebACL": firewallName(env),
					"Region": env.Settings.AWSRegion,
					"Rule":   "ALL",
				},
			})
		case refusal.Status != 0 && len(refusal.GatewayTypes) > 0:
			cause := refusalsMetric.in(env)
			cause.label, cause.dimensions = refusal.Code, map[string]string{"Cause": refusal.GatewayTypes[0]}
			causes = append(causes, cause)
		}
	}
	return causes
}

func graph(title string, lines ...series) awscloudwatch.IWidget {
	var metrics []awscloudwatch.IMetric
	for _, line := range lines {
		metrics = append(metrics, line.metric())
	}
	return awscloudwatch.NewGraphWidget(
		&awscloudwatch.GraphWidgetProps{Title: &title, Left: &metrics, Width: jsii.Number(12)},
	)
}

func saveQuery(stack awscdk.Stack, env *config.Env, log awslogs.ILogGroup, name, filter, groupBy string) {
	awslogs.NewCfnQueryDefinition(stack, jsii.String("Query-"+name), &awslogs.CfnQueryDefinitionProps{
		Name:          jsii.String(env.Names.Resource(name)),
		LogGroupNames: &[]any{log.LogGroupName()},
		QueryString: jsii.String(
			fmt.Sprintf(
				"filter %s\n| stats count(*) as refused by %s, refusal\n| sort refused desc\n| limit 25",
				filter,
				groupBy,
			),
		),
	})
}
