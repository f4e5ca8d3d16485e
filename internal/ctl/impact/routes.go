package impact

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/config/routing"
	"prices-api/internal/assembly"
)

// byShape indexes methods by what callers send, which the names of path variables are no part of.
func byShape(door *assembly.FrontDoor) map[string]*assembly.Method {
	methods := map[string]*assembly.Method{}
	for _, m := range door.Methods {
		methods[shape(m)] = m
	}
	return methods
}

func shape(m *assembly.Method) string { return m.HTTPMethod + routing.PathPattern(m.Path) }

// keptRoutes yields each method that is on both sides, as it was and as it will be.
func (c *comparison) keptRoutes() iter.Seq2[*assembly.Method, *assembly.Method] {
	return func(yield func(old, now *assembly.Method) bool) {
		for _, old := range c.before.Methods {
			if now := c.afterByShape[shape(old)]; now != nil && !yield(old, now) {
				return
			}
		}
	}
}

// isPreflight marks methods that follow their route, and so are not worth a line of their own.
func isPreflight(m *assembly.Method) bool {
	return m.HTTPMethod == http.MethodOptions && m.Integration.Type == "MOCK"
}

func (c *comparison) checkRoutes() {
	for _, old := range c.before.Methods {
		stillCalledByBrowsers := func(m *assembly.Method) bool { return m.Path == old.Path && !m.IsAuthorized() }
		if c.afterByShape[shape(old)] == nil &&
			(!isPreflight(old) || slices.ContainsFunc(c.after.Methods, stillCalledByBrowsers)) {
			c.add(CutOff, "route-removed", old.Name(), "%s is removed.", old.Name())
		}
	}
	var added []string
	for _, now := range c.after.Methods {
		old := c.beforeByShape[shape(now)]
		if old == nil && !isPreflight(now) && len(c.before.Methods) > 0 {
			added = append(added, fmt.Sprintf("%s (%s)", now.Name(), accessOf(now)))
		}
		if !c.after.MayInvoke(now) && (old == nil || c.before.MayInvoke(old)) {
			c.add(
				CutOff,
				"route-broken",
				now.Name(),
				"%s answers 500: the gateway may not invoke its function.",
				now.Name(),
			)
		}
		if old != nil {
			c.checkRoute(old, now)
		}
	}
	if added != nil {
		c.add(Note, "new-routes", "", "New: %s.", strings.Join(added, ", "))
	}
}

func accessOf(m *assembly.Method) routing.Access {
	switch {
	case m.IsAuthorized():
		return routing.Internal
	case m.APIKeyRequired:
		return routing.Keyed
	}
	return routing.Public
}

func (c *comparison) checkRoute(old, now *assembly.Method) {
	name := now.Name()
	switch {
	case now.APIKeyRequired && !old.APIKeyRequired:
		c.add(CutOff, "route-keyed", name, "%s now needs a key, so callers without one get 403.", name)
	case old.APIKeyRequired && !now.APIKeyRequired && !now.IsAuthorized():
		c.add(Unprotected, "route-unkeyed", name, "%s no longer needs a key, so no plan or quota applies to it.", name)
	}
	was, is := c.before.Authorizers[old.AuthorizerID], c.after.Authorizers[now.AuthorizerID]
	switch {
	case now.IsAuthorized() && !old.IsAuthorized():
		c.add(CutOff, "route-internal", name, "%s now needs the internal token, so other callers get 401.", name)
	case old.IsAuthorized() && !now.IsAuthorized():
		c.add(Unprotected, "route-unauthorized", name, "%s is no longer authorized by the internal token.", name)
	case was == nil || is == nil:
	case !strings.EqualFold(was.IdentitySource, is.IdentitySource):
		c.add(
			CutOff,
			"token-header",
			is.IdentitySource,
			"The authorizer reads %s instead of %s, so our services get 401.",
			is.IdentitySource,
			was.IdentitySource,
		)
	case programAt(c.before, was.AuthorizerURI) != programAt(c.after, is.AuthorizerURI):
		c.add(Unprotected, "authorizer-swapped", name, "%s is authorized by a different program.", name)
	}
	if old.Integration.Type != now.Integration.Type {
		c.add(
			CutOff,
			"route-rerouted",
			name,
			"%s is answered by %s instead of %s.",
			name,
			now.Integration.Type,
			old.Integration.Type,
		)
	}
	if old.Resource.ID != now.Resource.ID && old.Path == now.Path {
		c.nameMoves(name, old.Resource, now.Resource)
	}
	sameDeployment := c.before.Stage != nil && c.after.Stage != nil &&
		c.before.Stage.DeploymentID == c.after.Stage.DeploymentID
	if sameDeployment && !reflect.DeepEqual(old.Resource.Properties, now.Resource.Properties) {
		c.add(
			Note,
			"not-live",
			"",
			"Methods change, but the stage keeps its deployment, so callers see nothing until the next one.",
		)
	}
}

func programAt(door *assembly.FrontDoor, uri string) names.Program {
	if function := door.FunctionAt(uri); function != nil {
		return function.Resource.Program()
	}
	return ""
}

// A throttleChange is reported once, for all the routes that it happens to.
type throttleChange struct {
	was, is             limits.Throttle
	wasStated, isStated bool
}

func (c *comparison) checkThrottles() {
	routes := map[throttleChange][]string{}
	for _, now := range c.after.Methods {
		change := throttleChange{}
		change.is, change.isStated = now.Setting.Throttle()
		old := c.beforeByShape[shape(now)]
		if old != nil {
			change.was, change.wasStated = old.Setting.Throttle()
		}
		switch {
		case !change.isStated && (old == nil || change.wasStated):
		case old == nil || isPreflight(now) || (change.was == change.is && change.wasStated == change.isStated):
			continue
		}
		routes[change] = append(routes[change], now.Name())
	}
	for _, change := range slices.SortedFunc(maps.Keys(routes), func(a, b throttleChange) int { return strings.Compare(routes[a][0], routes[b][0]) }) {
		c.reportThrottle(change, routes[change])
	}
}

func (c *comparison) reportThrottle(change throttleChange, routes []string) {
	list, subject := routes[0], routes[0]
	if len(routes) > 1 {
		list = strings.Join(routes, ", ")
		subject = fmt.Sprintf("%d-routes-%.3x", len(routes), sha256.Sum256([]byte(list)))
	}
	was, baseline := change.was.String(), change.was
	if !change.wasStated {
		// Whether such a method takes the stage's limit is not known, so compare with what was meant.
		was = "none of its own"
		baseline, _ = c.before.Stage.Default().Throttle()
	}
	switch is := change.is; {
	case !change.isStated:
		c.add(
			Unprotected,
			"throttle-gone",
			subject,
			"No throttle is stated for %s, and an entry may not inherit the stage's.",
			list,
		)
	case is.Rate == 0 || is.Burst == 0:
		c.add(CutOff, "route-closed", subject, "Closed, with a throttle of 0 (it was %s): %s.", was, list)
	default:
		c.changedLimit(
			is.Rate < baseline.Rate || is.Burst < baseline.Burst,
			"throttle",
			fmt.Sprintf("%s:%g-%d", subject, is.Rate, is.Burst),
			"The method throttle goes from %s to %s on %s.",
			was,
			is,
			list,
		)
	}
}
