package config

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"prices-api/internal/yamlfile"
)

const (
	// maxPaths is API Gateway's limit on resources, less the root.
	maxPaths = 299
	// MaxRouteResources is what the paths and methods may take of a CloudFormation stack's 500 resources.
	MaxRouteResources = 440
	// maxPathLength lets the firewall name any route in one match statement.
	maxPathLength = 160
)

var (
	literalSegment  = regexp.MustCompile(`^[a-zA-Z0-9._:-]+$`)
	variableSegment = regexp.MustCompile(`^\{([a-zA-Z0-9._-]+)\+?\}$`)
	// The CDK uses these as ids beside a path's children.
	takenSegments = strings.Fields(". .. Default Resource GET HEAD POST PUT PATCH DELETE OPTIONS")
)

// Segments splits a path; the root has none.
func Segments(route string) []string {
	if route == "/" {
		return nil
	}
	return strings.Split(strings.TrimPrefix(route, "/"), "/")
}

// IsVariable reports whether a segment is a {variable}.
func IsVariable(segment string) bool { return strings.HasPrefix(segment, "{") }

// IsGreedy reports whether a segment or path ends in a {variable+}, which matches slashes too.
func IsGreedy(segment string) bool { return strings.HasSuffix(segment, "+}") }

// VariableName returns the name in a {variable} or {variable+}.
func VariableName(segment string) string { return strings.Trim(segment, "{+}") }

// PathVariables returns the names of a path's variables, in order.
func PathVariables(route string) (names []string) {
	for _, segment := range Segments(route) {
		if IsVariable(segment) {
			names = append(names, VariableName(segment))
		}
	}
	return names
}

// FillVariables makes a route's path into one that can be requested.
func FillVariables(route string) string {
	segments := Segments(route)
	for i, segment := range segments {
		if IsVariable(segment) {
			segments[i] = "1"
		}
	}
	return "/" + strings.Join(segments, "/")
}

// PathPattern returns a regular expression for the request paths that a route matches.
func PathPattern(route string) string {
	var pattern strings.Builder
	for _, segment := range Segments(route) {
		switch {
		case IsGreedy(segment):
			pattern.WriteString("/.+")
		case IsVariable(segment):
			pattern.WriteString("/[^/]+")
		default:
			pattern.WriteString("/" + regexp.QuoteMeta(segment))
		}
	}
	return pattern.String() + "/?"
}

// Covers reports whether requests meant for the other route also fit this one's verb and path.
func (r Route) Covers(other Route) bool {
	return r.Verb == other.Verb && regexp.MustCompile("^"+PathPattern(r.Path)+"$").MatchString(other.Path)
}

// checkPaths refuses what API Gateway or CloudFormation would only refuse halfway through a deploy.
func (d *document) checkPaths() {
	tree := pathTree{variables: map[string]string{}, paths: map[string]bool{}, methods: map[string]bool{}}
	for _, op := range slices.Concat(d.operations[len(d.operations)-len(ownRoutes):], d.operations[:len(d.operations)-len(ownRoutes)]) {
		fault, fix := pathFault(op)
		if fault == "" {
			fault, fix = tree.add(op.Route)
		}
		if fault != "" {
			d.Errorf(op.line, "%s %s", yamlfile.Quote(op.Name()), fault).Fix = fix
		}
		if len(tree.paths) > maxPaths || len(tree.paths)+len(tree.methods) > MaxRouteResources {
			d.Errorf(op.line, "%s does not fit: an API holds at most %d paths, and %d paths, methods and preflights together",
				yamlfile.Quote(op.Name()), maxPaths, MaxRouteResources).Fixf("remove routes, or serve a group of them with one /prefix/{proxy+}")
			return
		}
	}
	if len(d.Problems) == 0 {
		d.checkGreedyRoutes()
	}
}

func pathFault(op operation) (fault, fix string) {
	segments, names := Segments(op.Path), PathVariables(op.Path)
	switch {
	case !strings.HasPrefix(op.Path, "/"):
		return "does not start with a slash", "add one"
	case len(op.Path) > maxPathLength:
		return "has too long a path", "keep it to 160 characters"
	case slices.Contains(segments, ""):
		return "has a trailing or doubled slash, which API Gateway cannot tell apart", "write it as " + yamlfile.Quote(path.Clean(op.Path))
	case op.Backend == ToHandler && len(segments) > 0 && "/"+segments[0] == PortalPath:
		return "is under " + PortalPath + ", where the key portal lives", "move it to another path"
	case len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names):
		return "uses one variable name twice", "give each variable its own name"
	}
	for i, segment := range segments {
		switch {
		case !literalSegment.MatchString(segment) && !variableSegment.MatchString(segment):
			return "has the segment " + yamlfile.Quote(segment) + ", which API Gateway does not accept",
				"make it a whole {variable}, or use only letters, digits and . _ : -"
		case slices.Contains(takenSegments, segment):
			return "has the reserved segment " + segment, "rename it, for instance to lower case"
		case IsGreedy(segment) && i < len(segments)-1:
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

func (t pathTree) add(route Route) (fault, fix string) {
	parent := ""
	for _, segment := range Segments(route.Path) {
		if IsVariable(segment) {
			if other := t.variables[parent]; other != "" && other != segment {
				return "has " + segment + " where another route has " + other + ", and API Gateway allows one variable in each place",
					"call it " + other + " in both"
			}
			t.variables[parent] = segment
		}
		parent += "/" + segment
		t.paths[parent] = true
	}
	for _, method := range withPreflights([]Route{route}) {
		t.methods[method.Name()] = true
	}
	return "", ""
}

// checkGreedyRoutes closes a way round a credential: a misspelt path misses the guarded route,
// falls to the greedy one, and a handler that tidies paths then serves the guarded reply.
func (d *document) checkGreedyRoutes() {
	for _, greedy := range d.operations {
		if !IsGreedy(greedy.Path) {
			continue
		}
		for _, guarded := range d.operations {
			if guarded.Access > greedy.Access && greedy.Covers(guarded.Route) {
				d.Errorf(greedy.line, "%s is %s, but also matches other spellings of the %s route %s", greedy.Name(), greedy.Access, guarded.Access, guarded.Name()).
					Fixf("move the greedy route under a prefix of its own")
				break
			}
		}
	}
}
