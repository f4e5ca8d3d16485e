package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/aws-cdk-go/awscdk/v2/awswafv2"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
	"prices-api/config/limits"
	"prices-api/config/names"
)

// addFirewall limits each address. A request is counted by exactly one rule, or by none if it
// carries a real internal token.
func addFirewall(stack awscdk.Stack, env *config.Env, api awsapigateway.RestApi, s secrets) awswafv2.CfnWebACL {
	if !env.Settings.AddressLimitEnabled {
		return nil
	}
	var tokens []statement
	for _, token := range s.tokens {
		tokens = append(tokens, match(header(names.TokenHeader), exactly, token))
	}
	external := not(anyOf(tokens...))

	rules := []any{rateRule(env, 0, "address-limit", env.Settings.AddressLimit, external)}
	if keyed := onKeyedRoute(env); keyed != nil {
		// Every paying customer knows the marker, so it earns a higher limit and never an exemption.
		manualTier := allOf(match(header(names.KeyHeader), startsWith, s.marker), keyed)
		rules = []any{
			rateRule(env, 0, "address-limit", env.Settings.AddressLimit, allOf(external, not(manualTier))),
			rateRule(env, 1, "manual-tier-address-limit", env.Settings.ManualAddressLimit, allOf(external, manualTier)),
		}
	}

	refusal := env.AddressRefusal()
	acl := awswafv2.NewCfnWebACL(stack, jsii.String("Firewall"), &awswafv2.CfnWebACLProps{
		Name:          jsii.String(firewallName(env)),
		Scope:         jsii.String("REGIONAL"),
		DefaultAction: &awswafv2.CfnWebACL_DefaultActionProperty{Allow: &awswafv2.CfnWebACL_AllowActionProperty{}},
		Rules:         &rules,
		CustomResponseBodies: &map[string]any{
			refusal.Code: &awswafv2.CfnWebACL_CustomResponseBodyProperty{
				ContentType: jsii.String("APPLICATION_JSON"),
				Content:     jsii.String(refusal.Body()),
			},
		},
		VisibilityConfig: metricsOnly(firewallName(env)),
	})
	awswafv2.NewCfnWebACLAssociation(stack, jsii.String("FirewallAssociation"), &awswafv2.CfnWebACLAssociationProps{
		WebAclArn:   acl.AttrArn(),
		ResourceArn: api.DeploymentStage().StageArn(),
	}).Node().AddDependency(api.DeploymentStage())
	return acl
}

func firewallName(env *config.Env) string { return env.Names.Resource("firewall") }

func rateRule(env *config.Env, priority int, name string, limit int, scope statement) *awswafv2.CfnWebACL_RuleProperty {
	refusal := env.AddressRefusal()
	var headers []any
	for _, h := range refusal.Headers() {
		headers = append(headers, &awswafv2.CfnWebACL_CustomHTTPHeaderProperty{Name: &h.Name, Value: &h.Value})
	}
	return &awswafv2.CfnWebACL_RuleProperty{
		Name:     &name,
		Priority: jsii.Number(priority),
		Statement: &awswafv2.CfnWebACL_StatementProperty{
			RateBasedStatement: &awswafv2.CfnWebACL_RateBasedStatementProperty{
				Limit:               jsii.Number(limit),
				EvaluationWindowSec: jsii.Number(limits.AddressWindowSeconds),
				AggregateKeyType:    jsii.String("IP"), // not X-Forwarded-For, which the caller writes
				ScopeDownStatement:  scope,
			},
		},
		Action: &awswafv2.CfnWebACL_RuleActionProperty{Block: &awswafv2.CfnWebACL_BlockActionProperty{
			CustomResponse: &awswafv2.CfnWebACL_CustomResponseProperty{
				ResponseCode:          jsii.Number(refusal.Status),
				CustomResponseBodyKey: &refusal.Code,
				ResponseHeaders:       &headers,
			},
		}},
		VisibilityConfig: metricsOnly(name),
	}
}

// metricsOnly turns sampling off: samples show header values, redacted or not.
func metricsOnly(name string) *awswafv2.CfnWebACL_VisibilityConfigProperty {
	return &awswafv2.CfnWebACL_VisibilityConfigProperty{
		MetricName:               &name,
		CloudWatchMetricsEnabled: true,
		SampledRequestsEnabled:   false,
	}
}
