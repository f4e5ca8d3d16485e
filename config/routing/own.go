package routing

import "net/http"

// Paths that we serve ourselves, whatever the handler is.
const (
	HealthPath = "/health"
	DocsPath   = "/api-docs-json"
	PortalPath = "/portal"
)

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

// Own lists the routes that we serve ourselves.
var Own = []Route{
	{Verb: http.MethodGet, Path: HealthPath, Backend: ToHealth},
	{Verb: http.MethodGet, Path: DocsPath, Backend: ToDocs},
	{Verb: http.MethodGet, Path: PortalPath, Backend: ToPortal},
	{Verb: http.MethodGet, Path: PortalPath + "/{action}", Backend: ToPortal},
	{Verb: http.MethodPost, Path: PortalPath + "/{action}", Backend: ToPortal},
}

// IsPublished reports whether callers are told of the route.
func (r Route) IsPublished() bool {
	return r.Access != Internal && r.Backend != ToPortal && r.Backend != ToPreflight
}
