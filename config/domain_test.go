package config_test

import (
	"strings"
	"testing"

	"prices-api/internal/fixture"
)

func TestDomainsNamesAndTagsThatCannotDeploy(t *testing.T) {
	domain := func(fields string) fixture.Edit { return set("apiGatewayDomains", "[{"+fields+"}]") }
	elsewhere := strings.Replace(fixture.Certificate, "eu-central-1", "us-east-1", 1)
	for want, edit := range map[string]fixture.Edit{
		"has neither":                    domain("name: a.example.com"),
		"has both":                       domain("name: a.example.com, hostedZoneId: Z1, certificateArn: '" + fixture.Certificate + "'"),
		"with no https://":               domain("name: 'https://a.example.com', hostedZoneId: Z1"),
		"is in us-east-1":                domain("name: a.example.com, certificateArn: '" + elsewhere + "'"),
		"listed twice":                   domain("name: a.example.com, hostedZoneId: Z1}, {name: a.example.com, hostedZoneId: Z2"),
		"keep it to 64":                  domain("name: " + strings.Repeat("a", 60) + ".example.com, hostedZoneId: Z1"),
		"nothing would reach the API":    set("apiGatewayDefaultUrlEnabled", "false"),
		"use lower-case words":           set("productName", "Acme"),
		"keep it to 16":                  set("productName", strings.Repeat("a", 17)),
		"AWS reserves":                   set("productName", "aws-tools"),
		"begins with prices:":            set("stackTags", "{'prices:issuer': portal}"),
		"which AWS does not take for a ": set("stackTags", "{team: 'a & b'}"),
	} {
		t.Run(want, func(t *testing.T) { fixture.Contains(t, refusal(t, edit), "production.yaml:", want) })
	}
}
