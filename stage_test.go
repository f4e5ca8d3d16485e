package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"prices-api/config/limits"
	"prices-api/internal/fixture"
)

func TestAccessLogNamesKeysByID(t *testing.T) {
	format := production(t).Stage.AccessLogSetting.Format
	fixture.Contains(t, format, `"keyId":"$context.identity.apiKeyId"`, `"requestId":"$context.requestId"`)
	fixture.Lacks(t, format, `identity.apiKey"`, "$context.path", "userAgent")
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
