package gateway

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"prices-api/internal/assembly"
	"prices-api/internal/router"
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
		g.routes.router.Add(from.HTTPMethod, from.Path, m)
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

// A node holds the stage's methods.
type node struct{ router router.Router[*method] }

func (n *node) match(verb, path string) (*method, map[string]string) {
	return n.router.Match(verb, path)
}
