package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"prices-api/internal/yamlfile"
)

func (r Route) isPublished() bool {
	return r.Access != Internal && r.Backend != ToPortal && r.Backend != ToPreflight
}

// An object is part of the user's document, whose fields we cannot know in advance.
type object = map[string]any

// child returns the object under key, adding it if there is none.
func child(parent object, key string) object {
	if _, ok := parent[key].(object); !ok {
		parent[key] = object{}
	}
	return parent[key].(object)
}

// PublishedDocument is the user's OpenAPI document as callers should see it: with the key scheme,
// the refusals and the limits, and without internal routes.
func (e *Env) PublishedDocument() ([]byte, error) {
	doc := e.api.Root.Plain().(object)
	internal := e.api.internalParts()
	delete(doc, "security")
	doc["openapi"] = e.api.Root.Get("openapi").String()
	doc["servers"] = []object{{"url": "/" + e.Name}}
	doc["x-limits"] = e.Limits()

	info := child(doc, "info")
	info["version"] = e.api.Root.Get("info", "version").String() // YAML would turn 1.0 into a number
	info["description"] = strings.TrimSpace(e.api.Root.Get("info", "description").String() + "\n\n" + e.limitsText())

	components := child(doc, "components")
	schemes := child(components, "securitySchemes")
	maps.DeleteFunc(schemes, func(name string, _ any) bool { return e.api.isTokenScheme(name) })
	schemes[e.api.keyScheme()] = object{"type": "apiKey", "in": "header", "name": KeyHeader, "description": "Get one at " + PortalPath + "."}
	e.describeRefusals(components)

	doc["paths"] = e.publishedPaths()
	dropInternalParts(doc, internal)
	return json.Marshal(doc)
}

func (e *Env) publishedPaths() object {
	paths := object{}
	for _, op := range e.api.operations {
		if !op.isPublished() {
			continue
		}
		item := child(paths, op.Path)
		for _, field := range otherItemFields {
			if value := op.item.Get(field); value != nil && field != "servers" {
				item[field] = value.Plain()
			}
		}
		item[strings.ToLower(op.Verb)] = e.publishedOperation(op)
	}
	return paths
}

var ownSummaries = map[Backend]string{ToHealth: "Whether the gateway is up", ToDocs: "This document"}

func (e *Env) publishedOperation(op operation) object {
	published := object{"summary": ownSummaries[op.Backend], "responses": object{"200": object{"description": "OK"}}}
	if op.node != nil {
		published = op.node.Plain().(object)
	}
	// Both describe a deployment that is not this one.
	maps.DeleteFunc(published, func(key string, _ any) bool { return key == "servers" || strings.HasPrefix(key, "x-amazon-") })

	responses := child(published, "responses")
	refer := func(status string) { responses[status] = object{"$ref": "#/components/responses/Gateway" + status} }
	refer("429")
	if responses["5XX"] == nil {
		refer("5XX")
	}
	published["security"] = []object{}
	if op.Access == Keyed {
		published["security"] = e.api.withKey(op)
		if responses["403"] == nil {
			refer("403")
		}
	}
	return published
}

// withKey adds the key to each way of calling an operation, since the gateway demands it of all.
func (d *document) withKey(op operation) []object {
	requirements := []object{}
	for _, requirement := range d.security(op).Elements() {
		requirements = append(requirements, requirement.Plain().(object))
	}
	if len(requirements) == 0 {
		requirements = append(requirements, object{})
	}
	for _, requirement := range requirements {
		requirement[d.keyScheme()] = []string{}
	}
	return requirements
}

// keyScheme is the document's own name for the key, if it has one.
func (d *document) keyScheme() string {
	schemes := d.Root.Get("components", "securitySchemes").Entries()
	if i := slices.IndexFunc(schemes, func(s yamlfile.Pair) bool { return d.isHeaderScheme(s.Key, KeyHeader) }); i >= 0 {
		return schemes[i].Key
	}
	return "GatewayApiKey"
}

func (e *Env) limitsText() string {
	var text strings.Builder
	fmt.Fprintf(&text, "## Limits\n\nA self-service key may send %s.", e.PlanLimits())
	if e.AddressLimitEnabled {
		fmt.Fprintf(&text, " One address may send %s a minute.", Figure(e.AddressLimit))
	}
	text.WriteString(" Each route also has a limit that all callers share; `x-limits` lists them.\n\n## Refusals\n\n")
	for _, refusal := range e.Refusals() {
		fmt.Fprintf(&text, "- `%s` (%s): %s\n", refusal.Code, refusal.statusLabel(), refusal.Message)
	}
	return text.String()
}

func (r Refusal) statusLabel() string {
	if r.Status == 0 {
		return strings.TrimPrefix(r.GatewayTypes[0], "DEFAULT_")
	}
	return fmt.Sprint(r.Status)
}

func (e *Env) describeRefusals(components object) {
	var codes []string
	for _, refusal := range e.Refusals() {
		codes = append(codes, refusal.Code)
		response := child(child(components, "responses"), "Gateway"+refusal.statusLabel())
		response["description"] = "Refused before it reached the API; `code` says why."
		content := child(child(response, "content"), "application/json")
		content["schema"] = object{"$ref": "#/components/schemas/GatewayRefusal"}
		child(content, "examples")[refusal.Code] = object{"value": refusal}
		if refusal.RetryAfter > 0 {
			child(response, "headers")["Retry-After"] = object{"description": "Seconds to wait. Absent when the quota is spent.", "schema": object{"type": "integer"}}
		}
	}
	child(components, "schemas")["GatewayRefusal"] = object{
		"type": "object", "required": []string{"code", "message"},
		"properties": object{"code": object{"type": "string", "enum": codes}, "message": object{"type": "string"}},
	}
}
