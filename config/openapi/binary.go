package openapi

import (
	"regexp"
	"slices"
	"strings"

	"prices-api/internal/yamlfile"
)

var textualMediaType = regexp.MustCompile(
	`^text/|^application/(.*[+.-])?(json|jsonl|ndjson|json-seq|xml|yaml|javascript|graphql|jwt|urlencoded)$`,
)

// CarriesBytes reports whether any request or reply of an operation is more than text.
func (d *Document) CarriesBytes(op Operation) bool {
	bodies := []*yamlfile.Node{op.node.Get("requestBody")}
	for _, response := range op.node.Get("responses").Entries() {
		bodies = append(bodies, response.Value)
	}
	return slices.ContainsFunc(bodies, func(body *yamlfile.Node) bool {
		return slices.ContainsFunc(d.resolve(body).Get("content").Entries(), d.isBinary)
	})
}

func (d *Document) isBinary(content yamlfile.Pair) bool {
	mediaType, _, _ := strings.Cut(strings.ToLower(content.Key), ";")
	mediaType = strings.TrimSpace(mediaType)
	schema := d.resolve(content.Value.Get("schema"))
	format := schema.Get("format").String()
	switch {
	case format == "binary":
		return true
	case mediaType == "*/*" || mediaType == "application/*":
		// Spring says */* of every reply that names no type, and "byte" of a byte[], which it sends raw.
		return format == "byte" || schema.Get("contentMediaType") != nil
	}
	return !textualMediaType.MatchString(mediaType)
}
