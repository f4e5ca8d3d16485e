package config

import (
	"net/http"
	"slices"
	"strings"

	"prices-api/internal/yamlfile"
)

// tokenScheme is the security scheme that makes an operation internal.
const tokenScheme = "internalToken"

// security returns the requirements that apply to an operation: its own, or else the document's.
func (d *document) security(op operation) *yamlfile.Node {
	if own := op.node.Get("security"); own != nil {
		return own
	}
	return d.Root.Get("security")
}

// access errs towards a key: only an operation's own `security: []` makes it public.
func (d *document) access(op operation) Access {
	security, access := d.security(op), Keyed
	if own := op.node.Get("security"); own != nil && own.Kind == yamlfile.List && len(own.Items) == 0 {
		return Public
	}
	if security != nil && (security.Kind != yamlfile.List || slices.ContainsFunc(security.Items, isNotMap)) {
		d.Errorf(security.Line, "the security of %s is not a list of schemes", yamlfile.Quote(op.Name())).
			Fixf("write `security: []` for a public route, or `security: [{%s: []}]` for an internal one", tokenScheme)
	}
	for _, requirement := range security.Elements() {
		for _, scheme := range requirement.Entries() {
			if d.isTokenScheme(scheme.Key) {
				access = Internal
			} else if d.scheme(scheme.Key) == nil {
				// A misspelt internalToken would otherwise open the route to every free key.
				d.Errorf(scheme.Line, "%s uses the security scheme %s, which is not defined", yamlfile.Quote(op.Name()), yamlfile.Quote(scheme.Key)).
					Fixf("define it under components.securitySchemes, or use %s for an internal route", tokenScheme)
			}
		}
	}
	if access == Internal && (len(security.Items) > 1 || len(security.Items[0].Pairs) > 1) {
		d.Errorf(security.Line, "%s mixes %s with other security", yamlfile.Quote(op.Name()), tokenScheme).
			Fixf("a route is internal or keyed, not both: keep one scheme")
	} else if op.Verb == http.MethodOptions && access == Keyed {
		d.Errorf(op.line, "%s needs a key, which a browser's preflight cannot send", yamlfile.Quote(op.Name())).
			Fixf("remove it and the gateway answers preflights, or add `security: []`")
	}
	return access
}

func isNotMap(node *yamlfile.Node) bool { return node.Kind != yamlfile.Map }

func (d *document) scheme(name string) *yamlfile.Node {
	return d.resolve(d.Root.Get("components", "securitySchemes", name))
}

func (d *document) isTokenScheme(name string) bool {
	return name == tokenScheme || d.isHeaderScheme(name, TokenHeader)
}

func (d *document) isHeaderScheme(name, header string) bool {
	scheme := d.scheme(name)
	return scheme.Get("in").String() == "header" && strings.EqualFold(scheme.Get("name").String(), header)
}
