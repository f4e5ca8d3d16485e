package config

import "prices-api/internal/yamlfile"

// MaxRouteBytes is what the routes may take of a CloudFormation template's 1 MB.
const MaxRouteBytes = 900_000

// TemplateBytes is a generous estimate of what a route adds to the template; a template test keeps it so.
func (r Route) TemplateBytes() int {
	// Its path recurs in logical ids, metadata, the stage's settings and the firewall.
	size := 2200 + 10*len(r.Path)
	for _, parameter := range r.CacheKey {
		size += 2*len(parameter) + 65
	}
	return size
}

func (e *Env) checkTemplateSize(file *yamlfile.File) {
	size := 0
	for _, route := range e.Routes {
		if size += route.TemplateBytes(); size > MaxRouteBytes && e.api.complete {
			file.Errorf(file.Line("apiGatewayRoutes"), "%s does not fit: with it, the routes would outgrow CloudFormation's 1 MB template", yamlfile.Quote(route.Name())).
				Fixf("use fewer or shorter paths, or cache fewer routes that have many parameters")
			return
		}
	}
}
