package stacks

import (
	"encoding/json"
	"fmt"
	"net/url"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssecretsmanager"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
	"prices-api/config/names"
	"prices-api/internal/lambdacode"
)

// addPortal adds the function that issues self-service keys, and its data.
func addPortal(stack awscdk.Stack, env *config.Env, code lambdacode.Bundles) {
	table := awsdynamodb.NewCfnTable(stack, jsii.String("PortalTable"), &awsdynamodb.CfnTableProps{
		TableName:   jsii.String(env.Names.PortalTable()),
		BillingMode: jsii.String("PAY_PER_REQUEST"),
		KeySchema: []any{
			&awsdynamodb.CfnTable_KeySchemaProperty{AttributeName: jsii.String("id"), KeyType: jsii.String("HASH")},
		},
		AttributeDefinitions: []any{
			&awsdynamodb.CfnTable_AttributeDefinitionProperty{
				AttributeName: jsii.String("id"),
				AttributeType: jsii.String("S"),
			},
		},
		PointInTimeRecoverySpecification: &awsdynamodb.CfnTable_PointInTimeRecoverySpecificationProperty{
			PointInTimeRecoveryEnabled: true,
		},
	})
	table.ApplyRemovalPolicy(retainUnlessCreateFails, nil)

	// The template gives it no value, so no deploy can overwrite the operator's.
	awssecretsmanager.NewCfnSecret(stack, jsii.String("DiscordCredentials"), &awssecretsmanager.CfnSecretProps{
		Name: jsii.String(env.Names.DiscordSecret()),
	}).ApplyRemovalPolicy(retainUnlessCreateFails, nil)
	generateSecret(stack, "PortalSessionKey", env.Names.SessionSecret(), 64)

	settings, _ := json.Marshal(env.PortalSettings()) // validated numbers always encode
	portal := addFunction(stack, env, code, function{
		id:        "Portal",
		program:   names.Portal,
		variables: map[string]string{names.PortalSettingsVariable: string(settings)},
		roleName:  portalRole(env),
	})
	portal.AddToRolePolicy(readParameter(stack, env.Names.PlanIDParameter()))
	portal.AddToRolePolicy(readSecrets(stack, env.Names.DiscordSecret(), env.Names.SessionSecret()))
	portal.AddToRolePolicy(
		allow([]string{"dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:UpdateItem"}, []string{*table.AttrArn()}, nil),
	)
	for _, statement := range ownKeysOnly(stack, env) {
		portal.AddToRolePolicy(statement)
	}
	countLogLines(stack, env, portal.LogGroup(), keyCountMetric)
}

// portalRole includes the region because role names are global.
func portalRole(env *config.Env) string {
	return env.Names.Resource("portal-" + env.Settings.AWSRegion)
}

// ownKeysOnly confines the portal to keys that carry its tags. It has no GET on /apikeys, so it cannot list.
func ownKeysOnly(stack awscdk.Stack, env *config.Env) []awsiam.PolicyStatement {
	tagged := func(source string) conditions {
		return conditions{
			source + env.Names.TagEnvironment(): env.Name,
			source + env.Names.TagIssuer():      names.IssuerPortal,
		}
	}
	keyTags := fmt.Sprintf(
		"/tags/arn%%3A%s%%3Aapigateway%%3A%s%s*",
		*stack.Partition(),
		env.Settings.AWSRegion,
		url.QueryEscape("::/apikeys/"),
	)
	return []awsiam.PolicyStatement{
		allow([]string{"apigateway:POST"}, []string{gatewayARN(stack, "/apikeys")}, tagged("aws:RequestTag/")),
		// Creating a key with tags needs this as well.
		allow([]string{"apigateway:PUT"}, []string{gatewayARN(stack, keyTags)}, tagged("aws:RequestTag/")),
		allow(
			[]string{"apigateway:GET", "apigateway:PATCH", "apigateway:DELETE"},
			[]string{gatewayARN(stack, "/apikeys/*")},
			tagged("aws:ResourceTag/"),
		),
	}
}

// grantPortalThePlan is in ApiGateway because it needs the plan's id.
func grantPortalThePlan(stack awscdk.Stack, env *config.Env, plan awsapigateway.UsagePlan) {
	onPlan := func(action, path string) awsiam.PolicyStatement {
		return allow(
			[]string{"apigateway:" + action},
			[]string{gatewayARN(stack, "/usageplans/"+*plan.UsagePlanId()+path)},
			nil,
		)
	}
	awsiam.NewPolicy(stack, jsii.String("PortalPlanPolicy"), &awsiam.PolicyProps{
		Roles: &[]awsiam.IRole{
			awsiam.Role_FromRoleName(stack, jsii.String("PortalRole"), jsii.String(portalRole(env)), nil),
		},
		Statements: &[]awsiam.PolicyStatement{
			onPlan("POST", "/keys"),
			onPlan("GET", "/usage"),
			onPlan("PATCH", "/keys/*/usage"),
		},
	})
}
