package openapi

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"prices-api/config/names"
	"prices-api/config/routing"
	"prices-api/internal/yamlfile"
)

var (
	parameterName = regexp.MustCompile(`^[a-zA-Z0-9._$-]+$`)
	callerHeaders = []string{"authorization", "proxy-authorization", "cookie", names.KeyHeader, names.TokenHeader}
)

// CacheKey lists what an operation's reply depends on, or says why it cannot be cached.
// Cache entries are shared by all callers, so anything left out would serve one caller's reply to another.
func (d *Document) CacheKey(op Operation) (key []string, refusal string) {
	switch {
	case op.Route.Backend != routing.ToHandler:
		return nil, "this route is ours and must never be stale"
	case op.Route.Access == routing.Internal:
		return nil, "internal routes are never cached"
	case op.Route.Verb != http.MethodGet || op.node.Get("requestBody") != nil:
		return nil, "only a GET without a body can be cached"
	}
	for _, requirement := range d.security(op).Elements() {
		for _, scheme := range requirement.Entries() {
			if !d.isHeaderScheme(scheme.Key, names.KeyHeader) {
				return nil, fmt.Sprintf(
					"the security scheme %s makes the reply depend on the caller",
					yamlfile.Quote(scheme.Key),
				)
			}
		}
	}
	// Stock CORS and compression middleware read these, and no document says so.
	key = []string{"header.Accept-Encoding", "header.Origin"}
	for _, name := range routing.PathVariables(op.Route.Path) {
		key = append(key, "path."+name)
	}
	for _, list := range []*yamlfile.Node{op.item.Get("parameters"), op.node.Get("parameters")} {
		if list != nil && list.Kind != yamlfile.List && list.Kind != yamlfile.Null {
			return nil, fmt.Sprintf("its parameters (%s:%d) are not a list", d.File.Path, list.Line)
		}
		for _, parameter := range list.Elements() {
			parts, refusal := d.parameterKey(d.resolve(parameter))
			if refusal != "" {
				return nil, fmt.Sprintf(
					"its parameter %s (%s:%d) %s",
					yamlfile.Quote(d.resolve(parameter).Get("name").String()),
					d.File.Path,
					parameter.Line,
					refusal,
				)
			}
			key = append(key, parts...)
		}
	}
	for _, response := range op.node.Get("responses").Entries() {
		reply := d.resolve(response.Value)
		if slices.ContainsFunc(
			reply.Get("headers").Entries(),
			func(h yamlfile.Pair) bool { return strings.EqualFold(h.Key, "set-cookie") },
		) {
			return nil, "its reply sets a cookie, which would reach other callers"
		}
		if len(reply.Get("content").Entries()) > 1 {
			key = append(key, "header.Accept")
		}
	}
	slices.Sort(key)
	return slices.Compact(key), ""
}

func (d *Document) parameterKey(parameter *yamlfile.Node) (key []string, refusal string) {
	name, place := parameter.Get("name").String(), parameter.Get("in").String()
	switch {
	case place == "path":
		return nil, ""
	case place == "cookie" || (place == "header" && slices.Contains(callerHeaders, strings.ToLower(name))):
		return nil, "makes the reply depend on the caller"
	case !parameterName.MatchString(name):
		return nil, "has a name that API Gateway cannot put in a cache key"
	case place == "header":
		return []string{"header." + http.CanonicalHeaderKey(name)}, ""
	case place != "query":
		return nil, "is not in the path, the query or a header"
	}
	style, explode := parameter.Get("style").String(), strings.ToLower(parameter.Get("explode").String())
	exploded := explode == "true" || (explode == "" && (style == "" || style == "form"))
	if style == "deepObject" || (exploded && d.isCollection(parameter.Get("schema"), map[*yamlfile.Node]bool{})) {
		return nil, "is spread over several query values, and a cache key holds one; `explode: false` makes it one"
	}
	return []string{"querystring." + name}, ""
}

// isCollection reports whether a schema admits an array or an object.
func (d *Document) isCollection(schema *yamlfile.Node, seen map[*yamlfile.Node]bool) bool {
	if schema = d.resolve(schema); schema == nil || seen[schema] {
		return false
	}
	seen[schema] = true
	isCollectionType := func(t *yamlfile.Node) bool { return t.String() == "array" || t.String() == "object" }
	alternatives := slices.Concat(
		schema.Get("allOf").Elements(),
		schema.Get("anyOf").Elements(),
		schema.Get("oneOf").Elements(),
	)
	return isCollectionType(schema.Get("type")) ||
		slices.ContainsFunc(schema.Get("type").Elements(), isCollectionType) ||
		schema.Get("items") != nil ||
		schema.Get("properties") != nil ||
		slices.ContainsFunc(alternatives, func(s *yamlfile.Node) bool { return d.isCollection(s, seen) })
}
