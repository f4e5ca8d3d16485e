package openapi

import (
	"net/http"
	"slices"
	"strings"

	"prices-api/config/names"
	"prices-api/config/routing"
	"prices-api/internal/yamlfile"
)

// tokenScheme is the security scheme that makes an operation internal.
const tokenScheme = "internalToken"

// security returns the requirements that apply to an operation: its own, or else the document's.
func (d *Document) security(op Operation) *yamlfile.Node {
	if own := op.node.Get("security"); own != nil {
		return own
	}
	return d.File.Root.Get("security")
}

// access errs towards a key: only an operation's own `security: []` makes it public.
func (d *Document) access(op Operation) routing.Access {
	security, access := d.security(op), routing.Keyed
	if own := op.node.Get("security"); own != nil && own.Kind == yamlfile.List && len(own.Items) == 0 {
		return routing.Public
	}
	if security != nil && (security.Kind != yamlfile.List || slices.ContainsFunc(security.Items, isNotMap)) {
		d.File.Errorf(security.Line, "the security of %s is not a list of schemes", yamlfile.Quote(op.Route.Name())).
			Fixf("write `security: []` for a public route, or `security: [{%s: []}]` for an internal one", tokenScheme)
	}
	for _, requirement := range security.Elements() {
		for _, scheme := range requirement.Entries() {
			if d.isTokenScheme(scheme.Key) {
				access = routing.Internal
			} else if d.scheme(scheme.Key) == nil {
				// A misspelt internalToken would otherwise open the route to every free key.
				d.File.Errorf(scheme.Line, "%s uses the security scheme %s, which is not defined", yamlfile.Quote(op.Route.Name()), yamlfile.Quote(scheme.Key)).
					Fixf("define it under components.securitySchemes, or use %s for an internal route", tokenScheme)
			}
		}
	}
	if access == routing.Internal && (len(security.Items) > 1 || len(security.Items[0].Pairs) > 1) {
		d.File.Errorf(security.Line, "%s mixes %s with other security", yamlfile.Quote(op.Route.Name()), tokenScheme).
			Fixf("a route is internal or keyed, not both: keep one scheme")
	} else if op.Route.Verb == http.MethodOptions && access == routing.Keyed {
		d.File.Errorf(op.line, "%s needs a key, which a browser's preflight cannot send", yamlfile.Quote(op.Route.Name())).
			Fixf("remove it and the gateway answers preflights, or add `security: []`")
	}
	return access
}

func isNotMap(node *yamlfile.Node) bool { return node.Kind != yamlfile.Map }

func (d *Document) scheme(name string) *yamlfile.Node {
	return d.resolve(d.File.Root.Get("components", "securitySchemes", name))
}

func (d *Document) isTokenScheme(name string) bool {
	return name == tokenScheme || d.isHeaderScheme(name, names.TokenHeader)
}

func (d *Document) isHeaderScheme(name, header string) bool {
	scheme := d.scheme(name)
	return scheme.Get("in").String() == "header" && strings.EqualFold(scheme.Get("name").String(), header)
}
