package openapi

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"prices-api/internal/yamlfile"
)

// ExampleTarget fills in an operation's required parameters from their examples, if each has one.
func (d *Document) ExampleTarget(op Operation) (target string, ok bool) {
	target, query := op.Route.Path, url.Values{}
	for _, parameter := range slices.Concat(op.node.Get("parameters").Elements(), op.item.Get("parameters").Elements()) {
		parameter = d.resolve(parameter)
		name, place, value := parameter.Get("name").String(), parameter.Get("in").String(), d.exampleValue(parameter)
		switch {
		case place != "path" && !strings.EqualFold(parameter.Get("required").String(), "true"):
		case value == "" || place == "header" || place == "cookie":
			return "", false
		case place == "path":
			target = strings.NewReplacer("{"+name+"}", url.PathEscape(value), "{"+name+"+}", url.PathEscape(value)).
				Replace(target)
		case !query.Has(name):
			query.Set(name, value)
		}
	}
	return strings.TrimSuffix(target+"?"+query.Encode(), "?"), !strings.Contains(target, "{")
}

func (d *Document) exampleValue(parameter *yamlfile.Node) string {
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
