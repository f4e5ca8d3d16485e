package ctl_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"prices-api/internal/assembly"
	"prices-api/internal/ctl/verify"
	"prices-api/internal/fixture"
	"prices-api/internal/sandbox/faults"
)

const (
	firewallType = "AWS::WAFv2::WebACL"
	freePlan     = "ApiUsagePlanDBBE8AB1"
)

// newVerifier lowers the paying keys' address limit, which would otherwise take most of a run's calls.
func newVerifier(t *testing.T, mutations ...fixture.Mutation) *operator {
	lower := fixture.Property(firewallType, "Rules.2.Statement.RateBasedStatement.Limit", "800")
	o := newOperator(t, append([]fixture.Mutation{lower}, mutations...)...)
	o.config = fixture.Config(t, fixture.Set("addressLimitManualTierPerMinute", "800"))
	o.StopMidMonth()
	return o
}

func (o *operator) verify(ctx context.Context) (r result, report verify.Report) {
	file := filepath.Join(o.t.TempDir(), "report.json")
	r = o.runIn(ctx, "", "verify", "--yes", "--wait", "6s", "--report", file)
	text := fixture.Read(o.t, file)
	fixture.Must(o.t, json.Unmarshal([]byte(text), &report))
	marker := o.Cloud.Secret(o.Door.Env.Names.MarkerSecret())
	fixture.Lacks(o.t, text+r.stdout, o.Access.APIKey, o.Access.InternalToken, marker, "127.0.0.1", "000000000000")
	return r, report
}

// isAsItWas checks that no temporary key, plan or hold is left.
func (o *operator) isAsItWas() {
	o.Faults.Set(nil)
	fixture.Equal(o.t, "keys", len(o.Cloud.Keys.Keys()), 1)
	fixture.Lacks(o.t, o.byHand("GET", "/usageplans", "").Body, "verify")
	fixture.Equal(o.t, "holds", strings.TrimSpace(o.must("hold list --json")), "[]")
}

func TestVerifyPasses(t *testing.T) {
	o := newVerifier(t)
	r, report := o.verify(t.Context())
	fixture.Equal(t, r.stdout+r.stderr, r.code, 0)
	fixture.Lacks(t, r.stdout, "not settled", "FAILED")
	fixture.Contains(
		t,
		r.stdout,
		"a keyed call succeeds",
		"saw address_limited",
		"(of AWS) a cached reply spends quota",
	)
	fixture.Equal(t, "complete", report.Complete, true)
	o.isAsItWas()

	again := o.runIn(t.Context(), "", "verify", "--yes", "--report", filepath.Join(t.TempDir(), "a"))
	fixture.Equal(t, "straight after another run:\n"+again.stdout, again.code, 0)
}

func TestVerifyFindsEachBrokenPromise(t *testing.T) {
	property, counts := fixture.Property, `{"Count": {}}`
	const price, rate = "GET /v1/assets/{asset_identifier}/price", "Statement.RateBasedStatement."
	withoutParameters := func(t testing.TB, door *assembly.FrontDoor) {
		const key = `["method.request.header.Origin", "method.request.header.Accept-Encoding"]`
		property(price, "Integration.CacheKeyParameters", key)(t, door)
	}
	for name, c := range map[string]struct {
		mutation fixture.Mutation
		claim    string
	}{
		"a larger burst":     {property(freePlan, "Throttle.BurstLimit", "30"), "a free key gets its burst"},
		"a higher rate":      {property(freePlan, "Throttle.RateLimit", "5"), "a free key gets its burst and its rate"},
		"a lower rate":       {property(freePlan, "Throttle.RateLimit", "0.01"), "a free key gets its burst and its rate"},
		"no key asked for":   {property(price, "ApiKeyRequired", "false"), "a key stops at its quota"},
		"no quota":           {property(freePlan, "Quota", "null"), "a carried quota is enforced"},
		"a loose throttle":   {fixture.Setting("GET /health", "ThrottlingBurstLimit", "400"), "GET /health has a throttle"},
		"a short cache key":  {withoutParameters, "calls that differ in a parameter"},
		"a refusal's header": {fixture.Replace("header.Retry-After", "header.Other"), "each refusal has its"},
		"holds only counted": {property(firewallType, "Rules.0.Action", counts), "a hold blocks an address"},
		"no address limit":   {property(firewallType, "Rules.1.Action", counts), "the address limit counts a forged token"},
		"the token counted":  {property(firewallType, "Rules.1."+rate+"ScopeDownStatement", "null"), "the address limit counts"},
		"no higher limit":    {property(firewallType, "Rules.2."+rate+"Limit", "300"), "only a paying key on a keyed route"},
		"no limit if paying": {property(firewallType, "Rules.2.Action", counts), "a paying key's address has a limit"},
		"a smoke test's":     {fixture.Remove("GET /api-docs-json"), "the published limits match config"},
	} {
		t.Run(name, func(t *testing.T) {
			o := newVerifier(t, c.mutation)
			r, report := o.verify(t.Context())
			isIt := func(got verify.Result) bool {
				return got.Status == verify.Failed && strings.HasPrefix(got.Claim, c.claim)
			}
			fixture.Equal(t, c.claim+" failed in:\n"+r.stdout, slices.ContainsFunc(report.Results, isIt), true)
			fixture.Equal(t, "exit code", r.code, 1)
			o.isAsItWas()
		})
	}
}

func TestVerifySendsNothingUntilItIsAgreedTo(t *testing.T) {
	o := newVerifier(t)
	r := o.runIn(t.Context(), "n\n", "verify", "--report", filepath.Join(t.TempDir(), "a"))
	fixture.Contains(t, r.stderr, "send at most", "$0.", "Stop every free key", "nothing was sent")
	fixture.Equal(t, "exit code", r.code, 2)
	fixture.Lacks(t, o.Log.String(), "GET ")

	o.must("hold free --for 5m --yes")
	fixture.Contains(t, o.run("verify --yes").stderr, "a hold is in force")
}

func TestVerifyCleansUpAfterCtrlC(t *testing.T) {
	for _, operation := range []string{"CreateUsagePlan", "CreateUsagePlanKey", "UpdateStage", "UpdateUsagePlan", "UpdateIPSet"} {
		t.Run(operation, func(t *testing.T) {
			o := newVerifier(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			o.Faults.Set(func(call faults.Call) faults.Fault {
				if call.Operation == operation {
					cancel()
				}
				return faults.Fault{}
			})
			r, report := o.verify(ctx)
			fixture.Equal(t, "exit code, and complete", []any{r.code, report.Complete}, []any{2, false})
			o.isAsItWas()
		})
	}
}

func TestWhatVerifyMayNotTryIsNotSettled(t *testing.T) {
	o := newVerifier(t)
	o.fail("UpdateUsage")
	r, _ := o.verify(t.Context())
	fixture.Contains(t, r.stdout, "not settled  a carried quota is enforced")
	fixture.Equal(t, "exit code", r.code, 2)
}
