package stacks

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscertificatemanager"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsroute53"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
	"prices-api/config/names"
)

func addDomains(stack awscdk.Stack, env *config.Env, api awsapigateway.RestApi) {
	if len(env.Settings.Domains) == 0 {
		return
	}
	var hosts []names.Host
	for _, domain := range env.Settings.Domains {
		target := addDomain(stack, api, domain)
		hosts = append(hosts, names.Host{URL: names.DomainURL(domain.Name).String(), Via: "https://" + target})
	}
	if env.Settings.DefaultURLEnabled {
		hosts = append(hosts, names.Host{URL: strings.TrimSuffix(*api.Url(), "/")})
	} else {
		api.Node().TryRemoveChild(jsii.String("Endpoint")) // the CDK's output of a URL that no longer answers
	}
	list, _ := json.Marshal(hosts) // strings always encode
	publish(stack, "ApiHostsParam", env.Names.HostsParameter(), jsii.String(string(list)))
}

// addDomain returns the name that the domain's DNS must lead to.
func addDomain(stack awscdk.Stack, api awsapigateway.RestApi, domain config.Domain) (target string) {
	// A domain's name is its identity, so reordering the list changes nothing. A logical id drops dots and
	// hyphens, and the hash keeps apart names that differ only in those.
	id := fmt.Sprintf("Domain-%s-%.4X", domain.Name, sha256.Sum256([]byte(domain.Name)))
	certificate := &domain.CertificateARN
	if domain.HostedZoneID != "" {
		certificate = addCertificate(stack, id, domain).Ref()
	}
	name := awsapigateway.NewCfnDomainName(stack, &id, &awsapigateway.CfnDomainNameProps{
		DomainName:             &domain.Name,
		RegionalCertificateArn: certificate,
		SecurityPolicy:         jsii.String("TLS_1_2"),
		EndpointConfiguration: &awsapigateway.CfnDomainName_EndpointConfigurationProperty{
			Types: jsii.Strings("REGIONAL"),
		},
	})
	awsapigateway.NewCfnBasePathMapping(stack, jsii.String(id+"Mapping"), &awsapigateway.CfnBasePathMappingProps{
		DomainName: name.Ref(),
		RestApiId:  api.RestApiId(),
		Stage:      api.DeploymentStage().StageName(),
	})
	awscdk.NewCfnOutput(stack, jsii.String(id+"Target"), &awscdk.CfnOutputProps{
		Value:       name.AttrRegionalDomainName(),
		Description: jsii.String("The DNS target of " + domain.Name),
	})
	if domain.HostedZoneID != "" {
		// There is no AAAA record: the firewall would count each of a caller's IPv6 addresses apart.
		awsroute53.NewCfnRecordSet(stack, jsii.String(id+"Record"), &awsroute53.CfnRecordSetProps{
			HostedZoneId: &domain.HostedZoneID,
			Name:         jsii.String(domain.Name + "."),
			Type:         jsii.String("A"),
			AliasTarget: &awsroute53.CfnRecordSet_AliasTargetProperty{
				DnsName:      name.AttrRegionalDomainName(),
				HostedZoneId: name.AttrRegionalHostedZoneId(),
			},
		})
	}
	return *name.AttrRegionalDomainName()
}

func addCertificate(stack awscdk.Stack, id string, domain config.Domain) awscertificatemanager.CfnCertificate {
	validation := &awscertificatemanager.CfnCertificate_DomainValidationOptionProperty{
		DomainName:   &domain.Name,
		HostedZoneId: &domain.HostedZoneID,
	}
	props := &awscertificatemanager.CfnCertificateProps{
		DomainName:              &domain.Name,
		ValidationMethod:        jsii.String("DNS"),
		DomainValidationOptions: []any{validation},
	}
	return awscertificatemanager.NewCfnCertificate(stack, jsii.String(id+"Certificate"), props)
}

// workingURL is for services that look the API up. It passes over a domain whose DNS the user has yet to point.
func workingURL(env *config.Env, api awsapigateway.RestApi) *string {
	for _, domain := range env.Settings.Domains {
		if domain.HostedZoneID != "" {
			return jsii.String(names.DomainURL(domain.Name).Of("/"))
		}
	}
	if env.Settings.DefaultURLEnabled {
		return api.Url()
	}
	return jsii.String(names.DomainURL(env.Settings.Domains[0].Name).Of("/"))
}
