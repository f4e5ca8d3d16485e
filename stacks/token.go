package stacks

import (
	"fmt"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssecretsmanager"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
	"prices-api/config/names"
	"prices-api/config/routing"
	"prices-api/internal/lambdacode"
)

// secrets holds dynamic references, which CloudFormation resolves without storing the values.
type secrets struct {
	tokens []string
	marker string
}

// addSecrets puts the secrets in the firewall's stack, so that CloudFormation deletes a withdrawn
// token only after the rule has stopped referring to it.
func addSecrets(stack awscdk.Stack, env *config.Env) (s secrets) {
	for _, version := range env.Settings.TokenVersions {
		token := generateSecret(stack, fmt.Sprint("InternalTokenV", version), env.Names.TokenSecret(version), 48)
		s.tokens = append(s.tokens, reference(token))
	}
	marker := generateSecret(stack, "ManualKeyMarker", env.Names.MarkerSecret(), 16)
	marker.ApplyRemovalPolicy(retainUnlessCreateFails, nil) // issued keys begin with it
	s.marker = reference(marker)
	return s
}

// generateSecret's length must stay as deployed: changing it makes a new value.
func generateSecret(stack awscdk.Stack, id, name string, length int) awssecretsmanager.CfnSecret {
	return awssecretsmanager.NewCfnSecret(stack, &id, &awssecretsmanager.CfnSecretProps{
		Name: &name,
		GenerateSecretString: &awssecretsmanager.CfnSecret_GenerateSecretStringProperty{
			PasswordLength:     jsii.Number(length),
			ExcludePunctuation: true,
		},
	})
}

func reference(secret awssecretsmanager.CfnSecret) string {
	return "{{resolve:secretsmanager:" + *secret.Ref() + ":SecretString:::}}"
}

// addAuthorizerFunction does so even when no route is internal. It costs nothing while idle, and
// Compute deploys first, so removing it would break the last internal route before that was gone.
func addAuthorizerFunction(stack awscdk.Stack, env *config.Env, code lambdacode.Bundles) {
	addFunction(stack, env, code, function{
		id:        "Authorizer",
		program:   names.Authorizer,
		variables: map[string]string{names.TokenSecretsVariable: strings.Join(env.TokenSecrets(), ",")},
	}).AddToRolePolicy(readSecrets(stack, env.TokenSecrets()...))
}

// addAuthorizer returns nil if no route needs one.
func addAuthorizer(stack awscdk.Stack, env *config.Env, function awslambda.IFunction) awsapigateway.IAuthorizer {
	if len(env.RoutesWith(routing.Internal)) == 0 {
		return nil
	}
	return awsapigateway.NewTokenAuthorizer(
		stack,
		jsii.String("InternalTokenAuthorizer"),
		&awsapigateway.TokenAuthorizerProps{
			AuthorizerName: jsii.String("internal-token"),
			Handler:        function,
			IdentitySource: jsii.String("method.request.header." + names.TokenHeader),
			// This is how long a withdrawn token may go on working.
			ResultsCacheTtl: awscdk.Duration_Minutes(jsii.Number(1)),
		},
	)
}
