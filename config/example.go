package config

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"prices-api/internal/yamlfile"
)

// An Example is a GET that should succeed, made from the examples in the OpenAPI document.
type Example struct {
	Route    string `json:"route"`  // such as "GET /v1/assets/{asset_identifier}"
	Target   string `json:"target"` // such as "/v1/assets/BTC"
	CacheTTL int    `json:"-"`
}

// Example picks an open route of the handler, preferring one that is cached least and needs no parameters.
func (e *Env) Example(access Access) (Example, bool) {
	var best Example
	bestCost := 0
	for _, route := range e.RoutesWith(access) {
		if route.Verb != http.MethodGet || route.Backend != ToHandler || route.Throttle.Rate == 0 {
			continue
		}
		op := e.api.operations[slices.IndexFunc(e.api.operations, func(op operation) bool { return op.Name() == route.Name() })]
		target, ok := e.api.exampleTarget(op)
		cost := 2 * route.CacheTTL
		if target != route.Path {
			cost++
		}
		const longest = 500 // it goes in the portal's environment, which Lambda limits
		if ok && len(target) <= longest && (best.Route == "" || cost < bestCost) {
			best, bestCost = Example{route.Name(), target, route.CacheTTL}, cost
		}
	}
	return best, best.Route != ""
}

func (d *document) exampleTarget(op operation) (target string, ok bool) {
	target, query := op.Path, url.Values{}
	for _, parameter := range slices.Concat(op.node.Get("parameters").Elements(), op.item.Get("parameters").Elements()) {
		parameter = d.resolve(parameter)
		name, place, value := parameter.Get("name").String(), parameter.Get("in").String(), d.exampleValue(parameter)
		switch {
		case place != "path" && !strings.EqualFold(parameter.Get("required").String(), "true"):
		case value == "" || place == "header" || place == "cookie":
			return "", false
		case place == "path":
			target = strings.NewReplacer("{"+name+"}", url.PathEscape(value), "{"+name+"+}", url.PathEscape(value)).Replace(target)
		case !query.Has(name):
			query.Set(name, value)
		}
	}
	return strings.TrimSuffix(target+"?"+query.Encode(), "?"), !strings.Contains(target, "{")
}

func (d *document) exampleValue(parameter *yamlfile.Node) string {
	schema := d.resolve(parameter.Get("schema"))
	value := cmp.Or(parameter.Get("example").String(), schema.Get("example").String(), schema.Get("default").String())
	for _, example := range parameter.Get("examples").Entries() {
		value = cmp.Or(value, d.resolve(example.Value).Get("value").String())
	}
	for _, example := range slices.Concat(schema.Get("examples").Elements(), schema.Get("enum").Elements()) {
		value = cmp.Or(value, example.Text)
	}
	return value
}
