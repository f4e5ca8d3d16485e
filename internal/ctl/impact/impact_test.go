package impact_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"prices-api/internal/assembly"
	"prices-api/internal/ctl/impact"
	"prices-api/internal/fixture"
)

var property, setting, remove, replace, rename, add = fixture.Property, fixture.Setting, fixture.Remove, fixture.Replace, fixture.Rename, fixture.Add

const (
	assets, snapshot = "GET /v1/assets", "GET /internal/snapshot"
	plan, key        = "ApiUsagePlanDBBE8AB1", "ApiSelfServiceApiKey"
	stage, acl       = "AWS::ApiGateway::Stage", "AWS::WAFv2::WebACL"
	rateRule         = "Rules.1.Statement.RateBasedStatement."
)

func open(t *testing.T, dir string) []*assembly.Env {
	envs, err := assembly.Open(dir, "")
	fixture.Must(t, err)
	return envs
}

func compare(t *testing.T, before, after string, accept ...string) *impact.Report {
	t.Helper()
	report, err := impact.Compare(open(t, before), open(t, after), accept)
	fixture.Must(t, err)
	return report
}

// harms lists the kinds of finding that need accepting.
func harms(report *impact.Report) string {
	var kinds []string
	for _, f := range report.Findings {
		if f.Category != impact.Note {
			kinds = append(kinds, strings.Split(f.ID, ":")[1])
		}
	}
	return strings.Join(slices.Compact(kinds), " ")
}

func both(mutations ...fixture.Mutation) fixture.Mutation {
	return func(t testing.TB, door *assembly.FrontDoor) {
		for _, mutate := range mutations {
			mutate(t, door)
		}
	}
}

// base has a real handler, and some resources that a user might have added.
func base(t *testing.T) string {
	return fixture.Mutate(
		t,
		fixture.Assembly(t),
		replace(`program":"sample"`, `program":"custom"`),
		add(
			"Queue",
			"AWS::SQS::Queue",
			`{"QueueName": "jobs"}`,
		),
		add("Database", "AWS::RDS::DBInstance", `{"DBName": "a", "Engine": "postgres"}`),
	)
}

