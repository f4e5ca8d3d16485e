package config

import (
	"cmp"
	"net/http"
	"slices"

	"prices-api/internal/yamlfile"
)

// Paths that we serve ourselves, whatever the handler is.
const (
	HealthPath = "/health"
	DocsPath   = "/api-docs-json"
	PortalPath = "/portal"
)

// Access is the credential that a route demands, from weakest to strongest.
type Access int

// The kinds of Access.
const (
	Public Access = iota
	Keyed
	Internal
)

func (a Access) String() string { return [...]string{"public", "keyed", "internal"}[a] }

// Backend is what answers a route.
type Backend int

// The kinds of Backend.
const (
	ToHandler Backend = iota
	ToDocs
	ToPortal
	ToHealth
	ToPreflight
)

// A Throttle is a token bucket. The zero value admits nothing.
type Throttle struct {
	Rate  float64 `json:"requestsPerSecond"`
	Burst int     `json:"burst"`
}

// Defaults for routes that no usage plan protects.
var (
	publicThrottle   = Throttle{Rate: 10, Burst: 20}
	internalThrottle = Throttle{Rate: 50, Burst: 100}
	// Each portal form calls AWS's control plane, which allows the whole account 10 calls a second.
	portalFormThrottle = Throttle{Rate: 2, Burst: 10}
)

// A Route is one method of the API.
type Route struct {
	Verb, Path string
	Access     Access
	Backend    Backend
	Throttle   Throttle

	// CacheTTL is in seconds, and 0 for a route that is never cached.
	CacheTTL int
	// CacheKey holds every parameter that the reply depends on, such as "querystring.limit".
	CacheKey []string
}

// Name is how apiGatewayRoutes refers to the route.
func (r Route) Name() string { return r.Verb + " " + r.Path }

var ownRoutes = []Route{
	{Verb: http.MethodGet, Path: HealthPath, Backend: ToHealth},
	{Verb: http.MethodGet, Path: DocsPath, Backend: ToDocs},
	{Verb: http.MethodGet, Path: PortalPath, Backend: ToPortal},
	{Verb: http.MethodGet, Path: PortalPath + "/{action}", Backend: ToPortal},
	{Verb: http.MethodPost, Path: PortalPath + "/{action}", Backend: ToPortal},
}

// StageThrottle is the default limit of each keyed method.
func (e *Env) StageThrottle() Throttle { return Throttle{e.StageRate, e.StageBurst} }

// PlanThrottle is the limit of each self-service key.
func (e *Env) PlanThrottle() Throttle { return Throttle{e.PlanRate, e.PlanBurst} }

// DefaultThrottle is the limit of a route that does not override it. None is above the stage's.
func (e *Env) DefaultThrottle(access Access) Throttle {
	return e.withinStage([...]Throttle{Public: publicThrottle, Keyed: e.StageThrottle(), Internal: internalThrottle}[access])
}

func (e *Env) withinStage(throttle Throttle) Throttle {
	return Throttle{min(throttle.Rate, e.StageRate), min(throttle.Burst, e.StageBurst)}
}

// RoutesWith returns the routes that demand a kind of access.
func (e *Env) RoutesWith(access Access) []Route {
	return slices.DeleteFunc(slices.Clone(e.Routes), func(r Route) bool { return r.Access != access })
}

// resolveRoutes applies the environment's settings to the document's operations.
func (e *Env) resolveRoutes(file *yamlfile.File) {
	var names []string
	for _, op := range e.api.operations {
		e.Routes = append(e.Routes, e.resolveRoute(file, op))
		names = append(names, op.Name())
	}
	for name := range e.RouteSettings {
		// A broken document may hide the route, and then this error would mislead.
		if !slices.Contains(names, name) && e.api.complete {
			file.FieldErrorf("apiGatewayRoutes."+name, "is not a route in %s", e.api.Path).
				Fixf("remove it, or use the nearest route, %s", yamlfile.Nearest(name, names))
		}
	}
	e.Routes = withPreflights(e.Routes)
	e.checkTemplateSize(file)
}

func (e *Env) resolveRoute(file *yamlfile.File, op operation) Route {
	route, settings := op.Route, e.RouteSettings[op.Name()]
	route.Throttle = e.DefaultThrottle(route.Access)
	if route.Backend == ToPortal && route.Verb == http.MethodPost {
		route.Throttle = e.withinStage(portalFormThrottle)
	}
	if settings.ThrottleRate != nil {
		route.Throttle.Rate = *settings.ThrottleRate
	}
	if settings.ThrottleBurst != nil {
		route.Throttle.Burst = *settings.ThrottleBurst
	}
	if route.Throttle.Rate == 0 || route.Throttle.Burst == 0 {
		route.Throttle = Throttle{} // or a rate of 0 would still admit one burst
	}
	if settings.CacheTTLSeconds > 0 {
		key, refusal := e.api.cacheKey(op)
		if refusal != "" {
			file.FieldErrorf("apiGatewayRoutes."+op.Name()+".cacheTtlSeconds", "is %d, but %s", settings.CacheTTLSeconds, refusal).
				Fixf("remove cacheTtlSeconds from this route")
		}
		route.CacheTTL, route.CacheKey = settings.CacheTTLSeconds, key
	}
	return route
}

// withPreflights adds OPTIONS to each path that a browser may call from another site, and sorts the
// routes so that reordering the document changes no template. A preflight takes the most generous
// throttle on its path, so that closing one verb leaves the others usable.
func withPreflights(routes []Route) []Route {
	throttles := map[string]Throttle{}
	for _, route := range routes {
		if route.Access != Internal && route.Backend != ToPortal {
			known := throttles[route.Path]
			throttles[route.Path] = Throttle{max(known.Rate, route.Throttle.Rate), max(known.Burst, route.Throttle.Burst)}
		}
	}
	for _, route := range routes {
		if route.Verb == http.MethodOptions {
			delete(throttles, route.Path)
		}
	}
	for path, throttle := range throttles {
		routes = append(routes, Route{Verb: http.MethodOptions, Path: path, Backend: ToPreflight, Throttle: throttle})
	}
	slices.SortFunc(routes, func(a, b Route) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Verb, b.Verb)) })
	return routes
}
