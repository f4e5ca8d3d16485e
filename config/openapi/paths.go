package openapi

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"prices-api/config/routing"
	"prices-api/internal/yamlfile"
)

const (
	// maxPathLength lets the firewall name any route in one match statement.
	maxPathLength = 160
)

var (
	literalSegment  = regexp.MustCompile(`^[a-zA-Z0-9._:-]+$`)
	variableSegment = regexp.MustCompile(`^\{([a-zA-Z0-9._-]+)\+?\}$`)
	// The CDK uses these as ids beside a path's children.
	takenSegments = strings.Fields(". .. Default Resource GET HEAD POST PUT PATCH DELETE OPTIONS")
)

// checkPaths refuses what API Gateway or CloudFormation would only refuse halfway through a deploy.
func (d *Document) checkPaths() {
	tree := pathTree{variables: map[string]string{}, paths: map[string]bool{}, methods: map[string]bool{}}
	for _, op := range slices.Concat(d.Operations[len(d.Operations)-len(routing.Own):], d.Operations[:len(d.Operations)-len(routing.Own)]) {
		if op.Route.Optional {
			continue
		}
		fault, fix := pathFault(op)
		if fault == "" {
			fault, fix = tree.add(op.Route)
		}
		if fault != "" {
			d.File.Errorf(op.line, "%s %s", yamlfile.Quote(op.Route.Name()), fault).Fix = fix
		}
	}
	if len(d.File.Problems) == 0 {
		d.checkGreedyRoutes()
	}
}

func pathFault(op Operation) (fault, fix string) {
	segments, variables := routing.Segments(op.Route.Path), routing.PathVariables(op.Route.Path)
	switch {
	case !strings.HasPrefix(op.Route.Path, "/"):
		return "does not start with a slash", "add one"
	case len(op.Route.Path) > maxPathLength:
		return "has too long a path", "keep it to 160 characters"
	case slices.Contains(segments, ""):
		return "has a trailing or doubled slash, which API Gateway cannot tell apart", "write it as " + yamlfile.Quote(
			path.Clean(op.Route.Path),
		)
	case op.Route.Backend == routing.ToHandler && len(segments) > 0 && "/"+segments[0] == routing.PortalPath:
		return "is under " + routing.PortalPath + ", where the key portal lives", "move it to another path"
	case len(slices.Compact(slices.Sorted(slices.Values(variables)))) != len(variables):
		return "uses one variable name twice", "give each variable its own name"
	}
	for i, segment := range segments {
		switch {
		case !literalSegment.MatchString(segment) && !variableSegment.MatchString(segment):
			return "has the segment " + yamlfile.Quote(segment) + ", which API Gateway does not accept",
				"make it a whole {variable}, or use only letters, digits and . _ : -"
		case slices.Contains(takenSegments, segment):
			return "has the reserved segment " + segment, "rename it, for instance to lower case"
		case routing.IsGreedy(segment) && i < len(segments)-1:
			return "continues after the greedy " + segment, "a {variable+} must come last"
		}
	}
	return "", ""
}

// A pathTree counts the resources that routes need.
type pathTree struct {
	variables      map[string]string // each path's one variable child
	paths, methods map[string]bool
}

func (t pathTree) add(route routing.Route) (fault, fix string) {
	parent := ""
	for _, segment := range routing.Segments(route.Path) {
		if routing.IsVariable(segment) {
			if other := t.variables[parent]; other != "" && other != segment {
				return "has " + segment + " where another route has " + other + ", and API Gateway allows one variable in each place",
					"call it " + other + " in both"
			}
			t.variables[parent] = segment
		}
		parent += "/" + segment
		t.paths[parent] = true
	}
	for _, method := range routing.WithPreflights([]routing.Route{route}) {
		t.methods[method.Name()] = true
	}
	return "", ""
}

// checkGreedyRoutes closes a way round a credential: a misspelt path misses the guarded route,
// falls to the greedy one, and a handler that tidies paths then serves the guarded reply.
func (d *Document) checkGreedyRoutes() {
	for _, greedy := range d.Operations {
		if !routing.IsGreedy(greedy.Route.Path) {
			continue
		}
		for _, guarded := range d.Operations {
			if !guarded.Route.Optional && guarded.Route.Access > greedy.Route.Access &&
				greedy.Route.Covers(guarded.Route) {
				d.File.Errorf(greedy.line, "%s is %s, but also matches other spellings of the %s route %s", greedy.Route.Name(), greedy.Route.Access, guarded.Route.Access, guarded.Route.Name()).
					Fixf("move the greedy route under a prefix of its own")
				break
			}
		}
	}
}
