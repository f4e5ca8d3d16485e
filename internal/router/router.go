// Package router finds the method that API Gateway gives a request to.
// The sandbox serves with it, and the impact report sends requests through both sides of a change with it.
package router

import (
	"net/url"
	"slices"
	"strings"

	"prices-api/config/routing"
)

// AnyVerb takes the verbs that have no method of their own on a path.
const AnyVerb = "ANY"

// A Router holds a method of type M for each verb and path. Its zero value is empty.
type Router[M any] struct{ root node[M] }

// A node is a path resource.
type node[M any] struct {
	segment  string
	literals map[string]*node[M]
	variable *node[M]
	methods  map[string]M
}

// Add takes a path as API Gateway spells it, such as /v1/files/{path+}.
func (r *Router[M]) Add(verb, path string, method M) {
	n := &r.root
	for _, segment := range routing.Segments(path) {
		n = n.child(segment)
	}
	if n.methods == nil {
		n.methods = map[string]M{}
	}
	n.methods[verb] = method
}

func (n *node[M]) child(segment string) *node[M] {
	if routing.IsVariable(segment) {
		if n.variable == nil {
			n.variable = &node[M]{segment: segment}
		}
		return n.variable
	}
	if n.literals == nil {
		n.literals = map[string]*node[M]{}
	}
	if n.literals[segment] == nil {
		n.literals[segment] = &node[M]{segment: segment}
	}
	return n.literals[segment]
}

// Match returns a request's method and the values of its path variables, or M's zero value.
// It compares segments as they were sent, without the stage.
func (r *Router[M]) Match(verb, path string) (method M, variables map[string]string) {
	if isAmbiguous(path) {
		return method, nil
	}
	variables = map[string]string{}
	found := r.root.find(routing.Segments("/"+strings.Trim(path, "/")), variables)
	if found == nil {
		return method, nil
	}
	if own, ok := found.methods[verb]; ok {
		return own, variables
	}
	return found.methods[AnyVerb], variables
}

// isAmbiguous marks a path that a backend could tidy into another route's, which would dodge that route's credential.
func isAmbiguous(path string) bool {
	decoded, err := url.PathUnescape(path)
	parts := strings.FieldsFunc(decoded, func(r rune) bool { return r == '/' || r == '\\' || r == ';' })
	return err != nil || strings.Contains(path, "//") || slices.Contains(parts, "..") || slices.Contains(parts, ".")
}

// find prefers fixed text to a variable.
func (n *node[M]) find(segments []string, variables map[string]string) *node[M] {
	if len(segments) == 0 {
		if n.methods == nil {
			return nil
		}
		return n
	}
	if next := n.literals[segments[0]]; next != nil {
		if found := next.find(segments[1:], variables); found != nil {
			return found
		}
	}
	if n.variable == nil {
		return nil
	}
	taken := 1
	if routing.IsGreedy(n.variable.segment) {
		taken = len(segments)
	}
	found := n.variable.find(segments[taken:], variables)
	if found != nil {
		variables[routing.VariableName(n.variable.segment)] = strings.Join(segments[:taken], "/")
	}
	return found
}

// SettingPath spells a path as a stage's method settings do.
func SettingPath(path string) string {
	if path == "/" {
		return path
	}
	return "/" + strings.ReplaceAll(path, "/", "~1")
}
