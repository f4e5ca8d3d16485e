package config

import (
	"net/http"
	"slices"

	"prices-api/config/limits"
	"prices-api/config/openapi"
	"prices-api/config/routing"
	"prices-api/internal/yamlfile"
)

// Defaults for routes that no usage plan protects.
var (
	publicThrottle   = limits.Throttle{Rate: 10, Burst: 20}
	internalThrottle = limits.Throttle{Rate: 50, Burst: 100}
	// Each portal form calls AWS's control plane, which allows the whole account 10 calls a second.
	portalFormThrottle = limits.Throttle{Rate: 2, Burst: 10}
)

// StageThrottle is the default limit of each keyed method.
func (e *Env) StageThrottle() limits.Throttle {
	return limits.Throttle{Rate: e.Settings.StageRate, Burst: e.Settings.StageBurst}
}

// PlanThrottle is the limit of each self-service key.
func (e *Env) PlanThrottle() limits.Throttle {
	return limits.Throttle{Rate: e.Settings.PlanRate, Burst: e.Settings.PlanBurst}
}

// DefaultThrottle is the limit of a route that does not override it. None is above the stage's.
func (e *Env) DefaultThrottle(access routing.Access) limits.Throttle {
	switch access {
	case routing.Public:
		return e.withinStage(publicThrottle)
	case routing.Internal:
		return e.withinStage(internalThrottle)
	}
	return e.StageThrottle()
}

func (e *Env) withinStage(throttle limits.Throttle) limits.Throttle {
	return limits.Throttle{
		Rate:  min(throttle.Rate, e.Settings.StageRate),
		Burst: min(throttle.Burst, e.Settings.StageBurst),
	}
}

// RoutesWith returns the routes that demand a kind of access.
func (e *Env) RoutesWith(access routing.Access) []routing.Route {
	return slices.DeleteFunc(slices.Clone(e.Routes), func(r routing.Route) bool { return r.Access != access })
}

// resolveRoutes applies the environment's settings to the document's operations.
func (e *Env) resolveRoutes(file *yamlfile.File) {
	var known []string
	for _, op := range e.api.Operations {
		if op.Route.Backend == routing.ToPortal && !e.Settings.Portal.Enabled {
			continue
		}
		if route := e.resolveRoute(file, op); route.Optional {
			e.addOptionalRoute(route)
		} else {
			e.Routes = append(e.Routes, route)
		}
		known = append(known, op.Route.Name())
	}
	for name := range e.Settings.RouteSettings {
		// A broken document may hide the route, and then this error would mislead.
		if !slices.Contains(known, name) && e.api.Complete {
			file.FieldErrorf("apiGatewayRoutes."+name, "is not a route in %s", e.api.File.Path).
				Fixf("remove it, or use the nearest route, %s", yamlfile.Nearest(name, known))
		}
	}
	e.Routes = routing.WithPreflights(e.Routes)
	e.checkSize(file)
}

func (e *Env) resolveRoute(file *yamlfile.File, op openapi.Operation) routing.Route {
	route, settings := op.Route, e.Settings.RouteSettings[op.Route.Name()]
	route.Throttle = e.DefaultThrottle(route.Access)
	if route.Backend == routing.ToPortal && route.Verb == http.MethodPost {
		route.Throttle = e.withinStage(portalFormThrottle)
	}
	if op.Route.Throttle.Rate > 0 {
		route.Throttle = e.withinStage(op.Route.Throttle)
	}
	if settings.ThrottleRate != nil {
		route.Throttle.Rate = *settings.ThrottleRate
	}
	if settings.ThrottleBurst != nil {
		route.Throttle.Burst = *settings.ThrottleBurst
	}
	if route.Throttle.Rate == 0 || route.Throttle.Burst == 0 {
		route.Throttle = limits.Throttle{} // or a rate of 0 would still admit one burst
	}
	if settings.CacheTTLSeconds > 0 {
		key, refusal := e.api.CacheKey(op)
		if refusal != "" {
			file.FieldErrorf("apiGatewayRoutes."+op.Route.Name()+".cacheTtlSeconds", "is %d, but %s", settings.CacheTTLSeconds, refusal).
				Fixf("remove cacheTtlSeconds from this route")
		}
		route.CacheTTL, route.CacheKey = settings.CacheTTLSeconds, key
	}
	return route
}
