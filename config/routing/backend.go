package routing

// HasPreflight reports whether a browser may call the route from another site.
func (r Route) HasPreflight() bool { return r.IsPublished() }
