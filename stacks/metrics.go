package stacks

import (
	"cmp"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
	"prices-api/config/names"
)

// A logMetric is a metric made from log lines. In the access log, "-" stands for no value.
type logMetric struct {
	name, pattern string
	value         string // 1 for each line if unset
	dimensions    map[string]string
}

var (
	refusalsMetric = logMetric{
		name: "Refusals", pattern: `{ $.refusal != "-" }`,
		dimensions: map[string]string{"Cause": "$.refusal"},
	}
	internalThrottledMetric = logMetric{
		name: "InternalThrottled", pattern: `{ $.status = "429" && $.principal = "` + names.InternalPrincipal + `" }`,
	}
	// Preflights count, since they are billed. Refusals are left out, or a stranger's 401s could page the operator.
	publicRequestsMetric = logMetric{
		name: "PublicRequests", pattern: `{ $.keyId = "-" && $.principal = "-" && $.refusal = "-" }`,
	}
	keyCountMetric = logMetric{
		name: "KeyCount", pattern: `{ $.` + names.KeyCountField + ` >= 0 }`, value: "$." + names.KeyCountField,
	}
)

func countLogLines(stack awscdk.Stack, env *config.Env, log awslogs.ILogGroup, m logMetric) {
	countLogLinesAs(stack, env, log, m, m.name+"Filter")
}

// countLogLinesAs is for a second log that feeds the same metric.
func countLogLinesAs(stack awscdk.Stack, env *config.Env, log awslogs.ILogGroup, m logMetric, id string) {
	awslogs.NewMetricFilter(stack, &id, &awslogs.MetricFilterProps{
		LogGroup:        log,
		FilterPattern:   awslogs.FilterPattern_Literal(&m.pattern),
		MetricNamespace: jsii.String(env.Names.MetricNamespace()),
		MetricName:      &m.name,
		MetricValue:     jsii.String(cmp.Or(m.value, "1")),
		Dimensions:      stringMap(m.dimensions),
	})
}

// A series is a metric over five-minute periods.
type series struct {
	namespace, name, label string
	dimensions             map[string]string
	statistic              string // Sum if unset
}

func (m logMetric) in(env *config.Env) series {
	return series{namespace: env.Names.MetricNamespace(), name: m.name}
}

func gatewaySeries(env *config.Env, name string) series {
	return series{
		namespace:  "AWS/ApiGateway",
		name:       name,
		dimensions: map[string]string{"ApiName": env.Names.APIName(), "Stage": env.Name},
	}
}

func functionSeries(env *config.Env, program names.Program, name string) series {
	function := env.Names.Function(program)
	if program.IsHandler() {
		function = env.HandlerFunction()
	}
	return series{
		namespace:  "AWS/Lambda",
		name:       name,
		dimensions: map[string]string{"FunctionName": function},
	}
}

func (s series) metric() awscloudwatch.IMetric {
	return awscloudwatch.NewMetric(&awscloudwatch.MetricProps{
		Namespace:     &s.namespace,
		MetricName:    &s.name,
		Label:         unlessZero(s.label),
		DimensionsMap: stringMap(s.dimensions),
		Statistic:     jsii.String(cmp.Or(s.statistic, "Sum")),
	})
}
