package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"prices-api/config/limits"
	"prices-api/config/routing"
)

const (
	refusalSchema      = componentPrefix + "schemas/GatewayRefusal"
	refusalDescription = "Refused before it reached the API; `code` says why."
)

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
		response["description"] = refusalDescription
		content := child(child(response, "content"), "application/json")
		content["schema"] = object{"$ref": refusalSchema}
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

// addRefusals adds the gateway's replies to an operation's, beside whatever the handler says with the same status.
func (d *Document) addRefusals(responses object, served Served, components object) {
	statuses := []string{"429", "5XX"}
	if served.Route.Access == routing.Keyed {
		statuses = append(statuses, "403")
	}
	declared := served.Source.node.Get("responses")
	for _, status := range statuses {
		theirs := d.resolve(cmp.Or(declared.Get(status), declared.Get(status[:1]+"XX"), declared.Get("default")))
		if len(theirs.Entries()) == 0 {
			responses[status] = object{"$ref": componentPrefix + "responses/Gateway" + status}
			continue
		}
		both := theirs.Plain().(object)
		both["description"] = strings.TrimSpace(theirs.Get("description").String() + "\n\nOr: " + refusalDescription)
		content := child(child(both, "content"), "application/json")
		if own := content["schema"]; own != nil {
			content["schema"] = object{"anyOf": []any{own, object{"$ref": refusalSchema}}}
		} else if theirs.Get("content", "application/json") == nil {
			content["schema"] = object{"$ref": refusalSchema}
		}
		if ours, ok := child(child(components, "responses"), "Gateway"+status)["headers"].(object); ok {
			headers := maps.Clone(ours)
			maps.Copy(headers, child(both, "headers"))
			both["headers"] = headers
		}
		responses[status] = both
	}
}
