package config

import (
	"slices"

	"prices-api/config/routing"
)

// Serves reports whether one of our own routes has this path. An optional one may have given way.
func (e *Env) Serves(path string) bool {
	return slices.ContainsFunc(e.Routes, func(r routing.Route) bool {
		return r.Path == path && r.Backend != routing.ToHandler && r.Backend != routing.ToPreflight
	})
}

// addOptionalRoute adds a route of ours unless the user's routes need its path or its room.
func (e *Env) addOptionalRoute(own routing.Route) {
	for _, theirs := range e.Routes {
		if theirs.Backend == routing.ToHandler && theirs.Covers(routing.Route{Verb: theirs.Verb, Path: own.Path}) {
			e.Notices = append(
				e.Notices,
				"our "+own.Name()+" is left out, because your "+theirs.Name()+" has that path",
			)
			return
		}
	}
	with := append(slices.Clone(e.Routes), own)
	if !routing.SizeOf(routing.WithPreflights(slices.Clone(with))).Within(e.room()) {
		e.Notices = append(e.Notices, "our "+own.Name()+" is left out, because your routes leave no room for it")
		return
	}
	e.Routes = with
}
