package openapi

import (
	"maps"
	"slices"
	"strings"

	"prices-api/config/routing"
)

// internalParts returns the path items, cut down to their internal operations.
func (d *Document) internalParts() (parts []any) {
	for _, op := range d.Operations {
		if op.Route.Access == routing.Internal {
			parts = append(parts, op.node.Plain())
			if shared := op.item.Get("parameters"); shared != nil {
				parts = append(parts, shared.Plain())
			}
		}
	}
	return parts
}

// dropInternalParts removes the components and tags that only internal operations use.
func dropInternalParts(doc object, internal []any) {
	components := child(doc, "components")
	delete(components, "pathItems") // already written out under paths

	hidden := usage{components, map[string]bool{}}
	hidden.visit(internal)

	// Whatever stays may itself need a part that an internal operation uses too.
	kept := usage{components, map[string]bool{}}
	kept.visit([]any{doc["paths"], doc["webhooks"]})
	eachComponent(components, func(ref string, group object, name string) {
		if !hidden.used[ref] {
			kept.visit(group[name])
		}
	})

	unwanted := func(part string) bool { return hidden.used[part] && !kept.used[part] }
	eachComponent(components, func(ref string, group object, name string) {
		if unwanted(ref) {
			delete(group, name)
		}
	})
	if tags, ok := doc["tags"].([]any); ok {
		doc["tags"] = slices.DeleteFunc(tags, func(tag any) bool {
			fields, _ := tag.(object)
			name, _ := fields["name"].(string)
			return unwanted(name)
		})
	}
}

const componentPrefix = "#/components/"

func eachComponent(components object, do func(ref string, group object, name string)) {
	for kind, members := range components {
		group, _ := members.(object)
		for name := range group {
			do(componentPrefix+kind+"/"+name, group, name)
		}
	}
}

// A usage collects the strings in part of a document, following those that name a component.
// That covers $ref, discriminator mappings and tags alike.
type usage struct {
	components object
	used       map[string]bool
}

func (u usage) visit(part any) {
	switch part := part.(type) {
	case object:
		u.visit(slices.Collect(maps.Values(part)))
	case []any:
		for _, item := range part {
			u.visit(item)
		}
	case string:
		steps := strings.Split(strings.TrimPrefix(part, componentPrefix), "/")
		if !strings.HasPrefix(part, componentPrefix) || len(steps) < 2 {
			u.used[part] = true
		} else if ref := componentPrefix + steps[0] + "/" + steps[1]; !u.used[ref] {
			u.used[ref] = true
			group, _ := u.components[steps[0]].(object)
			u.visit(group[steps[1]])
		}
	}
}
