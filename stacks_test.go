package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/config/routing"
	"prices-api/internal/assembly"
	"prices-api/internal/fixture"
)

func TestTwoStacksInOneRegion(t *testing.T) {
	var got []string
	for _, s := range []synthesis{production(t), production(t, everythingOff...), production(t, everythingOn...)} {
		for _, stack := range s.Env.Stacks {
			got = append(
				got,
				fmt.Sprint(stack.Name, " ", stack.Account, "/", stack.Region, " ", stack.TerminationProtection),
			)
		}
	}
	fixture.Equal(t, "stacks", got, []string{
		"Prices-production-ApiGateway /eu-central-1 true",
		"Prices-production-Compute /eu-central-1 true",
		"Prices-production-ApiGateway /eu-central-1 false",
		"Prices-production-Compute /eu-central-1 false",
		"Prices-production-ApiGateway 012345678901/eu-central-1 true",
		"Prices-production-Compute 012345678901/eu-central-1 true",
	})
}

func TestRegionalAPIWithTracing(t *testing.T) {
	s := production(t)
	s.has(
		t,
		s.gateway,
		"AWS::ApiGateway::RestApi",
		object{"EndpointConfiguration": object{"Types": []string{"REGIONAL"}}},
	)
	s.has(t, s.gateway, "AWS::ApiGateway::Stage", object{
		"StageName": "production", "TracingEnabled": true, "CacheClusterEnabled": true, "CacheClusterSize": "0.5",
	})
}

func TestAccessLogNamesKeysByID(t *testing.T) {
	format := production(t).Stage.AccessLogSetting.Format
	fixture.Contains(t, format, `"keyId":"$context.identity.apiKeyId"`, `"requestId":"$context.requestId"`)
	fixture.Lacks(t, format, `identity.apiKey"`, "$context.path", "userAgent")
}

func TestExactlyOneSmallPlan(t *testing.T) {
	s := production(t)
	fixture.Equal(t, "plans", len(s.Plans), 1)
	s.has(t, s.gateway, "AWS::ApiGateway::UsagePlan", object{
		"UsagePlanName": "pricing-api-free-production",
		"Throttle":      object{"RateLimit": 1, "BurstLimit": 5},
		"Quota":         object{"Limit": 100_000, "Period": "MONTH"},
		"ApiStages": []any{
			object{"ApiId": object{"Ref": s.API.Resource.ID}, "Stage": object{"Ref": s.Stage.Resource.ID}},
		},
	})
	fixture.Equal(t, "deletion policy", assembly.Sorted(s.Plans)[0].Resource.DeletionPolicy, "RetainExceptOnCreate")
}

func TestOneKeyOnThePlanKnownOnlyByID(t *testing.T) {
	s := production(t)
	fixture.Equal(t, "keys", len(s.Keys), 1)
	key := assembly.Sorted(s.Keys)[0]
	fixture.Equal(t, "name and value", []string{key.Name, key.Value}, []string{"prices-production-selfservice-key", ""})
	fixture.Contains(t, key.Resource.ID, "SelfServiceApiKey")
	fixture.Equal(t, "tags", len(key.Tags), 3)
	s.has(t, s.gateway, "AWS::ApiGateway::UsagePlanKey", object{
		"KeyId": object{"Ref": key.Resource.ID}, "UsagePlanId": object{"Ref": "ApiUsagePlanDBBE8AB1"},
	})
	fixture.Equal[any](
		t,
		"output",
		key.Resource.Stack.Template.Outputs["SelfServiceApiKeyId"].Value,
		object{"Ref": key.Resource.ID},
	)
}

func TestIDsArePublishedInSSM(t *testing.T) {
	s := production(t)
	s.has(
		t,
		s.gateway,
		"AWS::SSM::Parameter",
		object{"Name": "/prices/production/pricing-api-free-plan-id", "Value": object{"Ref": "ApiUsagePlanDBBE8AB1"}},
	)
	s.has(
		t,
		s.gateway,
		"AWS::SSM::Parameter",
		object{"Name": "/prices/production/api-gateway-id", "Value": object{"Ref": s.API.Resource.ID}},
	)
}

