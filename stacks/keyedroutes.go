package stacks

import (
	"net/http"
	"slices"
	"strings"

	"prices-api/config"
)

// onKeyedRoute matches requests to routes that need a key, and is nil if there are none.
// Naming each route would exhaust the firewall's capacity, so it takes their prefixes,
// usually just /v1, and carves out the keyless routes that share one.
func onKeyedRoute(env *config.Env) statement {
	keyed := env.RoutesWith(config.Keyed)
	var prefixes []string
	for _, route := range keyed {
		if prefix := firstLiteralSegment(route.Path); !slices.Contains(prefixes, prefix) {
			prefixes = append(prefixes, prefix)
		}
	}
	var included []statement
	for _, prefix := range prefixes {
		included = append(included, match(requestPath, startsWith, "/"+env.Name+prefix))
	}
	if included == nil {
		return nil
	}

	excluded := []statement{match(requestVerb, exactly, http.MethodOptions)}
	for _, route := range env.Routes {
		own := firstLiteralSegment(route.Path)
		sharesPrefix := own == "" || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(own, prefix) })
		if route.Access != config.Keyed && route.Verb != http.MethodOptions && sharesPrefix {
			excluded = append(excluded, onRoute(env, route, keyed))
		}
	}
	return allOf(anyOf(included...), not(anyOf(excluded...)))
}

// onRoute matches a route, less the more specific ones that the gateway would prefer to it.
func onRoute(env *config.Env, route config.Route, others []config.Route) statement {
	onPath := func(r config.Route) statement {
		return matchPattern(requestPath, "^/"+env.Name+config.PathPattern(r.Path)+"$")
	}
	parts := []statement{match(requestVerb, exactly, route.Verb), onPath(route)}
	for _, other := range others {
		if route.Covers(other) {
			parts = append(parts, not(onPath(other)))
		}
	}
	return allOf(parts...)
}

// firstLiteralSegment returns "/v1" for /v1/assets, and "" if the path does not begin with fixed text.
func firstLiteralSegment(path string) string {
	if segments := config.Segments(path); len(segments) > 0 && !config.IsVariable(segments[0]) {
		return "/" + segments[0]
	}
	return ""
}