func TestEveryFinding(t *testing.T) {
	dropExport := func(_ testing.TB, d *assembly.FrontDoor) {
		d.Env.Stack("Prices-production-Compute").Template.Outputs = nil
	}
	for i, c := range []struct {
		mutation fixture.Mutation
		want     string
	}{
		{property(key, "Name", `"renamed"`), "key-rotated"},
		{property(key, "Value", `"written-in-the-template"`), "key-rotated leak"},
		{property(key, "Enabled", "false"), "key-disabled"},
		{rename(key), "key-removed"},
		{remove("AWS::ApiGateway::UsagePlanKey"), "key-detached"},
		{rename(plan), "plan-replaced"},
		{property(plan, "ApiStages", "[]"), "plan-detached"},
		{rename(stage), "stage-replaced name-moved"},
		{rename("ApiF70053CD"), "api-replaced"},
		{remove(assets), "route-removed"},
		{remove("OPTIONS /v1/assets"), "route-removed"},
		{property("GET /health", "ApiKeyRequired", "true"), "route-keyed"},
		{both(property("GET /health", "AuthorizationType", `"CUSTOM"`), property("GET /health", "AuthorizerId", `{"Ref": "InternalTokenAuthorizer5FBE7D0C"}`)), "route-internal"},
		{property(assets, "Integration.Type", `"MOCK"`), "route-rerouted"},
		{remove("ApiApiPermissionApiScopedPricesproductionCompute"), "route-broken"},
		{setting(assets, "ThrottlingRateLimit", "0"), "route-closed"},
		{property("AWS::ApiGateway::Authorizer", "IdentitySource", `"method.request.header.x-other"`), "token-header"},
		{property("InternalTokenV1", "GenerateSecretString.PasswordLength", "64"), "token-withdrawn"},
		{property(acl, rateRule+"ScopeDownStatement", "null"), "token-withdrawn manual-address-limit-lowered"},
		{replace(`TOKEN_SECRETS":"`, `TOKEN_SECRETS":"nowhere,`), "token-mismatch"},
		{replace(`program":"custom"`, `program":"sample"`), "sample-handler"},

		{property(assets, "ApiKeyRequired", "false"), "route-unkeyed address-limit-dodged"},
		{property(snapshot, "AuthorizationType", `"NONE"`), "route-unauthorized"},
		{replace(`prices-production-authorizer/invocations`, `prices-production-apidocs/invocations`), "route-broken authorizer-swapped"},
		{remove("FirewallAssociation"), "address-limit-gone"},
		{property(acl, "Rules.0.Action", `{"Count": {}}`), "address-limit-gone"},
		{replace(`"AggregateKeyType":"IP"`, `"AggregateKeyType":"FORWARDED_IP"`), "address-limit-forwarded unmodelled"},
		{replace(`"EXACTLY"`, `"CONTAINS"`), "address-limit-dodged"},
		{property(acl, "Rules.1.Action", `{"Count": {}}`), "address-limit-dodged"},
		{setting(assets, "ThrottlingRateLimit", "null"), "throttle-gone"},
		{property(plan, "Throttle", "null"), "plan-unlimited"},
		{property(plan, "Quota.Limit", "0"), "plan-unlimited"},
		{property("GET /v1/assets/{asset_identifier}", "Integration.CacheKeyParameters", "[]"), "cache-key"},
		{both(property(assets, "Integration.CacheKeyParameters", "[]"), property(assets, "RequestParameters", "null")), "cache-key"},
		{property(assets, "RequestParameters", `{"method.request.querystring.added": false}`), "cache-key"},
		{both(setting(snapshot, "CachingEnabled", "true"), setting(snapshot, "CacheTtlInSeconds", "5")), "cache-shared"},
		{replace("identity.apiKeyId", "identity.apiKey"), "leak"},
		{setting(assets, "DataTraceEnabled", "true"), "leak"},
		{replace(`"SampledRequestsEnabled":false`, `"SampledRequestsEnabled":true`), "leak"},

		{property(plan, "Throttle.BurstLimit", "4"), "plan-lowered"},
		{property(plan, "Quota", `{"Limit": 3000, "Period": "DAY"}`), "plan-lowered"},
		{setting(assets, "ThrottlingRateLimit", "50"), "throttle-lowered"},
		{property(acl, rateRule+"Limit", "100"), "address-limit-lowered"},
		{property(acl, rateRule+"EvaluationWindowSec", "null"), "address-limit-lowered"},
		{property("ApiHandlerFunction", "ReservedConcurrentExecutions", "5"), "concurrency-lowered"},

		{dropExport, "route-broken export-dropped"},
		{property("ApiHandlerFunction", "FunctionName", `"renamed"`), "export-dropped"},
		{replace(`"DeletionPolicy":"RetainExceptOnCreate"`, `"DeletionPolicy":"Delete"`), "not-retained"},
		{property("Apiv1oraclesassetidentifierB4", "PathPart", `"{id}"`), "variable-renamed"},
		{rename("ApiGatewayIdParam"), "name-moved deleted"},
		{rename("Apiv1assetsBC"), "name-moved"},
		{rename(assets), "name-moved"},
		{property("PortalTable", "TableName", `"other"`), "replaced"},
		{property("PortalTable", "KeySchema", "[]"), "replaced"},
		{property("Queue", "FifoQueue", "true"), "replaced"},
		{remove("Queue"), "deleted"},
		{remove("DiscordCredentials"), "deleted"},
		{property("ManualKeyMarker", "GenerateSecretString.PasswordLength", "20"), "replaced"},
		{remove("Database"), "deleted"},
		{property("Database", "DBName", `"b"`), "replaced"},
	} {
		report := compare(t, base(t), fixture.Mutate(t, base(t), c.mutation))
		fixture.Equal(t, fmt.Sprint("case ", i), fmt.Sprint(harms(report), " ", report.ExitCode), c.want+" 1")
		fixture.Lacks(t, report.Text(), "written-in-the-template", "%!")
	}
}

func TestStackSettings(t *testing.T) {
	for want, edit := range map[string][2]string{
		"stack-moved":            {"unknown-account/eu-central-1", "unknown-account/eu-west-1"},
		"termination-protection": {`"terminationProtection": true`, `"terminationProtection": false`},
	} {
		after := fixture.Assembly(t)
		manifest := filepath.Join(after, "manifest.json")
		fixture.Write(t, manifest, strings.ReplaceAll(fixture.Read(t, manifest), edit[0], edit[1]))
		fixture.Contains(t, harms(compare(t, fixture.Assembly(t), after)), want)
	}
}

func TestWhatItCannotJudgeIsExit2UntilAccepted(t *testing.T) {
	for _, mutation := range []fixture.Mutation{
		property("Database", "Engine", `"mysql"`), property("ApiF70053CD", "Policy", "{}"), add("Domain", "AWS::ApiGateway::DomainName", "{}"),
	} {
		after := fixture.Mutate(t, base(t), mutation)
		report := compare(t, base(t), after)
		fixture.Equal(
			t,
			"exit codes",
			[]int{
				report.ExitCode,
				compare(t, base(t), after, report.Findings[0].ID).ExitCode,
				compare(t, after, after).ExitCode,
			},
			[]int{2, 0, 0},
		)
	}
}

