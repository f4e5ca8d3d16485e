package openapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/config/routing"
	"prices-api/internal/yamlfile"
)

// An object is part of the user's document, whose fields we cannot know in advance.
type object = map[string]any

// child returns the object under key, adding it if there is none.
func child(parent object, key string) object {
	if _, ok := parent[key].(object); !ok {
		parent[key] = object{}
	}
	return parent[key].(object)
}

// Gateway is what an environment adds to the document.
type Gateway struct {
	URL      names.URL
	Limits   limits.Published
	Refusals []limits.Refusal
	Serves   func(ownPath string) bool
}

// Publish returns the user's OpenAPI document as callers should see it: with the key scheme,
// the refusals and the limits, and without internal routes.
func (d *Document) Publish(gateway Gateway) ([]byte, error) {
	doc := d.File.Root.Plain().(object)
	internal := d.internalParts()
	delete(doc, "security")
	doc["openapi"] = d.File.Root.Get("openapi").String()
	doc["servers"] = []object{{"url": gateway.URL.String()}}
	doc["x-limits"] = gateway.Limits

	info := child(doc, "info")
	info["version"] = d.File.Root.Get("info", "version").String() // YAML would turn 1.0 into a number
	info["description"] = strings.TrimSpace(
		d.File.Root.Get("info", "description").String() + "\n\n" + gateway.limitsText(),
	)

	components := child(doc, "components")
	schemes := child(components, "securitySchemes")
	maps.DeleteFunc(schemes, func(name string, _ any) bool { return d.isTokenScheme(name) })
	schemes[d.keyScheme()] = object{
		"type":        "apiKey",
		"in":          "header",
		"name":        names.KeyHeader,
		"description": "Get one at " + routing.PortalPath + ".",
	}
	gateway.describeRefusals(components)

	doc["paths"] = d.publishedPaths(gateway)
	dropInternalParts(doc, internal)
	return json.Marshal(doc)
}

func (d *Document) publishedPaths(gateway Gateway) object {
	paths := object{}
	for _, op := range d.Operations {
		if !op.Route.IsPublished() || (op.Route.Optional && !gateway.Serves(op.Route.Path)) {
			continue
		}
		item := child(paths, op.Route.Path)
		for _, field := range otherItemFields {
			if value := op.item.Get(field); value != nil && field != "servers" {
				item[field] = value.Plain()
			}
		}
		item[strings.ToLower(op.Route.Verb)] = d.publishedOperation(op)
	}
	return paths
}

func (d *Document) publishedOperation(op Operation) object {
	published := ownOperation(op.Route)
	if op.node != nil {
		published = op.node.Plain().(object)
	}
	// Both describe a deployment that is not this one.
	maps.DeleteFunc(
		published,
		func(key string, _ any) bool { return key == "servers" || strings.HasPrefix(key, "x-amazon-") },
	)

	responses := child(published, "responses")
	refer := func(status string) { responses[status] = object{"$ref": "#/components/responses/Gateway" + status} }
	refer("429")
	if responses["5XX"] == nil {
		refer("5XX")
	}
	published["security"] = []object{}
	if op.Route.Access == routing.Keyed {
		published["security"] = d.withKey(op)
		if responses["403"] == nil {
			refer("403")
		}
	}
	return published
}

// withKey adds the key to each way of calling an operation, since the gateway demands it of all.
func (d *Document) withKey(op Operation) []object {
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
func (d *Document) keyScheme() string {
	schemes := d.File.Root.Get("components", "securitySchemes").Entries()
	if i := slices.IndexFunc(
		schemes,
		func(s yamlfile.Pair) bool { return d.isHeaderScheme(s.Key, names.KeyHeader) },
	); i >= 0 {
		return schemes[i].Key
	}
	return "GatewayApiKey"
}

func (g Gateway) limitsText() string {
	var text strings.Builder
	fmt.Fprintf(&text, "## Limits\n\nA self-service key may send %s.", g.Limits.SelfServicePlan)
	if g.Limits.AddressPerMinute > 0 {
		fmt.Fprintf(&text, " One address may send %s a minute.", limits.Figure(g.Limits.AddressPerMinute))
	}
	text.WriteString(" Each route also has a limit that all callers share; `x-limits` lists them.\n\n## Refusals\n\n")
	for _, refusal := range g.Refusals {
		fmt.Fprintf(&text, "- `%s` (%s): %s\n", refusal.Code, statusLabel(refusal), refusal.Message)
	}
	return text.String()
}

func statusLabel(r limits.Refusal) string {
	if r.Status == 0 {
		return strings.TrimPrefix(r.GatewayTypes[0], "DEFAULT_")
	}
	return fmt.Sprint(r.Status)
}

func (g Gateway) describeRefusals(components object) {
	var codes []string
	for _, refusal := range g.Refusals {
		codes = append(codes, refusal.Code)
		response := child(child(components, "responses"), "Gateway"+statusLabel(refusal))
		response["description"] = "Refused before it reached the API; `code` says why."
		content := child(child(response, "content"), "application/json")
		content["schema"] = object{"$ref": "#/components/schemas/GatewayRefusal"}
		child(content, "examples")[refusal.Code] = object{"value": refusal}
		if refusal.RetryAfter > 0 {
			child(response, "headers")["Retry-After"] = object{
				"description": "Seconds to wait. Absent when the quota is spent.",
				"schema":      object{"type": "integer"},
			}
		}
	}
	child(components, "schemas")["GatewayRefusal"] = object{
		"type": "object", "required": []string{"code", "message"},
		"properties": object{"code": object{"type": "string", "enum": codes}, "message": object{"type": "string"}},
	}
}