func TestRoutes(t *testing.T) {
	s := production(t)
	got := map[string]string{}
	for _, m := range s.Methods {
		throttle, _ := m.Setting.Throttle()
		key := strings.NewReplacer("method.request.", "", "querystring.", "").
			Replace(strings.Join(m.Integration.CacheKeyParameters, " "))
		if m.HTTPMethod != "OPTIONS" {
			got[m.Name()] = fmt.Sprintf(
				"key=%t %s %v/%d ttl=%d %s",
				m.APIKeyRequired,
				m.AuthorizationType,
				throttle.Rate,
				throttle.Burst,
				s.CacheTTL(m),
				key,
			)
		}
	}
	fixture.Equal(t, "routes", got, map[string]string{
		"GET /v1/assets":                          "key=true NONE 200/400 ttl=60 cursor limit order search sort type",
		"GET /v1/assets/{asset_identifier}":       "key=true NONE 200/400 ttl=60 path.asset_identifier",
		"GET /v1/assets/{asset_identifier}/price": "key=true NONE 200/400 ttl=10 path.asset_identifier min_volume_usd",
		"GET /v1/assets/{asset_identifier}/ohlcv": "key=true NONE 200/400 ttl=60 path.asset_identifier base_currency end granularity start timeframe",
		"GET /v1/oracles/{asset_identifier}":      "key=true NONE 200/400 ttl=60 path.asset_identifier",
		"GET /v1/backfill/status":                 "key=true NONE 200/400 ttl=60 ",
		"POST /v1/prices/batch":                   "key=true NONE 200/400 ttl=0 ",
		"GET /internal/snapshot":                  "key=false CUSTOM 50/100 ttl=0 ",
		"GET /health":                             "key=false NONE 10/20 ttl=0 ",
		"GET /api-docs-json":                      "key=false NONE 10/20 ttl=0 ",
		"GET /portal":                             "key=false NONE 10/20 ttl=0 ",
		"GET /portal/{action}":                    "key=false NONE 10/20 ttl=0 ",
		"POST /portal/{action}":                   "key=false NONE 2/10 ttl=0 ",
	})
	fixture.Equal(t, "health", s.method(t, "GET /health").Integration.Type, "MOCK")
	fixture.Equal(
		t,
		"docs",
		s.FunctionAt(s.method(t, "GET /api-docs-json").Integration.URI).Resource.Program(),
		names.APIDocs,
	)
}

func TestEveryMethodStatesEverySetting(t *testing.T) {
	for _, s := range []synthesis{production(t), production(t, everythingOff...), production(t, everythingOn...)} {
		entries := s.Stage.Resource.Properties["MethodSettings"].([]any)
		fixture.Equal(t, "entries, with the stage's own", len(entries), len(s.Methods)+1)
		throttle, _ := s.Stage.Default().Throttle()
		fixture.Equal(t, "stage default", throttle, limits.Throttle{Rate: 200, Burst: 400})
		for _, entry := range entries[1:] {
			fixture.Equal(
				t,
				"stated",
				slices.Sorted(maps.Keys(entry.(object))),
				strings.Fields(`CacheDataEncrypted CacheTtlInSeconds CachingEnabled
				DataTraceEnabled HttpMethod LoggingLevel MetricsEnabled ResourcePath ThrottlingBurstLimit ThrottlingRateLimit`),
			)
		}
		for _, m := range s.Methods {
			fixture.Equal(t, m.Name()+" has its own entry", m.Setting.HTTPMethod, m.HTTPMethod)
			fixture.Equal(
				t,
				m.Name()+" caches without a cache",
				m.Setting.CachingEnabled && !s.config.Settings.CacheEnabled,
				false,
			)
		}
	}
}

func TestRouteOverridesReachTheMethodAndItsPreflight(t *testing.T) {
	s := production(t, everythingOn...)
	for name, want := range map[string]limits.Throttle{
		"GET /health": {Rate: 2.5, Burst: 20}, "OPTIONS /health": {Rate: 2.5, Burst: 20},
		"POST /v1/prices/batch": {}, "OPTIONS /v1/prices/batch": {},
	} {
		got, stated := s.method(t, name).Setting.Throttle()
		fixture.Equal(t, name, []any{got, stated}, []any{want, true})
	}
}

