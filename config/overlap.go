package config

import (
	"net/http"
	"slices"

	"prices-api/config/routing"
	"prices-api/config/routing/mapping"
)

// checkOverlaps closes the ways round a credential that come from the gateway and the handler each choosing
// a route for the same request.
func (r *resolver) checkOverlaps() {
	for _, route := range r.routes {
		for _, other := range r.routes {
			areHandlers := route.Backend == routing.ToHandler && other.Backend == routing.ToHandler
			if !areHandlers || route.Path == other.Path || !sameHandlers(route.Verb, other.Verb) {
				continue
			}
			overlap, wins := mapping.Overlap(route.Path, other.Path)
			if overlap && !r.checkOverlap(route, other, wins) {
				break
			}
		}
	}
}

// sameHandlers reports whether a request with one verb can reach an operation with another. Backends answer HEAD
// with the code for GET.
func sameHandlers(verb, other string) bool {
	return verb == other || (verb == http.MethodHead && other == http.MethodGet)
}

// checkOverlap looks at requests that pass as route but could be meant for other. If the gateway prefers other,
// these are only spellings that it does not know, such as /%61dmin, and that a handler may tidy.
// It reports whether there is nothing to say.
func (r *resolver) checkOverlap(route, other routing.Route, wins bool) bool {
	ours, theirs := r.behind[route.Name()], r.behind[other.Name()]
	isWidened := func(p *endpoint) bool { return p.target.Widened }
	isWeaker := route.Access < other.Access
	p, victim := ours[0], theirs[0]
	if i := slices.IndexFunc(ours, isWidened); i >= 0 {
		p = ours[i]
	}
	switch {
	case p.target.Widened && (isWeaker || (wins && route.Access != other.Access)):
		r.refuse(p, "is %s, but is served as %s, which also matches the %s %s",
			route.Access, quote(route.Path), other.Access, quote(victim.name())).
			Fixf("give them the same access:\n  %s", r.accessLines(slices.Concat(ours, theirs)))
	case p.target.Widened && wins && route.CacheTTL > 0:
		r.refuse(p, "is cached, but is served as %s, which also matches %s", quote(route.Path), quote(victim.name())).
			Fixf("remove its cacheTtlSeconds")
	case !isWeaker || route.Verb != other.Verb:
		return true
	case routing.IsGreedy(route.Path) && route.Covers(other):
		r.refuse(p, "is %s, but also matches other spellings of the %s route %s",
			route.Access, other.Access, quote(victim.name())).
			Fixf("move the greedy route under a prefix of its own, or give them the same access:\n  %s",
				r.accessLines(slices.Concat(ours, theirs)))
	case !slices.ContainsFunc(theirs, func(q *endpoint) bool { return !mapping.NoLooser(p.path, q.path) }):
		return true
	case wins && slices.ContainsFunc(theirs, isWidened):
		r.refuse(p, "is %s, but takes requests that also fit the %s %s", route.Access, other.Access, quote(victim.name())).
			Fixf("give them the same access:\n  %s", r.accessLines(slices.Concat(ours, theirs)))
	default:
		r.note(p.source.Place, "the %s %s matches some spellings of the %s %s, so the handler must route on the "+
			"event's resource and not on its path", route.Access, quote(p.name()), other.Access, quote(victim.name()))
		return true
	}
	return false
}
