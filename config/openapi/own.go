package openapi

import "prices-api/config/routing"

var ownSummaries = map[string]string{
	routing.HealthPath: "Whether the gateway is up",
	routing.DocsPath:   "This document",
}

// ownOperation describes a route of ours. Publish adds its security and refusals.
func ownOperation(route routing.Route) object {
	return object{
		"summary":   ownSummaries[route.Path],
		"responses": object{"200": object{"description": "OK"}},
	}
}
