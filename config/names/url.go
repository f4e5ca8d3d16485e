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
