package stacks

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"prices-api/config"
	"prices-api/config/routing"
)

// onKeyedRoute matches requests to routes that need a key, and is nil if there are none.
// Naming each route would exhaust the firewall's capacity, so it takes their prefixes,
// usually just /v1, and carves out the keyless routes that share one.
func onKeyedRoute(env *config.Env) statement {
	keyed := env.RoutesWith(routing.Keyed)
	if len(keyed) == 0 {
		return nil
	}
	prefixes := map[string]bool{}
	for _, route := range keyed {
		prefixes[prefixPattern(route)] = true
	}

	excluded := []statement{match(requestVerb, exactly, http.MethodOptions)}
	pathsByVerb := map[string][]string{}
	for _, route := range env.Routes {
		sharesPrefix := prefixes[prefixPattern(route)] || prefixes[anyPrefix] || prefixPattern(route) == anyPrefix
		if route.Access == routing.Keyed || route.Verb == http.MethodOptions || !sharesPrefix {
			continue
		}
		// The gateway prefers a keyed /v1/assets to a public /v1/{page}, and so must we.
		if preferred := slices.DeleteFunc(
			slices.Clone(keyed),
			func(k routing.Route) bool { return !route.Covers(k) },
		); len(
			preferred,
		) > 0 {
			excluded = append(
				excluded,
				allOf(
					match(requestVerb, exactly, route.Verb),
					onPaths(env, wholePaths(route)),
					not(onPaths(env, wholePaths(preferred...))),
				),
			)
		} else {
			pathsByVerb[route.Verb] = append(pathsByVerb[route.Verb], wholePaths(route)...)
		}
	}
	for _, verb := range slices.Sorted(maps.Keys(pathsByVerb)) {
		excluded = append(excluded, allOf(match(requestVerb, exactly, verb), onPaths(env, pathsByVerb[verb])))
	}
	return allOf(onPaths(env, slices.Sorted(maps.Keys(prefixes))), not(anyOf(excluded...)))
}

const anyPrefix = "(/|$)"

// prefixPattern matches everything under a route's first segment, if that is fixed text.
func prefixPattern(route routing.Route) string {
	if segments := routing.Segments(route.Path); len(segments) > 0 && !routing.IsVariable(segments[0]) {
		return "/" + regexp.QuoteMeta(segments[0]) + anyPrefix
	}
	return anyPrefix
}

func wholePaths(routes ...routing.Route) (patterns []string) {
	for _, route := range routes {
		patterns = append(patterns, routing.PathPattern(route.Path)+"$")
	}
	return patterns
}

// onPaths matches any of the patterns after the stage, in as few statements as WAF's limit on their length allows.
func onPaths(env *config.Env, patterns []string) statement {
	const longest = 200
	expression := func(some []string) string { return "^" + env.URL().Base + "(" + strings.Join(some, "|") + ")" }
	var statements []statement
	for len(patterns) > 0 {
		count := 1
		for count < len(patterns) && len(expression(patterns[:count+1])) <= longest {
			count++
		}
		statements, patterns = append(
			statements,
			matchPattern(requestPath, expression(patterns[:count])),
		), patterns[count:]
	}
	return anyOf(statements...)
}
