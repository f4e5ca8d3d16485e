package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"prices-api/config"
	"prices-api/internal/fixture"
)

// suppressions are the cdk-nag rules that we depart from, each on the constructs under one path.
var suppressions = []struct{ stack, path, rule, reason string }{
	{"Compute", "ApiHandlerRole", "IAM5", "X-Ray's write actions have no resource to name"},
	{"Compute", "PortalRole", "IAM5", "key ids are made at run time, so the grant is confined by tags instead"},
	{"Compute", "DiscordCredentials", "SMG4", "Discord issues it, and only a person can reset it there"},
	{"Compute", "PortalSessionKey", "SMG4", "a new value signs everyone out, so it is changed only after a leak"},
	{"ApiGateway", "PortalPlanPolicy", "IAM5", "key ids are made at run time; the plan is named"},
	{"ApiGateway", "InternalTokenV", "SMG4", "WAF reads it only at deploy, so it rotates through internalTokenVersions"},
	{"ApiGateway", "ManualKeyMarker", "SMG4", "it is a hint that issued keys begin with, not a credential"},
	{"ApiGateway", "Api", "IAM4", "API Gateway accepts only this managed policy on its logging role"},
	{"ApiGateway", "Api", "APIG2", "the handler validates input; the gateway's validator checks little more than presence"},
	{"ApiGateway", "Api", "APIG3", "only when addressLimitEnabled is false, which is the operator's choice"},
	{"ApiGateway", "Api", "APIG4", "routes are keyed or public by design; TestRoutes pins which"},
	{"ApiGateway", "Api", "APIG6", "execution logs can hold keys and tokens; the access log is on"},
	{"ApiGateway", "Api", "COG4", "callers are identified by key, not by a Cognito pool"},
}

func addNag(compute, gateway awscdk.Stack) {
	for _, stack := range []awscdk.Stack{compute, gateway} {
		awscdk.Aspects_Of(stack).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
		for _, child := range *stack.Node().Children() {
			var rules []*cdknag.NagPackSuppression
			path := *child.Node().Path()
			for _, s := range suppressions {
				if strings.HasSuffix(strings.TrimRight(path, "0123456789"), "-"+s.stack+"/"+s.path) {
					rules = append(rules, &cdknag.NagPackSuppression{Id: jsii.String("AwsSolutions-" + s.rule), Reason: &s.reason})
				}
			}
			if rules != nil {
				cdknag.NagSuppressions_AddResourceSuppressions(child, &rules, jsii.Bool(true))
			}
		}
	}
}

// TestYourEnvironments is the one test here that reads config/ itself.
func TestYourEnvironments(t *testing.T) {
	envs, err := config.Load(config.DefaultDir, "")
	fixture.Must(t, err)
	for _, env := range envs {
		t.Run(env.Name+"/golden", func(t *testing.T) {
			s := synthesize(t, env)
			for _, stack := range []awscdk.Stack{s.compute, s.gateway} {
				fixture.Generated(t, filepath.Join("testdata", *stack.TemplateFile()), s.text(t, stack)+"\n")
			}
			fixture.Lacks(t, fixture.Read(t, filepath.Join(s.Dir, "validation-report.json")), `"severity"`)
		})
		t.Run(env.Name+"/nag", func(t *testing.T) {
			s := synthesize(t, env, addNag)
			for _, stack := range s.Stacks {
				paths, _ := filepath.Glob(filepath.Join(s.Dir, "*"+stack.Name+"-NagReport.csv"))
				if len(paths) != 1 {
					t.Fatalf("want one cdk-nag report for %s, got %q", stack.Name, paths)
				}
				report := fixture.Read(t, paths[0])
				fixture.Contains(t, report, `"Compliant"`)
				for line := range strings.Lines(report) {
					fixture.Lacks(t, line, `"Non-Compliant"`, `"UNKNOWN"`)
				}
			}
		})
	}
}
