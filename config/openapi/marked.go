package openapi

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// isMarkedInternal reads the mark as isTrue does an operation's.
func isMarkedInternal(part any) bool {
	fields, _ := part.(object)
	return strings.EqualFold(fmt.Sprint(fields["x-internal"]), "true")
}

// dropMarked removes the parameters, replies, headers and properties that are marked x-internal, and returns them.
func (s scrubber) dropMarked(doc object) (dropped []any) {
	drops := func(part any, isInternal bool) bool {
		if isInternal {
			dropped = append(dropped, part)
		}
		return isInternal
	}
	eachObject(doc, func(part object) {
		if list, ok := part["parameters"].([]any); ok {
			part["parameters"] = slices.DeleteFunc(list, func(parameter any) bool {
				isNeeded := s.resolved(parameter)["required"] == true // no call would work without it
				return drops(parameter, s.isMarked(parameter) && !isNeeded)
			})
		}
		replies := childIfAny(part, "responses")
		for status, reply := range replies {
			if drops(reply, replyStatus.MatchString(status) && s.isMarked(reply)) {
				dropReply(replies, status)
			}
		}
		if _, isResponse := part["description"].(string); isResponse {
			maps.DeleteFunc(childIfAny(part, "headers"), func(_ string, header any) bool {
				return drops(header, s.isMarked(header))
			})
		}
		// A mark on the schema that a property refers to does not count: Stoplight puts it on shared models.
		for name, property := range childIfAny(part, "properties") {
			if drops(property, isMarkedInternal(property)) {
				dropProperty(part, name)
			}
		}
	})
	return dropped
}

func (s scrubber) isMarked(part any) bool {
	return isMarkedInternal(part) || isMarkedInternal(s.resolved(part))
}

var replyStatus = regexp.MustCompile(`^([1-5][0-9X]{2}|default)$`)

func dropReply(replies object, status string) {
	if delete(replies, status); len(replies) == 0 {
		replies["default"] = object{"description": "Not documented."} // an operation must have one
	}
}

func dropProperty(schema object, name string) {
	delete(childIfAny(schema, "properties"), name)
	delete(childIfAny(schema, "example"), name)
	required, _ := schema["required"].([]any)
	if required = slices.DeleteFunc(required, func(item any) bool { return item == name }); len(required) > 0 {
		schema["required"] = required
	} else {
		delete(schema, "required") // OpenAPI 3.0 allows no empty list
	}
}

// markedNames names the components and tags that are marked x-internal. They go unless something published uses them.
func markedNames(doc object) (marked []any) {
	eachComponent(childIfAny(doc, "components"), func(ref string, group object, name string) {
		if isMarkedInternal(group[name]) {
			marked = append(marked, ref)
		}
	})
	tags, _ := doc["tags"].([]any)
	for _, tag := range tags {
		if isMarkedInternal(tag) {
			marked = append(marked, tag.(object)["name"])
		}
	}
	return marked
}