func TestAHundredRoutesNeedNoMorePermissions(t *testing.T) {
	const permission = "AWS::Lambda::Permission"
	// everythingOn has every optional resource, so this also checks the room that config leaves for routes.
	s := production(t, largest(fixture.ManyRoutes(100-fixtureRoutes))...)
	fixture.Equal(t, "permissions", len(s.Env.Resources(permission)), len(production(t).Env.Resources(permission)))

	const cdkMetadata, stackLimit = 1, 500
	if fixed := len(
		s.API.Resource.Stack.Template.Resources,
	) - len(
		s.Methods,
	) - len(
		s.Paths,
	) + cdkMetadata; fixed+routing.MaxRouteResources > stackLimit {
		t.Errorf("%d fixed resources leave less room than routing.MaxRouteResources", fixed)
	}
	checkSizeEstimate(t, s)
}

func checkSizeEstimate(t *testing.T, s synthesis) {
	const templateLimit = 1_000_000
	allowed := templateLimit - routing.MaxRouteBytes
	for _, route := range s.config.Routes {
		allowed += route.TemplateBytes()
	}
	if size := len(s.text(t, s.gateway)); size > allowed {
		t.Errorf("the template has %d bytes, but config reckons on at most %d", size, allowed)
	}
}

func TestLongPathsAndManyParametersFitTheEstimate(t *testing.T) {
	var edits []fixture.Edit
	for i := range 20 {
		path := fmt.Sprintf("/v1/%s%d/{id}", strings.Repeat("long", 35), i)
		var parameters []string
		for j := range 30 {
			parameters = append(parameters, fmt.Sprintf("{name: parameter_%d, in: query}", j))
		}
		edits = append(
			edits,
			fixture.Route("GET "+path, "cacheTtlSeconds: 1"),
			fixture.Path(path, "get: {security: [], parameters: ["+strings.Join(parameters, ",")+"]}"),
		)
	}
	checkSizeEstimate(t, production(t, edits...))
}

func TestRoutesGoLiveOnlyOnceTheyMayInvoke(t *testing.T) {
	s := production(t)
	waitsFor := fmt.Sprint(fixture.Find(t, s.FrontDoor, "AWS::ApiGateway::Deployment").DependsOn)
	for _, permission := range s.Env.Resources("AWS::Lambda::Permission") {
		fixture.Contains(t, waitsFor, permission.ID)
	}
	for _, m := range s.Methods {
		fixture.Equal(t, m.Name()+" may invoke", s.MayInvoke(m), true)
	}
}

func TestHandler(t *testing.T) {
	s := production(t, everythingOn...)
	s.has(t, s.compute, "AWS::Lambda::Function", object{
		"FunctionName":                 "prices-production-api-handler",
		"Architectures":                []string{"arm64"},
		"Runtime":                      "provided.al2023",
		"MemorySize":                   512,
		"Timeout":                      15,
		"ReservedConcurrentExecutions": 40,
		"LoggingConfig":                object{"LogGroup": object{"Ref": "ApiHandlerLogGroup4D57C896"}},
		"Environment": object{"Variables": object{
			"PRICING_API_FREE_PLAN_ID_PARAMETER": "/prices/production/pricing-api-free-plan-id",
			"LOG_LEVEL":                          "debug",
			"RETRIES":                            "010",
		}},
	})
	fixture.Contains(
		t,
		s.resolved(t, "ApiHandlerRoleDefaultPolicy"),
		`{"Action":"ssm:GetParameter","Effect":"Allow","Resource":"arn:aws:ssm:eu-central-1:012345678901:parameter/prices/production/pricing-api-free-plan-id"}`,
	)
}

func TestComputeNeverRefersToTheGateway(t *testing.T) {
	s := production(t, everythingOn...)
	fixture.Lacks(t, s.text(t, s.compute), "Fn::ImportValue", "Fn::GetStackOutput", s.config.Names.GatewayStack())
	fixture.Equal(t, "dependencies", len(*s.compute.Dependencies()), 0)
}

func TestGrantsNameTheirResources(t *testing.T) {
	s := production(t)
	for _, policy := range s.Env.Resources("AWS::IAM::Policy") {
		// X-Ray has no resource to name.
		text := strings.Replace(
			s.resolved(t, policy.ID),
			`"xray:PutTraceSegments"],"Effect":"Allow","Resource":"*"`,
			"",
			1,
		)
		fixture.Lacks(t, text, `"*"`, `:*"`)
	}
	fixture.Lacks(t, s.text(t, s.compute), "ManagedPolicyArns")
}
