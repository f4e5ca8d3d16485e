package names

import "strings"

// Headers that carry credentials. WAF needs them in lower case.
const (
	KeyHeader   = "x-api-key"
	TokenHeader = "x-internal-token"
)

// A URL is where callers reach the API.
type URL struct {
	Origin string // such as https://host; empty for a URL that is relative to whichever host was called
	Base   string // what precedes a route's path, such as /production
}

// StageURL is the URL that API Gateway gives a stage.
func StageURL(origin, stage string) URL { return URL{Origin: origin, Base: "/" + stage} }

// DomainURL is the URL of a custom domain, whose paths have no stage.
func DomainURL(name string) URL { return URL{Origin: "https://" + name} }

// RequestURL is the URL that a caller used, from a proxy event's requestContext.stage, requestContext.path and path.
// The two paths differ only where the stage was part of the request.
func RequestURL(origin, stage, pathAsSent, routePath string) URL {
	if pathAsSent != routePath && strings.HasPrefix(pathAsSent+"/", "/"+stage+"/") {
		return StageURL(origin, stage)
	}
	return URL{Origin: origin}
}

// A Host is one URL of a deployed API.
type Host struct {
	URL string `json:"url"`
	// Via is the origin that a domain's DNS should lead to. Connecting there works before it does,
	// and never hands a credential to whoever else answers under that name.
	Via string `json:"via,omitempty"`
}

// String has no slash at its end.
func (u URL) String() string { return u.Origin + u.Base }

// Path is what a caller asks for to reach a route's path.
func (u URL) Path(route string) string { return u.Base + route }

// Of is the whole address of a route's path.
func (u URL) Of(route string) string { return u.Origin + u.Path(route) }

// Route is the reverse of Path. It reports false for a path that is outside the API.
func (u URL) Route(path string) (route string, inside bool) {
	if path == u.Base {
		return "/", true
	}
	route, inside = strings.CutPrefix(path, u.Base+"/")
	return "/" + route, inside
}