func TestHarmlessEdits(t *testing.T) {
	moveOneRoute := []fixture.Edit{
		{
			File:    fixture.Document,
			Pattern: `  /v1/backfill/status:\n(    .*\n)*`,
		},
		fixture.Path("/v1/backfill/status", "get: {}"),
	}
	for name, after := range map[string]string{
		"nothing":                fixture.Assembly(t),
		"reordered routes":       fixture.Assembly(t, moveOneRoute...),
		"new code":               fixture.Mutate(t, fixture.Assembly(t), property("ApiHandlerFunction", "Code.S3Key", `"new.zip"`)),
		"a handler with a layer": fixture.Mutate(t, fixture.Assembly(t), property("ApiHandlerFunction", "Layers", `["arn"]`)),
		"a real handler":         base(t),
		"new routes, higher limits, an account and no cache": fixture.Assembly(t,
			fixture.Path("/v1/new/{id}", "get: {}, delete: {}"), fixture.Path("/status", "get: {security: []}"),
			fixture.Set("selfServicePlanRateLimit", "2"), fixture.Set("apiGatewayThrottleRate", "300"), fixture.Set("addressLimitPerMinute", "600"),
			fixture.Set("awsAccount", "123456789012"), fixture.Set("apiGatewayCacheEnabled", "false"), fixture.Set("alarmEmail", "ops@example.com")),
		"a larger quota over a shorter period": fixture.Mutate(t, fixture.Assembly(t), property(plan, "Quota", `{"Limit": 4000, "Period": "DAY"}`)),
		"an alarm removed":                     fixture.Mutate(t, fixture.Assembly(t), remove("AWS::CloudWatch::Alarm")),
	} {
		report := compare(t, fixture.Assembly(t), after)
		fixture.Equal(t, name, fmt.Sprint(harms(report), report.ExitCode), "0")
	}
	first, err := impact.Compare(nil, open(t, fixture.Assembly(t)), nil)
	fixture.Must(t, err)
	fixture.Equal(
		t,
		"a first deploy",
		first.Text(),
		"Harmless\n  production: Nothing is deployed yet, so no caller is affected.\n\nNothing harmful.\n",
	)
}

func TestTokenRotationNeedsItsMiddleStep(t *testing.T) {
	one, overlap, two := fixture.Assembly(
		t,
	), fixture.Assembly(
		t,
		fixture.Set("internalTokenVersions", "[1, 2]"),
	), fixture.Assembly(
		t,
		fixture.Set("internalTokenVersions", "[2]"),
	)
	fixture.Equal(
		t,
		"harms",
		[]string{harms(compare(t, one, overlap)), harms(compare(t, overlap, two)), harms(compare(t, one, two))},
		[]string{"", "", "token-withdrawn"},
	)
}

func TestThePartnerUpgrade(t *testing.T) {
	report := compare(t, fixture.Partner(t), fixture.Assembly(t))
	fixture.Equal(
		t,
		"harms",
		harms(report),
		"key-removed sample-handler plan-lowered throttle-lowered address-limit-added",
	)
	fixture.Contains(
		t,
		report.Text(),
		"updated in place",
		"Keys drop from 100 req/s and 10,000 a day (burst 200) to 1 req/s and 100,000 a month",
		"300,000 requests before and 100,000 after",
		"Holders of prices-production-partner-key are cut off",
		"sample backend would replace",
	)

	var ids []string
	for _, f := range report.Findings {
		ids = append(ids, f.ID)
	}
	fixture.Equal(
		t,
		"with all but one accepted",
		compare(t, fixture.Partner(t), fixture.Assembly(t), ids[1:]...).ExitCode,
		1,
	)
	accepted := compare(t, fixture.Partner(t), fixture.Assembly(t), append(ids, "production:typo")...)
	fixture.Equal(t, "with all accepted", fmt.Sprint(accepted.ExitCode, accepted.UnusedAccepts), "0 [production:typo]")
}

func TestGeneratedReportInTheREADME(t *testing.T) {
	report := compare(t, fixture.Partner(t), fixture.Assembly(t))
	fixture.GeneratedSection(t, filepath.Join(fixture.Root(), "README.md"), "impact", "```text\n"+report.Text()+"```\n")
}

func TestTemplateTextStaysText(t *testing.T) {
	before := fixture.Mutate(
		t,
		fixture.Assembly(t),
		property(key, "Name", `"<img src=x> [a](b) @all \u001b[2J\n# $(rm) `+"`"+`"`),
	)
	report := compare(t, before, fixture.Assembly(t))
	fixture.Contains(
		t,
		report.Markdown(),
		`\<img src=x\> \[a\](b) \@all`,
		"`production:key-rotated:_img_src_x_a_b_all_2J_rm_`",
	)
	fixture.Lacks(t, report.Text()+report.Markdown(), "\x1b", "\n# ")
}
