package gateway

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"prices-api/config/routing"
	"prices-api/internal/assembly"
)

// A method is a route with its run-time state.
type method struct {
	deployed  *assembly.Method
	mayInvoke bool
	cacheTTL  time.Duration
	mock      *reply
	function  *assembly.Function
	running   *atomic.Int64 // shared by the function's methods

	mu     sync.Mutex
	bucket *rate.Limiter // nil if no throttle is stated
}

func (m *method) takeToken(now func() time.Time) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.bucket == nil || m.bucket.AllowN(now(), 1)
}

func (g *Gateway) loadRoutes() (err error) {
	running := map[*assembly.Function]*atomic.Int64{}
	for _, function := range g.door.Functions {
		running[function] = new(atomic.Int64)
	}
	for _, from := range g.door.Methods {
		m := &method{
			deployed: from, mayInvoke: g.door.MayInvoke(from), function: g.door.FunctionAt(from.Integration.URI),
			cacheTTL: time.Duration(g.door.CacheTTL(from)) * time.Second,
		}
		m.running = running[m.function]
		if throttle, stated := from.Setting.Throttle(); stated {
			m.bucket = rate.NewLimiter(rate.Limit(throttle.Rate), throttle.Burst)
		}
		if problem := g.complete(m); problem != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", from.Resource.Address(), problem))
		}
		g.routes.add(m)
	}
	return err
}

// complete checks what the method needs, and prepares its reply if it is a mock.
func (g *Gateway) complete(m *method) (err error) {
	for _, parameter := range m.deployed.Integration.CacheKeyParameters {
		if place, _ := splitParameter(parameter); place != "path" && place != "querystring" && place != "header" {
			return fmt.Errorf("the cache key parameter %s", parameter)
		}
	}
	if m.deployed.IsAuthorized() {
		if authorizer := g.door.Authorizers[m.deployed.AuthorizerID]; g.parts.Authorizers[g.authorizerName(authorizer)] == nil {
			return errors.New("an authorizer that is not our own")
		}
	}
	switch responses := m.deployed.Integration.IntegrationResponses; {
	case m.function != nil && g.parts.Handlers[m.function.Resource.PhysicalID()] == nil:
		return errors.New("a function that does not answer requests")
	case m.function != nil:
	case len(responses) != 1:
		return errors.New("a mock without exactly one response")
	default:
		m.mock, err = fixedReply(responses[0], reply{})
	}
	return err
}

// A node is a path resource.
type node struct {
	literals map[string]*node
	variable *node
	segment  string
	methods  map[string]*method
}

func (n *node) add(m *method) {
	for _, segment := range routing.Segments(m.deployed.Path) {
		if n.literals == nil {
			n.literals = map[string]*node{}
		}
		if n.literals[segment] == nil {
			n.literals[segment] = &node{segment: segment}
		}
		if routing.IsVariable(segment) {
			n.variable = n.literals[segment]
		}
		n = n.literals[segment]
	}
	if n.methods == nil {
		n.methods = map[string]*method{}
	}
	n.methods[m.deployed.HTTPMethod] = m
}

// match compares segments as they were sent. It finds nothing for a path that a backend could
// tidy into another route's, so that a credential cannot be dodged by spelling.
func (n *node) match(verb, path string) (*method, map[string]string) {
	decoded, err := url.PathUnescape(path)
	parts := strings.FieldsFunc(decoded, func(r rune) bool { return r == '/' || r == '\\' || r == ';' })
	if err != nil || strings.Contains(path, "//") || slices.Contains(parts, "..") || slices.Contains(parts, ".") {
		return nil, nil
	}
	variables := map[string]string{}
	if found := n.find(routing.Segments("/"+strings.Trim(path, "/")), variables); found != nil {
		return found.methods[verb], variables
	}
	return nil, nil
}

// find prefers fixed text to a variable.
func (n *node) find(segments []string, variables map[string]string) *node {
	if len(segments) == 0 {
		if n.methods == nil {
			return nil
		}
		return n
	}
	if next := n.literals[segments[0]]; next != nil && next != n.variable {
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
