package stacks

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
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
		publish(stack, "Held"+version+"Param", env.Names.HeldAddressesParameter(version), set.AttrArn())
		sets = append(sets, set)
	}
	return sets
}

// fromHeldAddress finds the sets through SSM. An export could not be dropped again while it was imported.
func fromHeldAddress(stack awscdk.Stack, env *config.Env) statement {
	var inSets []statement
	for _, version := range ipVersions {
		parameter := env.Names.HeldAddressesParameter(version)
		inSets = append(inSets, inSet(awsssm.StringParameter_ValueForStringParameter(stack, &parameter, nil)))
	}
	return anyOf(inSets...)
}
