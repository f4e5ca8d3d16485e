package impact

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"prices-api/config/names"
	"prices-api/config/routing"
	"prices-api/internal/assembly"
)

func (c *comparison) checkCaches() {
	for _, now := range c.after.Methods {
		old, ttl := c.beforeByShape[shape(now)], c.after.CacheTTL(now)
		oldTTL := 0
		if old != nil {
			oldTTL = c.before.CacheTTL(old)
		}
		if old != nil && oldTTL != ttl {
			c.add(Note, "cache-ttl", now.Name(), "%s is cached for %d s instead of %d s.", now.Name(), ttl, oldTTL)
		}
		if ttl == 0 {
			continue
		}
		if isPersonal := now.IsAuthorized() || now.HTTPMethod != http.MethodGet ||
			programAt(c.after, now.Integration.URI) == names.Portal; isPersonal &&
			oldTTL == 0 {
			c.add(
				Unprotected,
				"cache-shared",
				now.Name(),
				"%s is now cached, so one caller's reply can be served to another.",
				now.Name(),
			)
		}
		wanted, alreadyMissing := declared(now), []string(nil)
		if old != nil {
			// A parameter that leaves the document may still be read by the handler.
			wanted = append(
				wanted,
				slices.DeleteFunc(slices.Clone(old.Integration.CacheKeyParameters), isPathParameter)...)
		}
		if oldTTL > 0 {
			alreadyMissing = missingFromKey(old, declared(old))
		}
		for _, parameter := range missingFromKey(now, wanted) {
			if !slices.Contains(alreadyMissing, parameter) {
				name := parameter[strings.Index(parameter, "request.")+len("request."):]
				c.add(
					Unprotected,
					"cache-key",
					now.Name()+":"+name,
					"The cache key of %s lacks %s, so calls that differ in it share one reply.",
					now.Name(),
					name,
				)
			}
		}
	}
}

const pathParameter = "method.request.path."

func isPathParameter(parameter string) bool { return strings.HasPrefix(parameter, pathParameter) }

func declared(m *assembly.Method) []string {
	parameters := slices.Sorted(maps.Keys(m.RequestParameters))
	for _, name := range routing.PathVariables(m.Path) {
		parameters = append(parameters, pathParameter+name)
	}
	return parameters
}

func missingFromKey(m *assembly.Method, parameters []string) []string {
	return slices.DeleteFunc(parameters, func(parameter string) bool {
		return !strings.Contains(parameter, "request.") || slices.Contains(m.Integration.CacheKeyParameters, parameter)
	})
}
