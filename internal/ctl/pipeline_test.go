package ctl_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"prices-api/internal/ctl"
	"prices-api/internal/fixture"
	"prices-api/internal/sandbox/faults"
	"prices-api/internal/yamlfile"
)

func TestSmokePasses(t *testing.T) {
	fixture.Equal(t, "output", newOperator(t).must("smoke"), `ok      a keyed call succeeds
ok      a keyless call gets 403
ok      a forged token gets 401
ok      the real token gets 200
ok      the published limits match config
ok      the usage plan matches config
`)
}

func TestSmokeNamesWhatIsBroken(t *testing.T) {
	for want, mutation := range map[string]fixture.Mutation{
		"a keyed call succeeds: the key is refused":                                 fixture.Remove("AWS::ApiGateway::UsagePlanKey"),
		"a keyed call succeeds: GET /v1/assets/BTC/price answered 500 server_error": fixture.Remove("ApiApiPermissionApiScopedPricesproductionCompute"),
		"a keyless call gets 403: GET /v1/backfill/status answered 200":             fixture.Property("GET /v1/backfill/status", "ApiKeyRequired", "false"),
		"a forged token gets 401: GET /internal/snapshot answered 200":              fixture.Property("GET /internal/snapshot", "AuthorizationType", `"NONE"`),
		"the real token gets 200: with version 1, GET /internal/snapshot answered":  fixture.Property("AWS::ApiGateway::Authorizer", "IdentitySource", `"method.request.header.other"`),
		"the published limits match config: GET /api-docs-json answered 404":        fixture.Remove("GET /api-docs-json"),
		"the usage plan matches config: it allows 1 req/s, burst 5, no quota":       fixture.Property("ApiUsagePlanDBBE8AB1", "Quota", "null"),
	} {
		o := newOperator(t, mutation)
		r := o.run("smoke --wait 0s")
		fixture.Contains(t, r.stdout, "FAILED  "+want)
		fixture.Equal(t, "exit code", r.code, 1)
		o.Stop()
	}
	o := newOperator(t)
	o.config = fixture.Config(t, fixture.Set("selfServicePlanMonthlyQuota", "5"))
	fixture.Contains(
		t,
		o.run("smoke --wait 0s").stdout,
		"a key is promised 1 req/s, burst 5, 100,000 a month, but config says 1 req/s, burst 5, 5 a month",
	)
}

func TestSmokeWaitsForANewKey(t *testing.T) {
	o := newOperator(t)
	const key = " prices-production-selfservice-key --yes"
	o.must("key suspend" + key)
	done := make(chan result)
	go func() { done <- o.run("smoke --wait 1m") }()
	for !strings.Contains(o.Log.String(), "refused by the key check") {
		time.Sleep(10 * time.Millisecond)
	}
	o.must("key resume" + key)
	fixture.Equal(t, "exit code", (<-done).code, 0)
}

func TestOnlyCloudFormationsWordMakesAFirstDeploy(t *testing.T) {
	o := newOperator(t)
	o.Faults.Set(func(call faults.Call) faults.Fault {
		if call.Operation == "DescribeStacks" {
			return faults.Fault{Status: 403, Code: "AccessDenied"}
		}
		return faults.Fault{}
	})
	fixture.Equal(t, "exit code when the stacks cannot be read", o.run("impact deployed "+o.Door.Env.Dir).code, 2)

	o.Faults.Set(nil)
	other := fixture.Assembly(t)
	manifest := filepath.Join(other, "manifest.json")
	fixture.Write(
		t,
		manifest,
		regexp.MustCompile(`(Prices-production-\w+)":`).ReplaceAllString(fixture.Read(t, manifest), `${1}2":`),
	)
	fixture.Contains(t, o.must("impact deployed "+other), "Nothing is deployed yet")
}

// deploy runs the real script with a stand-in for the CDK CLI, whose synth yields a given assembly.
func (o *operator) deploy(assembly string, variables ...string) (output string, err error) {
	cdk := filepath.Join(o.t.TempDir(), "cdk")
	fixture.Write(
		o.t,
		cdk,
		"#!/bin/sh\necho \"cdk $*\"\n"+`[ "$1" = deploy ] || { for out; do :; done; cp -R "$ASSEMBLY" "$out"; }`+"\n",
	)
	fixture.Must(o.t, os.Chmod(cdk, 0o755))
	cmd := exec.CommandContext(o.t.Context(), "scripts/deploy")
	cmd.Dir = fixture.Root()
	cmd.Env = append(
		append(cmd.Environ(), "ENV=production", "ACCEPT=", "CONFIG="+o.config, "CDK="+cdk, "ASSEMBLY="+assembly),
		variables...)
	text, err := cmd.CombinedOutput()
	return string(text), err
}

func TestDeployChecksThenDeploysTheSameAssemblyThenSmokes(t *testing.T) {
	o := newOperator(t)
	harmful := fixture.Mutate(t, fixture.Assembly(t), fixture.Remove("GET /v1/backfill/status"))
	output, err := o.deploy(harmful)
	fixture.Fails(t, err, "exit status 1")
	fixture.Lacks(t, output, "cdk deploy")

	output, err = o.deploy(harmful, "ACCEPT=production:route-removed:GET/v1/backfill/status")
	fixture.Must(t, err)
	order := regexp.MustCompile(`(?s)^cdk synth .* --output (\S+)\n.*accepted.*cdk deploy --app (\S+) .*a keyed call succeeds`).
		FindStringSubmatch(output)
	if order == nil || order[1] != order[2] || strings.Count(output, "cdk synth") != 1 {
		t.Errorf("want one synth, the report, a deploy of the same folder and the smoke test:\n%s", output)
	}

	manifest := filepath.Join(harmful, "manifest.json")
	fixture.Write(t, manifest, strings.ReplaceAll(fixture.Read(t, manifest), "unknown-account", "111111111111"))
	output, err = o.deploy(harmful)
	fixture.Fails(t, err, "exit status 2")
	fixture.Contains(t, output, "but awsAccount is 111111111111")
	fixture.Lacks(t, output, "cdk deploy")
}

func TestWorkflowsPutNoExpressionInAShell(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(fixture.Root(), ".github/workflows/*.yml"))
	for _, path := range paths {
		workflow := yamlfile.Read(path)
		fixture.Must(t, workflow.Problems.Err())
		for _, job := range workflow.Root.Get("jobs").Entries() {
			for _, step := range job.Value.Get("steps").Elements() {
				fixture.Lacks(t, step.Get("run").String(), "${{")
			}
		}
	}
	fixture.Equal(t, "some workflows were read", len(paths) > 0, true)
}

func TestGeneratedLimitsPage(t *testing.T) {
	var page, errors strings.Builder
	code := ctl.Run(t.Context(), ctl.Terminal{Out: &page, Err: &errors}, []string{"limits", "--markdown"})
	fixture.Equal(t, "exit code: "+errors.String(), code, 0)
	fixture.GeneratedSection(t, filepath.Join(fixture.Root(), "docs/limits.md"), "limits", page.String())
}
