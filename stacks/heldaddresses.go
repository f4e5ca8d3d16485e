package stacks

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awswafv2"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
)

var ipVersions = []string{"ipv4", "ipv6"}

// addHeldAddresses adds the IP sets that holds fill, and that a deploy leaves alone unless it changes them.
// They are in Compute because the gateway's stack is short of room. They exist without the firewall too:
// they cost nothing, and Compute deploys first, so removing them would fail while a rule still used them.
func addHeldAddresses(stack awscdk.Stack, env *config.Env) (sets []awswafv2.CfnIPSet) {
	for _, version := range ipVersions {
		set := awswafv2.NewCfnIPSet(stack, jsii.String("Held"+version), &awswafv2.CfnIPSetProps{
			Name:             jsii.String(env.Names.HeldAddresses(version)),
			Scope:            jsii.String("REGIONAL"),
			IpAddressVersion: jsii.String(strings.ToUpper(version)),
			Addresses:        &[]*string{},
		})
		awscdk.NewCfnOutput(stack, heldOutput(version), &awscdk.CfnOutputProps{Value: set.AttrArn()})
		sets = append(sets, set)
	}
	return sets
}

func heldOutput(version string) *string { return jsii.String("Held" + version + "Arn") }

// fromHeldAddress reads Compute's outputs. Unlike an export, an output can be dropped again.
func fromHeldAddress(env *config.Env) statement {
	var inSets []statement
	for _, version := range ipVersions {
		set := awscdk.Fn_GetStackOutput(jsii.String(env.Names.ComputeStack()), heldOutput(version), nil, nil)
		inSets = append(inSets, inSet(set))
	}
	return anyOf(inSets...)
}
