package verify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"prices-api/config/limits"
	"prices-api/config/routing"
	"prices-api/internal/ctl/smoke"
)

func (r *Run) isCached(route routing.Route) bool {
	return r.config.Settings.CacheEnabled && route.CacheTTL > 0
}

func (r *Run) openGETs() []routing.Route {
	return slices.DeleteFunc(slices.Clone(r.config.Routes), func(route routing.Route) bool {
		return route.Verb != http.MethodGet || route.Throttle.Rate == 0 ||
			(route.Access == routing.Keyed && !r.hasKeyed)
	})
}

func (r *Run) requestFor(target smoke.Target) smoke.Request {
	request := smoke.Request{Target: target.Path, Token: r.token()}
	if target.Route.Access == routing.Keyed {
		request.Key = r.keys.paying.value
	}
	return request
}

// throttledTargets has one route for each throttle, chosen so that a flood costs the backend least.
func (r *Run) throttledTargets() (targets []smoke.Target) {
	cost := func(route routing.Route) int {
		switch {
		case route.Backend == routing.ToHealth:
			return 0
		case r.isCached(route):
			return 1
		}
		return 2
	}
	routes := r.openGETs()
	slices.SortStableFunc(routes, func(a, b routing.Route) int { return cmp.Compare(cost(a), cost(b)) })
	tried := map[limits.Throttle]bool{}
	for _, route := range routes {
		isOurs := route.Backend != routing.ToHandler && route.Backend != routing.ToHealth
		if !tried[route.Throttle] && !isOurs {
			tried[route.Throttle] = true
			targets = append(targets, r.smoke.TargetOf(route))
		}
	}
	return targets
}

func throttleCalls(throttle limits.Throttle) int {
	if throttle.Burst > maxBurst {
		return 0
	}
	return floodSize(throttle) + 2
}

func (r *Run) methodThrottle(target smoke.Target) trial {
	throttle := target.Route.Throttle
	refill := min(float64(throttle.Burst)/throttle.Rate, longestPause)
	return func(ctx context.Context, h *host) outcome {
		if throttle.Burst > maxBurst {
			return tooLarge(throttle)
		}
		request := r.requestFor(target)
		r.refusalOf(ctx, h, request) // so that a cached route's flood does not reach the handler
		r.pause(ctx, refill)
		counts, took := r.flood(ctx, h, request, floodSize(throttle))
		other := r.refusalOf(ctx, h, smoke.Request{Target: routing.DocsPath, Token: r.token()})
		r.pause(ctx, min(refill, 1)) // later checks use the route
		if target.Route.Access == routing.Internal && counts[limits.CodeRateLimited] > 0 {
			r.throttledInternal = true
		}
		result := judgeFlood(counts, took, min(float64(throttle.Burst), refill*throttle.Rate), throttle.Rate)
		if result.status == Held && other == limits.CodeRateLimited && !r.isClosed(routing.DocsPath) {
			return failed("flooding it throttled GET %s too", routing.DocsPath)
		}
		return result
	}
}

func (r *Run) isClosed(path string) bool {
	return !slices.ContainsFunc(r.openGETs(), func(route routing.Route) bool { return route.Path == path })
}

func (r *Run) cachedTargets() (targets []smoke.Target) {
	for _, route := range r.openGETs() {
		if r.isCached(route) {
			targets = append(targets, r.smoke.TargetOf(route))
		}
	}
	return targets
}

// A variation is two calls that differ in one parameter of a cache key.
type variation struct {
	route, parameter string
	usual, odd       smoke.Request
}

func (r *Run) variations() (variations []variation) {
	for _, target := range r.cachedTargets() {
		for _, parameter := range target.Route.CacheKey {
			usual := r.requestFor(target)
			if odd, varies := withOtherValue(usual, target.Route, parameter); varies {
				variations = append(variations, variation{target.Route.Name(), parameter, usual, odd})
			}
		}
	}
	return variations
}

// cacheKeys cannot see a cache hit, so it looks for one call's reply in another's place.
func (r *Run) cacheKeys(ctx context.Context, h *host) outcome {
	variations, separated := r.variations(), 0
	for _, v := range variations {
		switch r.compareReplies(ctx, h, v.usual, v.odd) {
		case Failed:
			return failed("calls to %s that differ in %s got the same cached reply", v.route, v.parameter)
		case Held:
			separated++
		}
	}
	if separated == 0 {
		const message = "the handler's replies did not depend on any of %d parameters; give the document working examples"
		return notSettled(message, len(variations))
	}
	return held("for %d parameters; another value of %d more showed nothing", separated, len(variations)-separated)
}

// withOtherValue changes a parameter in the query or the path.
func withOtherValue(request smoke.Request, route routing.Route, parameter string) (_ smoke.Request, varies bool) {
	const other = "0"
	place, name, _ := strings.Cut(parameter, ".")
	path, rawQuery, _ := strings.Cut(request.Target, "?")
	query, _ := url.ParseQuery(rawQuery) // we wrote it
	switch place {
	case "querystring":
		query.Set(name, query.Get(name)+other)
	case "path":
		segments := routing.Segments(path)
		isIt := func(segment string) bool { return routing.IsVariable(segment) && routing.VariableName(segment) == name }
		i := slices.IndexFunc(routing.Segments(route.Path), isIt)
		if i < 0 || i >= len(segments) {
			return request, false
		}
		segments[i] = other + segments[i]
		path = "/" + strings.Join(segments, "/")
	default:
		return request, false
	}
	request.Target = strings.TrimSuffix(path+"?"+query.Encode(), "?")
	return request, true
}

// callsToCompare is the most that compareReplies sends.
const callsToCompare = 5

// compareReplies sends two requests in each order. If the cache mixes them up, the first decides the reply to both.
func (r *Run) compareReplies(ctx context.Context, h *host, usual, odd smoke.Request) Status {
	inOrder := func(requests ...smoke.Request) (replies [][]byte) {
		origin := inFreshCache(usual).Header
		for _, request := range requests {
			request.Header = origin
			reply, err := r.send(ctx, h, request)
			if err != nil || reply.Refusal != "" {
				return nil
			}
			replies = append(replies, fmt.Append(reply.Body, reply.Status))
		}
		return replies
	}
	first := inOrder(usual, odd)
	if first != nil && !bytes.Equal(first[0], first[1]) {
		return Held
	}
	second, again := inOrder(odd, usual), inOrder(usual)
	if first == nil || second == nil || again == nil {
		return NotSettled
	}
	isSteady := bytes.Equal(again[0], first[0]) // or the replies differ only because time has passed
	if isSteady && bytes.Equal(second[0], second[1]) && !bytes.Equal(second[0], first[0]) {
		return Failed
	}
	return NotSettled
}
