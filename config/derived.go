package config

import (
	"net/http"
	"path/filepath"
	"slices"

	"prices-api/config/names"
	"prices-api/config/openapi"
	"prices-api/config/routing"
)

// TokenSecrets names every accepted version of the internal token, for firewall and authorizer alike.
func (e *Env) TokenSecrets() []string {
	secrets := make([]string, len(e.Settings.TokenVersions))
	for i, version := range e.Settings.TokenVersions {
		secrets[i] = e.Names.TokenSecret(version)
	}
	return secrets
}

// Example picks an open route of the handler, preferring one that is cached least and needs no parameters.
func (e *Env) Example(access routing.Access) (routing.Example, bool) {
	var best routing.Example
	bestCost := 0
	for _, route := range e.RoutesWith(access) {
		if route.Verb != http.MethodGet || route.Backend != routing.ToHandler || route.Throttle.Rate == 0 {
			continue
		}
		op := e.api.Operations[slices.IndexFunc(e.api.Operations, func(op openapi.Operation) bool { return op.Route.Name() == route.Name() })]
		target, ok := e.api.ExampleTarget(op)
		cost := 2 * route.CacheTTL
		if target != route.Path {
			cost++
		}
		const longest = 500 // it goes in the portal's environment, which Lambda limits
		if ok && len(target) <= longest && (best.Route == "" || cost < bestCost) {
			best, bestCost = routing.Example{Route: route.Name(), Target: target, CacheTTL: route.CacheTTL}, cost
		}
	}
	return best, best.Route != ""
}

// PublishedDocument is the OpenAPI document that the environment serves.
func (e *Env) PublishedDocument() ([]byte, error) {
	return e.api.Publish(openapi.Gateway{URL: e.URL(), Limits: e.Limits(), Refusals: e.Refusals(), Serves: e.Serves})
}

// URL is where callers reach the API, on a host that is known only once it is deployed.
func (e *Env) URL() names.URL { return names.StageURL("", e.Name) }

// RegistryPath is where the environment's registry is kept.
func (e *Env) RegistryPath() string { return filepath.Join(e.dir, "tiers", e.Name+".yaml") }

// Description is the user's own description of the API.
func (e *Env) Description() string { return e.api.File.Root.Get("info", "description").String() }
